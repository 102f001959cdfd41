"""Each guard of the control room, tried from a browser where a browser can try it."""

import datetime
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from playwright.sync_api import expect
from starlette.responses import Response
from websockets.exceptions import InvalidStatus

from dao_core import limits
from dao_core.errors import UsageError
from dao_core.workspace import Workspace
from dao_tmux.views.control.offers import workspace_actions
from dao_tmux.views.control.throttle import Throttle, TokenBucket
from dao_tmux.views.web.server import Network, refuse_exposed_shell
from tests.support.control import control  # noqa: F401
from tests.support.project import votes, wait_until
from tests.tmux.views.web.conftest import browser, team  # noqa: F401

POST = """([url, body, headers, mode]) =>
  fetch(url, {method: "POST", body, headers, mode, credentials: "include"})
    .then((answer) => answer.status, () => "blocked")"""
SOCKET = """([url, protocols]) => new Promise((resolve) => {
  const socket = new WebSocket(url, protocols);
  socket.onmessage = () => resolve(socket.protocol);
  socket.onclose = () => resolve("refused");
})"""
SEND_FRAME = """([url, protocols, size]) => new Promise((resolve) => {
  const socket = new WebSocket(url, protocols);
  socket.onopen = () => socket.send("x".repeat(size));
  socket.onclose = ({code}) => resolve(code);
})"""
SEND_INPUT = """([url, protocols, frame]) => new Promise((resolve) => {
  const socket = new WebSocket(url, protocols);
  socket.onopen = () => socket.send(JSON.stringify({number: 1, ...frame}));
  socket.onmessage = ({data}) => String(data).includes('"typed"') && socket.close(1000, "typed");
  socket.onclose = ({code, reason}) => resolve(`${code} ${reason}`);
})"""
POST_UNTIL_REFUSED = """async (headers) => {
  const post = () => fetch("/control/act", {method: "POST", body: "{}", headers});
  for (let sent = 0; ; sent += 50) {
    const refused = (await Promise.all(Array.from({length: 50}, post))).find((a) => a.status > 400);
    if (refused) return [sent + 50, refused.status, await refused.text()];
  }
}"""


@pytest.fixture
def neighbour():
    """A blank page on another port of the same host. It notes the cookies that it is sent."""

    class Blank(BaseHTTPRequestHandler):
        def do_GET(self):
            server.cookies.append(self.headers["Cookie"])
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Blank) as server:
        server.cookies, server.url = [], f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield server
        server.shutdown()


def test_only_the_rooms_own_page_with_the_key_can_act(project, control, browser, neighbour):  # noqa: F811
    opener = project.write("browser", '#!/bin/sh\necho "$1" > url; mv url opened\n')
    opener.chmod(0o755)
    project.env["BROWSER"] = str(opener)
    room = control("--open")
    act, feed = f"{room.origin}/control/act", f"ws://{room.host}/control/room"
    terminal = f"ws://{room.host}/control/terminal?window=x"
    key, bearer = ["dao", f"key.{room.key}"], {"Authorization": f"Bearer {room.key}"}
    add = json.dumps({"name": "workspace.add", "arguments": {"path": str(project.home)}})

    wait_until((project.root / "opened").exists)
    opened = project.read("opened").strip()
    redirect = Path(opened.removeprefix("file://"))
    assert room.key not in opened and redirect.parent.stat().st_mode & 0o077 == 0
    page = browser.new_page()
    page.goto(opened)
    page.wait_for_url(f"{room.origin}/control")
    assert page.evaluate("sessionStorage.getItem('dao-key')") == room.key
    assert page.evaluate("document.cookie") == ""

    stranger = browser.new_page()
    for query in ("", "?token=wrong"):
        assert stranger.goto(f"{room.origin}/control{query}").status == 403
    stranger.close()

    # The other port, in the same tab. Even with the key, its origin gets it refused.
    page.goto(neighbour.url)
    assert page.evaluate("sessionStorage.length + localStorage.length") == 0
    page.evaluate(POST, [act, add, {}, "no-cors"])
    assert page.evaluate(POST, [act, add, bearer, "cors"]) == "blocked"
    for url in (feed, terminal):
        assert page.evaluate(SOCKET, [url, key]) == "refused"
    page.set_content(f'<iframe src="{room.origin}/control"></iframe>')
    assert not page.frames[1].url.startswith(room.origin)
    page.set_content(f'<form method="post" action="{act}?token={room.key}"><button></form>')
    with page.expect_response(f"{act}?token={room.key}") as sent:
        page.click("button")
    assert sent.value.status == 403

    # Its server does get the cookie, and can state any origin. That reads, and does nothing else.
    cookie = neighbour.cookies[0]
    secret = cookie.partition("=")[2]
    assert room.key not in cookie
    status, text = room.request("GET", "/control", Authorization=None, Cookie=cookie)
    assert status == 200 and room.key not in text
    for method, path in (("POST", "/control/act"), ("PUT", "/control/layout")):
        stolen = {"Authorization": f"Bearer {secret}", "Cookie": cookie}
        assert room.request(method, f"{path}?token={secret}", add, **stolen)[0] == 403
        assert room.request(method, path, add, Origin=None)[0] == 403
        rebound = {"Host": "example.invalid", "Origin": "http://example.invalid"}
        assert room.request(method, path, add, **rebound)[0] == 403
    stolen = {"subprotocols": ["dao", f"key.{secret}"], "additional_headers": {"Cookie": cookie}}
    for options in (stolen, {"origin": None}):
        with pytest.raises(InvalidStatus, match="403"), room.socket("/control/room", **options):
            pass

    # The room's own origin, where the cookie alone is not enough either.
    page.goto(f"{room.origin}/")
    assert page.evaluate(POST, [act, add, {}, "cors"]) == 403
    assert page.evaluate(POST, [f"{act}?token={room.key}", add, {}, "cors"]) == 403
    assert page.evaluate(SOCKET, [feed, ["dao"]]) == "refused"
    assert len(room.room()["workspaces"]) == 1
    assert page.evaluate(SOCKET, [feed, key]) == "dao"
    assert page.evaluate(POST, [act, add, bearer, "cors"]) == 200
    room.room(lambda room: len(room["workspaces"]) == 2)

    too_long = " " * (limits.MAX_CONTROL_BODY_BYTES + 1)
    assert page.evaluate(POST, [act, too_long, bearer, "cors"]) == 413
    assert room.request("POST", "/control/act", iter([b"{}"]))[0] == 411
    size = limits.MAX_CONTROL_FRAME_BYTES
    assert page.evaluate(SEND_FRAME, [feed, key, size]) == 1008  # It reached the route.
    # The browser says 1006 if the connection closes before it has sent all of the frame.
    assert page.evaluate(SEND_FRAME, [feed, key, size + 1]) in (1009, 1006)
    page.close()
    room.stop()
    assert not redirect.parent.exists()


