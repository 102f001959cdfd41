"""Each guard of the control room, tried from a browser where a browser can try it."""

import datetime
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from starlette.responses import Response
from websockets.exceptions import InvalidStatus

from dao_core import limits
from dao_core.errors import UsageError
from dao_tmux.views.control.throttle import Throttle, TokenBucket
from dao_tmux.views.web.server import Network, refuse_exposed_shell
from tests.support.control import control  # noqa: F401
from tests.support.project import wait_until
from tests.tmux.views.web.conftest import browser  # noqa: F401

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


def test_with_a_certificate_all_is_encrypted(project, control, browser):  # noqa: F811
    key = ec.generate_private_key(ec.SECP256R1())
    name, day = x509.Name.from_rfc4514_string("CN=localhost"), datetime.datetime(2020, 1, 1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, day, day.replace(year=2040))
    pem, unlocked = serialization.Encoding.PEM, serialization.NoEncryption()
    project.write("cert.pem", builder.sign(key, hashes.SHA256()).public_bytes(pem))
    project.write("key.pem", key.private_bytes(pem, serialization.PrivateFormat.PKCS8, unlocked))
    swapped = ("--tls-cert", "key.pem", "--tls-key", "cert.pem")
    assert "its own key" in project.dao("view", "--control", *swapped, status=2).stderr

    room = control("--tls-cert", "cert.pem", "--tls-key", "key.pem")
    page = browser.new_page(ignore_https_errors=True)
    page.goto(f"https://{room.host}/?token={room.key}")
    assert room.url.startswith("https://") and page.context.cookies()[0]["secure"]
    feed = f"wss://{room.host}/control/room"
    assert page.evaluate(SOCKET, [feed, ["dao", f"key.{room.key}"]]) == "dao"
    page.close()


def test_what_is_refused_at_the_start_and_absent_without_the_flag(project, control):  # noqa: F811
    project.configure("true")
    for token in ("a-seat", "resident-lead"):
        refused = project.dao("view", "--control", env={"DAO_TURN": token}, status=2)
        assert "cannot open the control room" in refused.stderr
    refused = project.dao("view", "--control", "--listen", "0.0.0.0", status=2)
    assert "--allow-unencrypted-shell" in refused.stderr and not refused.stdout

    page = control(flag=None)
    for method, path in (("GET", "/control"), ("POST", "/control/act"), ("PUT", "/control/layout")):
        assert page.request(method, f"{path}?token={page.key}", "{}")[0] in (404, 405)
    with pytest.raises(InvalidStatus), page.socket(f"/control/room?token={page.key}"):
        pass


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
