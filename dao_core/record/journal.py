"""One subject's folder in the record: its log, and the files that the log vouches for."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from posixpath import dirname
from typing import ClassVar, Generic, Protocol, TypeVar

from pydantic import ValidationError

from dao_core.errors import DamagedLog, RecordError, RolledBackLog, file_errors_as
from dao_core.model import sha256
from dao_core.record.events import Event, EventTable, Joined, Payload
from dao_core.record.locks import claimed, is_claimed
from dao_core.record.log import EventLog
from dao_core.workspace import LOG, SEAL, Workspace, shown, write_whole

PROMPT, REPLY = "prompt.md", "output.md"
PENDING = ".pending"
"""Ends the name of a file that takes its own name only once its event is written."""

OnEvent = Callable[[Event], object]


class State(Protocol):
    """What the events of one journal add up to."""

    events: ClassVar[EventTable]

    def apply(self, event: Event) -> None:
        """Take in one event. Raises `LookupError` if it does not fit those before it."""


S = TypeVar("S", bound=State)


def run_lock(workspace: Workspace, kind: str, name: str) -> Path:
    """The process that works on the run holds it."""
    return workspace.scratch_dir / "locks" / f"{kind}-{name}.run"


class Journal(Generic[S]):
    """`state` is always what the events read so far add up to."""

    def __init__(self, workspace: Workspace, kind: str, name: str, state: S) -> None:
        self.workspace, self.kind, self.name = workspace, kind, name
        self.folder = workspace.record_dir(kind) / name
        self.state = state
        self.on_event: OnEvent | None = None
        self.began = ""
        """The time of the first event, once that has been read."""
        self._has_begun = False
        self.run_lock = run_lock(workspace, kind, name)
        joinable = Joined.event_type in state.events.models
        self.log = EventLog(self.folder / LOG, self.run_lock.with_suffix(".log"), joinable=joinable)
        self._unseen_seal: str | None = None

    def refresh(self) -> None:
        """Raises `DamagedLog` unless the chain is whole and reaches the seal."""
        if not self.log.head and os.path.exists(self.folder / SEAL):
            # It is read before the log, so that a vote cast meanwhile is no fault.
            self._unseen_seal = self.load(SEAL).decode(errors="replace").strip()
        for event in self.log.read_new():
            if self.log.head == self._unseen_seal:
                self._unseen_seal = None
            try:
                event.payload = self.state.events.payload_of(event)
            except ValidationError as error:
                raise self._misfit(event) from error
            self._apply(event)
        if self.log.head and self._unseen_seal is not None:
            problem = f"no line has the hash in `{SEAL}`: one was edited or removed"
            remedy = "Restore the log with `git stash pop`, from git or from a backup."
            raise DamagedLog(shown(self.log.path), problem, remedy)

    def emit(
        self,
        payload: Payload,
        *,
        run: int | None = None,
        turn: str | None = None,
        sync: bool = True,
    ) -> None:
        with self.log.writing():
            self.refresh()
            event = self.log.append(
                payload.event_type,
                payload.to_dict(),
                run,
                turn,
                sync=sync,
                format=payload.needs_format,
            )
        event.payload = payload
        self._apply(event)

    def emit_sealed(self, payload: Payload, *, run: int | None = None) -> None:
        """For an event that may stay the last line, whose hash no later line would hold."""
        with self.log.writing():
            self.emit(payload, run=run)
            self.seal()

    def seal(self) -> None:
        """Vouches for the last line. The caller holds `log.writing()` since it wrote that."""
        with file_errors_as(RecordError, "write the record"):
            write_whole(self.folder / SEAL, f"{self.log.head}\n".encode())

    def save(self, name: str, content: bytes, *, sync: bool = False) -> str:
        """Store a file and return its hash. Save it before the event that names it.

        No reply is ever written over. One that a crash left with no event is set aside.
        """
        path = self.path(name)
        with file_errors_as(RecordError, f"write {shown(path)}"):
            if path.name == PROMPT and path.with_name(REPLY).exists():
                raise self.rolled_back(f"{dirname(name)}/{REPLY}")
            if path.name == REPLY and path.exists() and (stored := path.read_bytes()) != content:
                path.rename(path.with_name(f"output-{sha256(stored)[:8]}.md"))
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as stream:
                stream.write(content)
                if sync:
                    stream.flush()
                    os.fsync(stream.fileno())
        return sha256(content)

    def load(self, name: str) -> bytes:
        with file_errors_as(RecordError, "read the record"):
            return self.path(name).read_bytes()

    def path(self, name: str) -> Path:
        """A name from the log, which came with a repository, must not lead out of the folder."""
        if name.startswith("/") or ".." in name.split("/"):
            raise RecordError(f"{shown(self.log.path)} names a file outside the record: {name}")
        return self.folder / name

    def rolled_back(self, name: str) -> RolledBackLog:
        return RolledBackLog(shown(self.log.path), f"has lost its end: {name} has no event")

    def claim(self, doing: str) -> AbstractContextManager[None]:
        return claimed(self.run_lock, doing)

    def is_claimed(self) -> bool:
        return is_claimed(self.run_lock)

    def _apply(self, event: Event) -> None:
        self.began = self.began or event.time
        self._has_begun |= isinstance(event.payload, self.state.events.first)
        if not self._has_begun:
            raise self._misfit(event)
        try:
            self.state.apply(event)
        except LookupError as error:
            raise self._misfit(event) from error
        if self.on_event:
            self.on_event(event)

    def _misfit(self, event: Event) -> DamagedLog:
        problem = f"event {event.seq} ({event.type}) does not fit the events before it"
        return DamagedLog(shown(self.log.path), problem)
