"""A seat's output as a terminal. It is read from files, so no key could reach the agent."""

import asyncio

from dao_tmux.views.control.terminals.frames import Entry
from dao_tmux.views.control.terminals.source import Ended, Screen, Size
from dao_tmux.views.following import Follower
from dao_tmux.views.web.output import Output

_POLL_S = 0.1


class TurnSource:
    def __init__(self, follower: Follower, seat: str) -> None:
        self._follower, self._seat = follower, seat
        self._output: Output | None = None
        self._has_drawn = False

    async def read(self) -> Screen | bytes:
        while not (news := await asyncio.to_thread(self._news)):
            await asyncio.sleep(_POLL_S)
        return news

    async def enter(self, typist: str, entry: Entry) -> None:
        raise NotImplementedError("A turn takes no keys.")

    async def resize(self, size: Size, *, in_use: bool) -> None:
        """The page wraps the text itself."""

    async def close(self) -> None:
        """No file is held open."""

    def _news(self) -> Screen | bytes:
        seat = next((s for s in self._follower.view.seats if s.name == self._seat), None)
        if seat is None:
            raise Ended
        turn = seat.main_turn
        shown = self._output.folder if self._output else None
        anew = not self._has_drawn or shown != (turn.folder if turn else None)
        if anew:
            self._output, self._has_drawn = Output(self._follower, turn) if turn else None, True
        text = self._output.read(ended=turn.ending is not None) if self._output and turn else ""
        printed = text.encode(errors="replace")
        return Screen(printed) if anew else printed
