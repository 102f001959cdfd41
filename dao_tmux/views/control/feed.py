"""Works the room out once for all open pages, off the event loop, and only while one is open."""

import asyncio
import json
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress

from dao_tmux.views.control.windows import Json


class RoomFeed:
    def __init__(self, room: Callable[[bool], Json], tick_s: float = 0.25) -> None:
        """`room` is told whether to hurry."""
        self._room, self._tick_s = room, tick_s
        self._latest: Json | None = None
        self._text = ""
        self._computed_at = float("-inf")
        self._must_hurry = False
        self._computing = asyncio.Lock()
        self._changed = asyncio.Event()

    def hurry(self) -> None:
        """Call it after an action, so that its effect shows at once."""
        self._must_hurry = True
        self._wake()

    async def texts(self) -> AsyncGenerator[str, None]:
        """The room, and again when it has changed. A slow page skips to the latest."""
        sent = None
        while True:
            await self._refresh()
            if self._text is not sent:
                yield (sent := self._text)
            elif not self._must_hurry:
                with suppress(asyncio.TimeoutError):
                    await asyncio.wait_for(self._changed.wait(), self._tick_s)

    async def _refresh(self) -> None:
        """Whichever page finds the room stale works it out, and wakes the others."""
        async with self._computing:
            clock = asyncio.get_running_loop().time
            if self._must_hurry or clock() - self._computed_at >= self._tick_s:
                hurry, self._must_hurry, before = self._must_hurry, False, self._text
                self._latest, self._text = await asyncio.to_thread(self._compute, hurry)
                self._computed_at = clock()
                if self._text is not before:
                    self._wake()

    def _compute(self, hurry: bool) -> tuple[Json, str]:
        room = self._room(hurry)
        return room, self._text if room == self._latest else json.dumps({"type": "room", **room})

    def _wake(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()
