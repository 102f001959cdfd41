"""The page's addresses. All are GET, and none writes."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import iterate_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from dao_core.errors import DaoError, UsageError
from dao_core.kinds import kinds
from dao_core.text import plain
from dao_core.view.blocks import TurnView
from dao_core.workspace import Workspace
from dao_tmux.views.following import Follower
from dao_tmux.views.web.feeds import News, RunFeed, listing_feed
from dao_tmux.views.web.listing import listing
from dao_tmux.views.web.rendering import STATIC, context_of, parts_of, render, section_part

_POLL_S = 0.06


def application(workspace: Workspace, closing: Callable[[], bool]) -> Starlette:
    """Event streams end once `closing()` holds, or the server would wait for them for ever."""
    app = Starlette(
        routes=[
            Route("/", _front_page),
            Route("/events", _front_events),
            Mount("/static", StaticFiles(directory=STATIC)),
            Route("/{kind}/{name}", _run_page),
            Route("/{kind}/{name}/events", _run_events),
            Route("/{kind}/{name}/section/{id}", _whole_section),
            Route("/{kind}/{name}/turn/{folder:path}", _turn),
            Route("/{kind}/{name}/file/{folder:path}/{file}", _file),
        ],
        exception_handlers={DaoError: _problem, 404: _problem},
    )
    app.state.workspace, app.state.closing = workspace, closing
    return app


def _front_page(request: Request) -> Response:
    search, state = _filters(request)
    parts = listing(request.app.state.workspace, search, state)
    title = request.app.state.workspace.root.name
    return _page(request, "front.html", title=title, parts=parts, search=search, state=state)


def _front_events(request: Request) -> Response:
    return _stream(request, listing_feed(request.app.state.workspace, *_filters(request)))


def _run_page(request: Request) -> Response:
    follower = _follower(request)
    title, parts = follower.view.title, parts_of(follower)
    return _page(request, "run.html", title=title, parts=parts, path=follower.path)


def _run_events(request: Request) -> Response:
    return _stream(request, RunFeed(_follower(request), _number(request, "page") or 0).poll)


def _whole_section(request: Request) -> Response:
    follower = _follower(request)
    context = context_of(follower, report=True)
    for section in context["sections"]:
        if section.id == request.path_params["id"]:
            part = section_part(follower, section, report=True)
            back = f"{follower.path}{context['query']}#{section.id}"
            return _page(request, "whole.html", title=follower.view.title, part=part, back=back)
    raise HTTPException(404)


def _turn(request: Request) -> Response:
    follower = _follower(request)
    turn = _named_turn(request, follower)
    return HTMLResponse(render("turn.html", turn=turn, **context_of(follower, report=False)))


def _file(request: Request) -> Response:
    follower, name = _follower(request), request.path_params["file"]
    turn = _named_turn(request, follower)
    if name not in ("prompt.md", "output.md") or not (path := follower.file(turn, name)):
        raise HTTPException(404)
    return FileResponse(path, media_type="text/plain")


def _problem(request: Request, error: Exception) -> Response:
    message = str(error) if isinstance(error, DaoError) else "There is no such page."
    response = _page(request, "problem.html", title="Not shown", message=message)
    response.status_code = 404 if isinstance(error, UsageError | HTTPException) else 500
    return response


def _page(request: Request, template: str, **context: Any) -> Response:
    project = request.app.state.workspace.root.name
    context |= {"nonce": request.state.nonce, "project": project, "base": _base(request)}
    return HTMLResponse(render(template, **context))


def _base(request: Request) -> str:
    """The control room serves each workspace's pages below a path of its own."""
    return str(request.scope.get("root_path", ""))


def _stream(request: Request, poll: Callable[[], Iterator[News]]) -> Response:
    async def events() -> AsyncIterator[str]:
        yield "retry: 1000\n\n"
        try:
            while not request.app.state.closing():
                async for name, data in iterate_in_threadpool(poll()):
                    yield _event(name, data)
                await asyncio.sleep(_POLL_S)
        except DaoError as error:
            yield _event("problem", str(error))

    return StreamingResponse(events(), media_type="text/event-stream")


def _event(name: str, data: object) -> str:
    return f"event: {name}\ndata: {json.dumps(data)}\n\n"


def _follower(request: Request) -> Follower:
    workspace, name = request.app.state.workspace, request.path_params["name"]
    if not (kind := next((k for k in kinds() if k.name == request.path_params["kind"]), None)):
        raise HTTPException(404)
    if len(found := kind.called(workspace, name)) != 1:
        raise UsageError(f"There is no {kind.noun} {name}. The front page lists them.")
    return Follower(workspace, kind, found[0], _number(request, "run"), base=_base(request))


def _named_turn(request: Request, follower: Follower) -> TurnView:
    """A path is only ever compared with those of the log, and never opened as given."""
    for turn in follower.view.turns:
        if turn.folder == request.path_params["folder"]:
            return turn
    raise HTTPException(404)


def _filters(request: Request) -> tuple[str, str]:
    return plain(request.query_params.get("q", "")).strip(), request.query_params.get("state", "")


def _number(request: Request, name: str) -> int | None:
    text = request.query_params.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 10 else None