def test_over_tls_only_an_agent_takes_keys_within_limits(project, team, control, browser):  # noqa: F811
    key = ec.generate_private_key(ec.SECP256R1())
    name, day = x509.Name.from_rfc4514_string("CN=localhost"), datetime.datetime(2020, 1, 1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, day, day.replace(year=2040))
    pem, unlocked = serialization.Encoding.PEM, serialization.NoEncryption()
    project.write("cert.pem", builder.sign(key, hashes.SHA256()).public_bytes(pem))
    project.write("key.pem", key.private_bytes(pem, serialization.PrivateFormat.PKCS8, unlocked))
    swapped = ("--tls-cert", "key.pem", "--tls-key", "cert.pem")
    assert "its own key" in project.dao("view", "--control", *swapped, status=2).stderr

    team.up({"lead": {}})
    pane, typed = team.instance.panes()["lead"].id, project.root / "typed"
    project.run("tmux", "respawn-pane", "-k", "-t", pane, f"echo ready; exec cat > {typed}")
    project.host = "process"
    project.configure(seats={"critic": votes("for")})
    project.deliberate()
    room = control("1", "--tls-cert", "cert.pem", "--tls-key", "key.pem")
    page, sockets = browser.new_page(ignore_https_errors=True), []
    page.on("websocket", lambda socket: sockets.append(socket.url))
    page.goto(room.url)
    assert room.url.startswith("https://") and page.context.cookies()[0]["secure"]

    def entered(title, showing):
        """Returns the address of the window's terminal."""
        window = page.locator(".window", has=page.get_by_role("heading", name=title, exact=True))
        window.press("Enter")
        expect(window.locator(".xterm-rows")).to_contain_text(showing, timeout=60_000)
        query = urlencode({"window": window.get_attribute("data-id")})
        return f"wss://{room.host}/control/terminal?{query}"

    def answer_to(url, type, data, key=room.key):
        return page.evaluate(SEND_INPUT, [url, ["dao", f"key.{key}"], {"type": type, "data": data}])

    seat = entered("critic", "It was weighed.")
    page.keyboard.type("no\n")
    for type in ("keys", "paste"):
        assert answer_to(seat, type, "no\r") == "1008 This terminal takes no keys."
    agent = entered("lead", "ready")
    assert answer_to(agent, "keys", "no\r", key="wrong") == "1006 "
    for type, most in (("keys", limits.MAX_KEYS_BYTES), ("paste", limits.MAX_PASTE_BYTES)):
        assert answer_to(agent, type, "n" * (most + 1)).startswith("1008 A frame was refused")
    assert answer_to(agent, "keys", "ye").startswith("1000")
    page.keyboard.type("s\n")
    wait_until(typed.read_text)
    assert typed.read_text() == "yes\n"
    assert {url.partition("?")[0] for url in sockets} == {
        f"wss://{room.host}/control/{path}" for path in ("room", "terminal")
    }
    with pytest.raises(ConnectionError):
        room.request("GET", "/control")  # It is not encrypted.

    sent, status, text = page.evaluate(POST_UNTIL_REFUSED, {"Authorization": f"Bearer {room.key}"})
    assert status == 429 and sent > limits.MAX_CONTROL_REQUEST_BURST / 2
    assert f"over {limits.MAX_CONTROL_REQUESTS_PER_S} requests a second" in text
    page.close()


