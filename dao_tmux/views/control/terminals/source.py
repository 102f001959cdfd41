"""What a terminal's socket needs from whatever it shows."""

from typing import NamedTuple, Protocol

from dao_tmux.views.control.terminals.frames import Entry


class Size(NamedTuple):
    columns: int
    rows: int


class Screen(NamedTuple):
    """Replaces all that the terminal holds, scrollback included."""

    drawing: bytes
    size: Size | None = None
    """Without one, the text wraps to the window."""
    program: str = ""
    """Differs once another program has the terminal, which must not get the last one's keys."""


class Ended(Exception):
    """What the terminal showed has gone."""


class Unsent(Ended):
    """It had gone already, so none of the input reached it."""


class Away(Exception):
    """It cannot be reached just now. The text is for the person."""


class Source(Protocol):
    async def read(self) -> Screen | bytes:
        """Waits for news. A screen comes first, and again in place of output left unread."""

    async def enter(self, typist: str, entry: Entry) -> None:
        """An entry that this typist has made before is not typed again."""

    async def resize(self, size: Size, *, in_use: bool) -> None:
        """A page that is `in_use` takes the size from other pages."""

    async def close(self) -> None: ...
