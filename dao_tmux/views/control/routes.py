"""The control room's addresses. The guard has checked the token and the origin before any."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import anyio
from pydantic import Field, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.status import WS_1008_POLICY_VIOLATION
from starlette.types import Receive, Scope, Send
from starlette.websockets import WebSocket, WebSocketDisconnect

from dao_core.errors import DaoError, UsageError
from dao_core.limits import MAX_RUNNING_ACTIONS
from dao_core.model import Model
from dao_core.text import shorten
from dao_tmux.views.control.actions import problems_of
from dao_tmux.views.control.control_room import ControlRoom
from dao_tmux.views.control.feed import RoomFeed
from dao_tmux.views.control.layout import Layout
from dao_tmux.views.control.terminals.socket import terminal_socket
from dao_tmux.views.control.throttle import Throttle, refusal
from dao_tmux.views.web import routes as pages
from dao_tmux.views.web.rendering import render

_CLOSING_CHECK_S = 0.1


class _Act(Model):
    workspace: str | None = None
    name: str
    arguments: dict[str, Any] = Field(default_factory=dict)


def application(control_room: ControlRoom, closing: Callable[[], bool]) -> Starlette:
    async def pages_of_workspace(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            workspace = control_room.workspace(scope["path_params"]["workspace"])
        except UsageError as error:
            await PlainTextResponse(str(error), 404)(scope, receive, send)
        else:
            await pages.application(workspace, closing)(scope, receive, send)

    app = Starlette(
        routes=[
            Route("/control", _page),
            WebSocketRoute("/control/room", _room),
            WebSocketRoute("/control/terminal", terminal_socket(control_room.terminal_of)),
            Route("/control/act", _act, methods=["POST"]),
            Route("/control/layout", _keep_layout, methods=["PUT"]),
            Mount("/w/{workspace}", pages_of_workspace),
            Mount("", pages.application(control_room.home.workspace, closing)),
        ],
        middleware=[Middleware(Throttle)],
        exception_handlers={DaoError: _refused, ValidationError: _malformed},
    )
    app.state.control_room, app.state.closing = control_room, closing
    app.state.feed = RoomFeed(lambda hurry: control_room.room(hurry=hurry))
    app.state.action_slots = asyncio.Semaphore(MAX_RUNNING_ACTIONS)
    return app


def _page(request: Request) -> Response:
    project, nonce = request.app.state.control_room.home.workspace.root.name, request.state.nonce
    page = render("control.html", title="Control room", project=project, nonce=nonce, base="")
    return HTMLResponse(page)


async def _room(socket: WebSocket) -> None:
    async def send_rooms() -> None:
        with suppress(WebSocketDisconnect):
            async for text in socket.app.state.feed.texts():
                await socket.send_text(text)

    await socket.accept()
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(send_rooms)
        message = await socket.receive()
        tasks.cancel_scope.cancel()
    if message["type"] == "websocket.receive":
        await socket.close(WS_1008_POLICY_VIOLATION, "The room takes no frames.")


async def _act(request: Request) -> Response:
    state, act = request.app.state, _Act.model_validate_json(await request.body())
    if state.action_slots.locked():
        return refusal(f"{MAX_RUNNING_ACTIONS} actions are under way. Wait for one to end.", 429)
    async with state.action_slots:
        call = run_in_threadpool(state.control_room.act, act.workspace, act.name, act.arguments)
        action = asyncio.ensure_future(call)
        while not action.done():
            await asyncio.wait([action], timeout=_CLOSING_CHECK_S)
            if state.closing():  # A question or a merge could hold the server up for minutes.
                state.control_room.stopping.set()
    state.feed.hurry()
    return JSONResponse(action.result().to_dict())


async def _keep_layout(request: Request) -> Response:
    layout = Layout.model_validate_json(await request.body())
    await run_in_threadpool(request.app.state.control_room.keep_layout, layout)
    return JSONResponse({})


def _refused(request: Request, error: Exception) -> Response:
    assert isinstance(error, DaoError)
    return JSONResponse({"problems": problems_of(error)}, 400)


def _malformed(request: Request, error: Exception) -> Response:
    assert isinstance(error, ValidationError)
    first = error.errors()[0]
    place = shorten(".".join(map(str, first["loc"])), 100) or "The request"
    return refusal(f"{place}: {first['msg']}.", 400)
