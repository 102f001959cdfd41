"""The two events of a recorded turn, for a kind of run that needs no fields of its own."""

from pydantic import Field

from dao_core.model import is_empty
from dao_core.record.events import Event, Payload
from dao_core.turns.outcome import TurnError
from dao_core.turns.usage import Usage


class TurnStarted(Payload):
    event_type = "turn.started"

    format: str
    timeout_ms: int
    files: dict[str, str]

    def narrate(self, event: Event) -> str:
        return f"{_turn_named(event)} started"


class TurnEnded(Payload):
    event_type = "turn.ended"

    exit_status: int | None
    error: TurnError | None
    usage: Usage
    worker: str | None = Field(default=None, exclude_if=is_empty)
    """The cluster's worker that ran it."""
    duration_ms: int
    files: dict[str, str]

    def narrate(self, event: Event) -> str:
        if self.error:
            return f"{_turn_named(event)} failed ({self.error.kind}): {self.error.message}"
        return f"{_turn_named(event)} ended in {self.duration_ms / 1000:.1f} s"


def _turn_named(event: Event) -> str:
    """`tax/sweep/worker-1` reads as `tax: sweep: worker`."""
    return (event.turn or "").rstrip("0123456789").removesuffix("-").replace("/", ": ")
