"""Stands before every route: the right host, the right origin, and the token.

A browser sends a host's cookies to each of its ports, and on requests that other pages make. So
the cookie only ever reads. Whatever acts must carry the token itself, from the page's own origin.
"""

import secrets
from collections.abc import Collection
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

_SUBPROTOCOL, _KEY_PREFIX = "dao", "key."
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{}'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_NO_TOKEN = "Open the address that `dao view` printed, token and all."


def acts(scope: Scope) -> bool:
    """Goes by the method alone, so that no route which changes something can be forgotten."""
    return scope["type"] == "websocket" or scope.get("method", "GET") not in ("GET", "HEAD")


def refusal(scope: Scope, text: str, status: int) -> ASGIApp:
    """A browser tells a script nothing about a refused socket, so that gets no text."""
    return WebSocketClose() if scope["type"] == "websocket" else PlainTextResponse(text, status)


class Guard:
    def __init__(
        self, app: ASGIApp, token: str, port: int, names: Collection[str], *, control: bool = False
    ) -> None:
        """`names` are this machine's on a network. Without any, only loopback is a right host."""
        self._app, self._token, self._names, self._control = app, token, names, control
        self._cookie = f"dao-{port}"  # A browser shares cookies among a host's ports.
        self._reading_secret = secrets.token_urlsafe(32) if control else token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HTTPConnection(scope)
        request.state.nonce = secrets.token_urlsafe(16)
        headers = _HEADERS | {"Content-Security-Policy": _POLICY.format(request.state.nonce)}
        app = self._app
        if problem := self._problem(request):
            app = refusal(scope, problem, 403)
        elif _same(request.query_params.get("token"), self._token):
            cookie = f"{self._cookie}={self._reading_secret}; Path=/; HttpOnly; SameSite=Lax"
            headers["Set-Cookie"] = cookie + "; Secure" * _is_encrypted(request)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(headers)
            elif message["type"] == "websocket.accept":
                message["subprotocol"] = _SUBPROTOCOL  # The other one on offer holds the token.
            await send(message)

        await app(scope, receive, send_with_headers)

    def _problem(self, request: HTTPConnection) -> str | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        own_origin = f"{'https' if _is_encrypted(request) else 'http'}://{host}"
        if not self._is_ours(host):
            return "Wrong Host. Open the address that `dao view` printed."
        if origin not in (None, own_origin):
            return "Wrong Origin. Other sites may not read this page."
        has_key = self._control and _same(_key_of(request), self._token)
        if self._control and acts(request.scope):
            if origin is None:
                return "No Origin. Only the control room's own page may act."
            return None if has_key else _NO_TOKEN
        may_read = (
            has_key
            or _same(request.query_params.get("token"), self._token)
            or _same(request.cookies.get(self._cookie), self._reading_secret)
        )
        return None if may_read else _NO_TOKEN

    def _is_ours(self, host: str) -> bool:
        """A stranger's name can be pointed at this machine; an address cannot.

        Any port will do, since a tunnel may have changed it.
        """
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name == "localhost" or name in self._names:
                return True
            return ip_address(name).is_loopback or bool(self._names)
        except ValueError:
            return False


def _key_of(request: HTTPConnection) -> str | None:
    """A script can set no header on a socket, so there the token comes as a subprotocol."""
    if request.scope["type"] == "websocket":
        offered, prefix = request.scope["subprotocols"], _KEY_PREFIX
    else:
        offered, prefix = request.headers.getlist("authorization"), "Bearer "
    return next((text.removeprefix(prefix) for text in offered if text.startswith(prefix)), None)


def _is_encrypted(request: HTTPConnection) -> bool:
    return request.scope.get("scheme") in ("https", "wss")


def _same(given: str | None, secret: str) -> bool:
    return secrets.compare_digest((given or "").encode(errors="replace"), secret.encode())
