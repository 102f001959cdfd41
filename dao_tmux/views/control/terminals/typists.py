"""Counts what each typist has entered, so that input which is sent again is typed once.

The count is kept on the pane's own machine, since any link on the way there may drop an answer.
"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from dao_tmux.views.control.terminals.source import Unsent

_REMEMBERED = 4096


@dataclass
class _Typist:
    """One terminal on one page, through all its connections."""

    typed: int = 0
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)


class Typists:
    def __init__(self) -> None:
        self._known: dict[str, _Typist] = {}

    async def once(self, name: str, number: int, enter: Callable[[], Awaitable[None]]) -> None:
        typist = self._known[name] = self._known.pop(name, _Typist())
        if len(self._known) > _REMEMBERED:
            del self._known[next(iter(self._known))]
        async with typist.turn:
            if number <= typist.typed:
                return
            # It is counted first: tmux runs what it was sent even if this task is cancelled.
            before, typist.typed = typist.typed, number
            try:
                await enter()
            except Unsent:
                typist.typed = before
                raise
