import asyncio
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from starlette.responses import Response

from dao_tmux.views.web.guard import Guard
from tests.support.project import REPOSITORY, ballot, wait_until

FILES = "/proposal/1/file/run-1/round-1/critic/attempt-1"


class Client:
    def __init__(self, project, *arguments):
        self.server = project.spawn("view", *arguments)
        self.url = urlsplit(self.server.stdout.readline().strip())
        self.cookie = self.get(f"/?{self.url.query}", Cookie="").getheader("Set-Cookie")

    def get(self, path, **headers):
        if "Cookie" not in headers:
            headers["Cookie"] = self.cookie.split(";")[0]
        connection = HTTPConnection(self.url.netloc, timeout=60)
        connection.request("GET", path, headers=headers)
        return connection.getresponse()

    def text(self, path):
        return self.get(path).read().decode()


def test_every_route_is_guarded_and_only_the_record_is_served(project, decide):
    decide(lambda *turn: ballot("for"))
    client = Client(project, 1)
    assert (client.url.hostname, client.url.path) == ("127.0.0.1", "/proposal/1")
    assert "HttpOnly" in client.cookie
    routes = ["/", "/events", "/static/page.js", "/proposal/1", "/proposal/1/events"]
    for path in (*routes, FILES.replace("file", "turn"), f"{FILES}/prompt.md"):
        answer = client.get(path)
        assert answer.status == 200
        policy = answer.getheader("Content-Security-Policy")
        assert "default-src 'none'" in policy and "unsafe" not in policy
        assert client.get(path, Cookie="").status == 403
        assert client.get(f"{path}?token=%C3%A9", Cookie="").status == 403
        assert client.get(path, Host="example.invalid").status == 403
        assert client.get(path, Origin="http://127.0.0.1:1").status == 403
    assert client.text(f"{FILES}/prompt.md") == project.prompt("critic")

    reply = project.root / ".dao/record" / FILES[1:].replace("/file", "") / "output.md"
    reply.unlink()
    reply.symlink_to(project.write("private.txt", "Not of the record"))
    assert "Not of the record" not in client.text(FILES.replace("file", "turn"))
    absent = ["/proposal/2", "/proposal/x", "/proposal/1?run=5", "/other/1", "/static/../guard.py"]
    outside = ["output.md", "stderr.log", "../../../../../../../config.json"]
    for path in (*absent, *(f"{FILES}/{name}" for name in outside)):
        assert client.get(path).status == 404, path

    assert "is in use" in project.dao("view", "--port", client.url.port, status=2).stderr
    stream = client.get("/proposal/1/events")
    client.server.send_signal(signal.SIGINT)
    stream.read()
    assert "Traceback" not in client.server.communicate()[1]
    assert client.server.returncode == 0


def test_the_browser_is_opened_at_the_address_that_is_listened_on(project):
    project.configure("true")
    browser = project.write("browser", '#!/bin/sh\necho "$1" > url; mv url opened\n')
    browser.chmod(0o755)
    server = project.spawn("view", "--open", "--listen", "localhost", env={"BROWSER": str(browser)})
    url = server.stdout.readline()
    wait_until((project.root / "opened").exists)
    assert project.read("opened") == url and url.startswith("http://127.0.0.1:")
    for address in ("127.0.0.1:8080", "[::1]:8080"):
        assert "Give the port to" in project.dao("view", "--listen", address, status=2).stderr


def test_the_list_is_searched_and_filtered_and_survives_a_damaged_log(project, decide):
    decide(lambda *turn: ballot("for"), "Cache the build", description="It is slow.")
    decide(lambda *turn: ballot("against"), "Drop the tests")
    project.write(".dao/record/proposal/3/events.jsonl", "not an event\n")
    client = Client(project)

    def listed(query):
        html = client.text(f"/?{query}")
        return [title for title in ("Cache", "Drop") if f"<b>{title}" in html]

    assert listed("") == ["Cache", "Drop"]
    assert listed("q=SLOW") == ["Cache"]
    assert listed("state=rejected") == ["Drop"]
    assert listed("q=slow&state=rejected") == []
    assert "is not an event" in client.text("/proposal/3")


@pytest.mark.parametrize(
    ("names", "host", "status"),
    [
        ([], "localhost:9", 200),
        ([], "[::1]:9", 200),
        ([], "192.0.2.1:9", 403),
        ([], "[", 403),
        (["box"], "192.0.2.1:9", 200),
        (["box"], "BOX:9", 200),
        (["box"], "box.example.invalid:9", 403),
    ],
)
def test_other_hosts_are_right_only_on_a_network(names, host, status):
    scope = {"type": "http", "headers": [(b"host", host.encode())], "query_string": b"token=t"}
    sent = []

    async def send(message):
        sent.append(message)

    with ThreadPoolExecutor() as pool:  # Playwright may hold this thread's event loop.
        pool.submit(asyncio.run, Guard(Response(), "t", 9, names)(scope, None, send)).result()
    assert sent[0]["status"] == status


def test_a_proposal_whose_number_another_has_is_reached_by_name(project):
    shutil.copytree(REPOSITORY / "tests/frozen/format-2-team", project.root / ".dao")
    twin = project.json("list")[-1]
    client, path = Client(project, twin["name"]), f"/proposal/{twin['name']}"
    assert client.url.path == path and f'href="{path[1:]}"' in client.text("/")
    assert twin["title"] in client.text(path)
    assert client.get("/proposal/2").status == 404 and twin["name"] in client.text("/proposal/2")
    assert "Cache the build" in client.text("/proposal/1")
