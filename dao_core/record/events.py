"""The one event format, for the record and for whoever follows a run."""

from contextlib import suppress
from datetime import datetime
from functools import cached_property
from typing import Any, ClassVar

from pydantic import Field, ValidationError

from dao_core.model import FORMAT, Model, is_empty
from dao_core.text import plain, shorten

NEWEST_FORMAT = 2


class Payload(Model):
    """The `data` of one type of event."""

    event_type: ClassVar[str]
    needs_format: ClassVar[int] = FORMAT
    """Higher for an event that an earlier release must refuse, and not skip."""
    narration: ClassVar[str] = ""
    """A format string over the fields. An event that needs more overrides `narrate`."""

    def narrate(self, event: "Event") -> str:
        """Says what happened, for a person. The caller makes it one safe line."""
        return self.narration.format_map(vars(self)) or self.event_type


class Joined(Payload):
    """A kind with this in its table can be joined by `dao record join`."""

    event_type = "record.joined"
    needs_format = NEWEST_FORMAT

    heads: tuple[str, ...]
    """The hash of each branch's last line."""
    files: dict[str, str]
    """Each branch's log, as it was."""

    def narrate(self, event: "Event") -> str:
        return f"joined {len(self.heads)} branches: {', '.join(head[:12] for head in self.heads)}"


class Cancelled(Payload):
    """A run that is cancelled records its own stop, and cannot know who wanted it."""

    event_type = "run.cancelled"
    narration = "cancelled"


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
    asked_from: str | None = Field(default=None, exclude_if=is_empty)
    """Where a person asked for what wrote it, such as "control room"."""

    @cached_property
    def payload(self) -> Payload | None:
        """`data` as its model, or None for a type that this release does not know.

        A journal sets it, since a line does not say which kind of run it belongs to. For a line
        that a program has parsed by itself, it is the model that takes in most of the data.
        """
        fitting = []
        for table in EventTable.every:
            with suppress(ValidationError):
                fitting.append(table.payload_of(self))
        return max(filter(None, fitting), key=lambda each: len(each.model_fields_set), default=None)

    @property
    def files(self) -> dict[str, str]:
        """The hashes in `data.files`, each under its path within the run's folder in the record."""
        hashes = self.data.get("files")
        folder = "".join(f"{part}/" for part in (self.run and f"run-{self.run}", self.turn) if part)
        return {folder + name: hashes[name] for name in hashes} if isinstance(hashes, dict) else {}

    @property
    def timestamp(self) -> float:
        """Seconds since the epoch. Raises `ValueError` if `time` names no moment."""
        moment = datetime.fromisoformat(self.time.replace("Z", "+00:00"))
        if not moment.tzinfo:
            raise ValueError("it has no time zone")
        return moment.timestamp()

    def __str__(self) -> str:
        line = self.payload.narrate(self) if self.payload else self.type
        return shorten(" ".join(plain(line).split()), 600)


class EventTable:
    """The types of event that one kind of run records, each with its model."""

    every: ClassVar[list["EventTable"]] = []

    def __init__(self, first: type[Payload], *others: type[Payload]) -> None:
        self.first = first
        """Every log of this kind begins with it."""
        self.models = {model.event_type: model for model in (first, *others)}
        self.every.append(self)

    def payload_of(self, event: Event) -> Payload | None:
        """A type or a field that a later release has added is skipped."""
        model = self.models.get(event.type)
        return model.model_validate(event.data, extra="ignore") if model else None
