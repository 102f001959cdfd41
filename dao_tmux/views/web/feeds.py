"""What an open page is sent.

A feed sends what things are, not how they changed, and a new connection starts from nothing. So a
page that reconnects can neither miss an event nor apply one twice.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from dao_core.view.model import OUTPUT, TIMELINE, Seat
from dao_core.workspace import Workspace
from dao_tmux.views.following import Follower
from dao_tmux.views.web.listing import listing, sizes_of_logs
from dao_tmux.views.web.output import Output
from dao_tmux.views.web.rendering import Part, parts_of, render, section_part

News = tuple[str, Any]
"""The name of a server-sent event, and its data."""

TILES_PER_PAGE = 9
_REST_PER_WORK = 30
"""After rendering, a feed rests this many times as long, and so leaves the cores to the run."""
_MAX_REST_S = 5
_TICK_S = 1


class _Parts:
    """Renders again when `version` has changed, and sends the parts that came out different."""

    def __init__(
        self, version: Callable[[], object], parts: Callable[[], list[Part]], rest_s: float
    ) -> None:
        self._version, self._parts, self._rest_s = version, parts, rest_s
        self._seen: object = None
        self._sent: dict[str, str] = {}
        self._due = 0.0

    def poll(self, *, at_once: bool = False) -> Iterator[News]:
        if time.monotonic() < self._due and not at_once:
            return
        began, first = time.thread_time(), not self._sent
        if (version := self._version()) != self._seen:
            self._seen, before = version, self._sent
            self._sent = dict(self._parts())
            changed = {id: html for id, html in self._sent.items() if before.get(id) != html}
            yield "parts", {"order": list(self._sent), "changed": changed}
        rest_s = 0 if first else min(_MAX_REST_S, (time.thread_time() - began) * _REST_PER_WORK)
        self._due = time.monotonic() + max(self._rest_s, rest_s)

    def replace(self, part: Part) -> Iterator[News]:
        """For a part that changes with the time alone, which is no reason to render the rest."""
        if self._sent.get(part.id, part.html) != part.html:
            self._sent[part.id] = part.html
            yield "parts", {"order": list(self._sent), "changed": {part.id: part.html}}


def listing_feed(workspace: Workspace, search: str, state: str) -> Callable[[], Iterator[News]]:
    def version() -> object:
        # Now and then regardless, since a run that was killed leaves its log as it was.
        return sizes_of_logs(workspace), time.monotonic() // _MAX_REST_S

    return _Parts(version, lambda: listing(workspace, search, state), rest_s=0.5).poll


class RunFeed:
    """The parts of one run's page, and the output of one page of its seats."""

    def __init__(self, follower: Follower, page: int) -> None:
        self._follower, self._page = follower, page
        self._parts = _Parts(lambda: follower.version, lambda: parts_of(follower), rest_s=0.25)
        self._seats: Sequence[Seat] = ()
        self._shown: Sequence[Seat] = ()
        self._outputs: dict[str, Output] = {}
        self._screens: dict[str, str] = {}
        self._ticked = time.monotonic()

    def poll(self) -> Iterator[News]:
        self._follower.refresh()
        view = self._follower.view
        seats = view.seats if OUTPUT in view.sections else ()
        if seats != self._seats:
            if _names(seats) != _names(self._seats):
                yield from self._parts.poll(at_once=True)  # They hold the place for the tiles.
            self._seats = seats
            yield self._lay_tiles()
        for seat in self._shown:
            yield from self._screen(seat) if view.panes_of else self._output(seat)
        yield from self._parts.poll()
        if time.monotonic() - self._ticked >= _TICK_S:
            self._ticked = time.monotonic()
            if TIMELINE in view.sections and any(turn.is_running for turn in view.turns):
                yield from self._parts.replace(section_part(self._follower, TIMELINE))

    def _lay_tiles(self) -> News:
        pages = max(1, -(-len(self._seats) // TILES_PER_PAGE))
        page = min(self._page, pages - 1)
        before, self._shown = self._shown, self._seats[page * TILES_PER_PAGE :][:TILES_PER_PAGE]
        if _names(self._shown) != _names(before):
            self._outputs.clear()  # The page makes its terminals anew.
            self._screens.clear()
        tiles = [{"seat": s.name, "title": render("tile.html", seat=s)} for s in self._shown]
        return "tiles", {"tiles": tiles, "page": page, "pages": pages}

    def _screen(self, seat: Seat) -> Iterator[News]:
        if (screen := self._follower.screen(seat)) != self._screens.get(seat.name):
            self._screens[seat.name] = screen
            yield "screen", {"seat": seat.name, "text": screen}

    def _output(self, seat: Seat) -> Iterator[News]:
        if not (turn := seat.main_turn):
            if self._outputs.pop(seat.name, None):  # A new run has begun.
                yield "output", {"seat": seat.name, "anew": True, "text": ""}
            return
        anew = seat.name not in self._outputs or self._outputs[seat.name].folder != turn.folder
        if anew:
            self._outputs[seat.name] = Output(self._follower, turn)
        if (text := self._outputs[seat.name].read(ended=turn.ending is not None)) or anew:
            yield "output", {"seat": seat.name, "anew": anew, "text": text}


def _names(seats: Sequence[Seat]) -> list[str]:
    return [seat.name for seat in seats]