def test_without_the_flag_nothing_acts_and_the_page_names_the_command(project, control, browser):  # noqa: F811
    project.host = "process"
    project.configure(seats={"critic": votes("for")}, people=[{"id": "Ann", "weight": 5}])
    project.deliberate()
    events, viewer, page = project.events(), control("1", flag=None), browser.new_page()
    assert page.goto(viewer.origin).status == 403
    page.goto(viewer.url)
    page.get_by_text("What you can do").click()
    for command in ("dao vote 1", "dao ask 1 critic QUESTION", "dao view --control"):
        expect(page.locator("#commands code", has_text=command)).to_be_visible()
    assert page.locator("form[method=post i]").count() == 0
    page.goto(viewer.origin)
    for action in workspace_actions(Workspace(project.root)):
        expect(page.locator("#commands")).to_contain_text(f"{action.label}: {action.command}")

    bearer, key = {"Authorization": f"Bearer {viewer.key}"}, ["dao", f"key.{viewer.key}"]
    for path in ("/control/act", urlsplit(viewer.url).path):
        assert page.evaluate(POST, [path, "{}", bearer, "cors"]) in (404, 405)
    for path in ("room", "terminal"):
        assert page.evaluate(SOCKET, [f"ws://{viewer.host}/control/{path}", key]) == "refused"
    assert page.goto(f"{viewer.origin}/control").status == 404
    assert project.events() == events
    page.close()


def test_the_room_is_refused_to_agents_and_on_an_open_network(project):
    project.configure("true")
    for token in ("a-seat", "resident-lead"):
        refused = project.dao("view", "--control", env={"DAO_TURN": token}, status=2)
        assert "cannot open the control room" in refused.stderr
    refused = project.dao("view", "--control", "--listen", "0.0.0.0", status=2)
    assert "--allow-unencrypted-shell" in refused.stderr and not refused.stdout


@pytest.mark.parametrize("listen", ["0.0.0.0", "::", "192.0.2.1", "box", "0", "localhost.box"])
def test_a_network_needs_a_certificate_or_the_flag(listen):
    with pytest.raises(UsageError, match="a shell as you"):
        refuse_exposed_shell(Network(listen=listen))
    refuse_exposed_shell(Network(listen=listen, tls_cert=Path("cert.pem")))
    refuse_exposed_shell(Network(listen=listen, allow_unencrypted_shell=True))
    for loopback in (None, "localhost", "127.0.0.2", "[::1]"):
        refuse_exposed_shell(Network(listen=loopback))


def test_a_bucket_refills_at_its_rate_up_to_its_burst():
    now = 0.0
    bucket = TokenBucket(per_s=4, burst=6, clock=lambda: now)
    for now, allowed in ((0, 6), (0.5, 2), (100, 6)):  # noqa: B007
        assert sum(bucket.take() for _ in range(10)) == allowed


def test_requests_and_sockets_past_their_limits_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_CONTROL_REQUESTS_PER_S", 0)
    monkeypatch.setattr(limits, "MAX_CONTROL_REQUEST_BURST", 3)
    monkeypatch.setattr(limits, "MAX_CONTROL_SOCKETS", 1)
    answers = []

    async def send(message):
        answers.append(message.get("status") or message["type"])

    async def app(scope, receive, send):
        if scope["type"] == "http":
            return await Response()(scope, receive, send)
        await send({"type": "websocket.accept"})
        return await throttle(scope, receive, send)  # A second one, while this is open.

    def answers_to(**scope):
        answers.clear()
        with pytest.raises(StopIteration):  # Nothing here waits, so it needs no event loop.
            throttle({"headers": [], **scope}, None, send).send(None)
        return answers

    throttle = Throttle(app)
    for _ in range(2):
        assert answers_to(type="websocket") == ["websocket.accept", "websocket.close"]
    assert [answers_to(type="http", method=m)[0] for m in ("POST", "PUT", "GET")] == [200, 429, 200]
    assert answers_to(type="websocket") == ["websocket.close"]
