"""The one event format, for the record and for whoever follows a run."""

from typing import Any

from dao_core.model import FORMAT, Model


class Event(Model):
    """One line of `events.jsonl`. `str(event)` is one plain line, safe for a terminal."""

    format: int = FORMAT
    seq: int
    time: str
    type: str
    run: int | None = None
    turn: str | None = None
    prev: str | None = None
    data: dict[str, Any]

    def __str__(self) -> str:
        from dao_core.narration import narrate

        return narrate(self)
