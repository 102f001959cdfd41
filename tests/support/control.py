"""A running `dao view --control`, and a client that does what its page does.

Import the fixtures `control` and `swarm_room` into a test's module or its conftest.py.
"""

import json
import signal
from http.client import HTTPConnection
from urllib.parse import parse_qs, urlsplit

import pytest
from websockets.sync.client import connect

from tests.support.swarms import ScriptedSwarm


class ControlRoom:
    def __init__(self, project, *arguments, flag="--control"):
        self.project = project
        self.server = project.spawn("view", *filter(None, [flag]), *arguments)
        self.url = self.server.stdout.readline().strip()
        assert self.url, self.server.communicate()[1]
        address = urlsplit(self.url)
        self.host, self.key = address.netloc, parse_qs(address.query)["token"][0]
        self.origin = f"{address.scheme}://{self.host}"

    def request(self, method, path, body=None, **headers):
        """Returns the status and the text. A header that is None is left out."""
        headers = {"Authorization": f"Bearer {self.key}", "Origin": self.origin} | headers
        content = json.dumps(body) if isinstance(body, dict) else body
        connection = HTTPConnection(self.host, timeout=60)
        try:
            connection.request(method, path, content, {k: v for k, v in headers.items() if v})
            answer = connection.getresponse()
            return answer.status, answer.read().decode()
        finally:
            connection.close()

    def act(self, workspace, name, arguments=None, *, status=200):
        body = {"workspace": workspace, "name": name, "arguments": arguments or {}}
        answered, text = self.request("POST", "/control/act", body)
        assert answered == status, text
        return json.loads(text)

    def socket(self, path, **options):
        options = {"origin": self.origin, "subprotocols": ["dao", f"key.{self.key}"]} | options
        address = f"ws{self.origin.removeprefix('http')}{path}"
        return connect(address, open_timeout=60, max_size=None, proxy=None, **options)

    def room(self, until=lambda room: True):
        """The first room for which `until` holds."""
        with self.socket("/control/room") as socket:
            while not until(room := json.loads(socket.recv(60))):
                pass
        return room

    def window(self, title, until=lambda window: True):
        def found(room):
            return next((w for w in room["windows"] if w["title"] == title and until(w)), None)

        return found(self.room(found))

    def stop(self):
        """As Ctrl-C does. The server must have had nothing to complain of."""
        if self.server.returncode is None:
            self.server.send_signal(signal.SIGINT)
            complaints = self.server.communicate()[1]
            assert "Traceback" not in complaints and self.server.returncode == 0, complaints


@pytest.fixture
def control(project):
    """Starts a control room with the given arguments. Each is stopped with the test."""
    started = []

    def start(*arguments, **options):
        started.append(ControlRoom(project, *arguments, **options))
        return started[-1]

    yield start
    for room in started:
        room.stop()


@pytest.fixture
def swarm_room(project, monkeypatch):
    """A control room whose `team` is a scripted swarm of lead and dev, who may talk."""
    team = ScriptedSwarm(project, monkeypatch)
    team.up({"lead": {"can_talk_to": ["dev"]}, "dev": {"can_talk_to": ["lead"]}})
    room = ControlRoom(project)
    room.team = team
    yield room
    try:
        room.stop()
    finally:
        team.close()
