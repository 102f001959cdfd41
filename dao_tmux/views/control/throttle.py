"""Keeps the requests and sockets that act within their stated limits.

It stands behind the guard, so that a stranger's requests use up nothing.
"""

import time
from collections.abc import Callable

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from dao_core import limits
from dao_tmux.views.web.guard import acts


def refusal(text: str, status: int) -> JSONResponse:
    """In the form of an action's refusal, which the page knows how to show."""
    return JSONResponse({"problems": [{"field": None, "text": text}]}, status)


class TokenBucket:
    def __init__(self, per_s: int, burst: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._per_s, self._burst, self._clock = per_s, burst, clock
        self._tokens, self._filled_at = float(burst), clock()

    def take(self) -> bool:
        now = self._clock()
        self._tokens = min(self._burst, self._tokens + (now - self._filled_at) * self._per_s)
        self._filled_at = now
        if self._tokens < 1:
            return False
        self._tokens -= 1
        return True


class Throttle:
    def __init__(self, app: ASGIApp) -> None:
        self._app, self._sockets = app, 0
        self._requests = TokenBucket(
            limits.MAX_CONTROL_REQUESTS_PER_S, limits.MAX_CONTROL_REQUEST_BURST
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            await self._socket(scope, receive, send)
        else:
            refused = self._refusal(Headers(scope=scope)) if acts(scope) else None
            await (refused or self._app)(scope, receive, send)

    def _refusal(self, headers: Headers) -> JSONResponse | None:
        if not self._requests.take():
            most = limits.MAX_CONTROL_REQUESTS_PER_S
            return refusal(f"That is over {most} requests a second. Try again in a moment.", 429)
        # The HTTP server holds a body to its stated length, so that none need be read to tell.
        if "transfer-encoding" in headers:
            return refusal("A request must state its length. Send a Content-Length.", 411)
        if int(headers.get("content-length", 0)) > limits.MAX_CONTROL_BODY_BYTES:
            most = limits.MAX_CONTROL_BODY_BYTES // limits.MIB
            return refusal(f"That is over {most} MiB. Shorten it.", 413)
        return None

    async def _socket(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._sockets >= limits.MAX_CONTROL_SOCKETS or not self._requests.take():
            await WebSocketClose()(scope, receive, send)
            return
        self._sockets += 1
        try:
            await self._app(scope, receive, send)
        finally:
            self._sockets -= 1
