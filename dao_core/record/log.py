"""`events.jsonl`: one event a line, each holding the hash of the line before."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from dao_core.errors import DamagedLog, ForkedLog, NewerRecord, RecordError, file_errors_as
from dao_core.model import FORMAT, sha256
from dao_core.record.attribution import asked_from
from dao_core.record.events import NEWEST_FORMAT, Event
from dao_core.record.locks import locked
from dao_core.workspace import shown

BOM = b"\xef\xbb\xbf"
CONFLICT_MARKER = re.compile(rb"([<=>|])\1{6,}(\s|$)")
BROKEN_LINK = "does not follow from the line before: one of them was edited, or a line was removed"

_LANDMARK_BYTES = 256
"""The start of a line holds its number, its time and the hash of all before it."""


class EventLog:
    """Remembers how far it has read, so that following a log costs only the new lines."""

    def __init__(self, path: Path, lock_path: Path, *, joinable: bool = False) -> None:
        self.path = path
        self.head: str | None = None
        """The hash of the last line read."""
        self.seq = 0
        self.on_broken_link: Callable[[str], object] | None = None
        """Only a verifier sets it, to read on where all others are refused."""
        self._joinable = joinable
        self._landmark = (0, b"")
        """Where the last line read begins, and how. It shows that git has replaced the file."""
        self._lock_path = lock_path
        self._offset = 0
        self._lines = 0
        self._ends_in_newline = True
        self._locked = False

    def read_new(self) -> Iterator[Event]:
        with file_errors_as(RecordError, "read the record"):
            try:
                stream = self.path.open("rb")
            except FileNotFoundError:
                if self._offset:
                    raise self._replaced() from None
                return
            with stream:
                position, start = self._landmark
                if os.pread(stream.fileno(), len(start), position) != start:
                    raise self._replaced()
                stream.seek(self._offset)
                for raw in stream:
                    line = raw.strip().removeprefix(BOM)
                    whole = raw.endswith(b"\n")
                    event = self._parse(line, whole) if line else None
                    if not (event or whole):
                        return  # Torn by a crash, or still being written.
                    if event:
                        self._check_link(event)
                        self._follow(event, line)
                        self._landmark = (self._offset, raw[:_LANDMARK_BYTES])
                    self._offset += len(raw)
                    self._lines += whole
                    self._ends_in_newline = whole
                    if event:
                        yield event

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Keep other writers out. Inside, read to the end, and then append."""
        if self._locked:
            yield
            return
        with locked(self._lock_path):
            self._locked = True
            try:
                yield
            finally:
                self._locked = False

    def append(
        self,
        type: str,
        data: dict[str, Any],
        run: int | None,
        turn: str | None,
        *,
        sync: bool,
        format: int = FORMAT,
    ) -> Event:
        time = datetime.now(timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        event = Event(
            format=format,
            seq=self.seq + 1,
            time=time,
            type=type,
            run=run,
            turn=turn,
            prev=self.head,
            data=data,
            asked_from=asked_from.get(),
        )
        line = event.model_dump_json().encode()
        with file_errors_as(RecordError, f"write {shown(self.path)}"):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("ab") as stream:
                if stream.tell() > self._offset:
                    stream.truncate(self._offset)  # A torn line was never an event.
                written = stream.write((b"" if self._ends_in_newline else b"\n") + line + b"\n")
                stream.flush()
                if sync:
                    os.fsync(stream.fileno())
        self._follow(event, line)
        self._offset += written
        self._landmark = (self._offset - len(line) - 1, line[:_LANDMARK_BYTES])
        self._lines += 1 if self._ends_in_newline else 2
        self._ends_in_newline = True
        return event

    def _check_link(self, event: Event) -> None:
        if event.prev == self.head and event.seq == self.seq + 1:
            return
        if event.seq <= self.seq:
            raise self._forked("does not follow from the line before, but from an earlier one")
        if not self.on_broken_link:
            raise self._damaged(BROKEN_LINK)
        self.on_broken_link(f"line {self._lines + 1} {BROKEN_LINK}")

    def _follow(self, event: Event, line: bytes) -> None:
        self.head, self.seq = sha256(line), event.seq

    def _parse(self, line: bytes, whole: bool) -> Event | None:
        try:
            event = Event.model_validate_json(line)
        except ValidationError as error:
            if not whole:
                return None
            if CONFLICT_MARKER.match(line):
                raise self._forked("is a conflict marker") from error
            raise self._damaged("is not an event") from error
        if event.format > NEWEST_FORMAT:
            raise NewerRecord(
                f"{shown(self.path)} is in format {event.format}, and this dao reads up to "
                f"{NEWEST_FORMAT}. Upgrade dao."
            )
        try:
            _ = event.timestamp
        except ValueError as error:
            raise self._damaged("has no valid time") from error
        return event

    def _forked(self, problem: str) -> ForkedLog:
        remedy = "Run `dao record join`."
        if not self._joinable:
            remedy = "This kind of run cannot be joined: restore its folder from one of them."
        problem = f"line {self._lines + 1} {problem}: two branches added to this log"
        return ForkedLog(shown(self.path), problem, remedy)

    def _replaced(self) -> DamagedLog:
        problem = "it was replaced or removed while in use, as by `git stash` or `git switch`"
        return DamagedLog(shown(self.path), problem, "Put it back, and run the command again.")

    def _damaged(self, problem: str) -> DamagedLog:
        return DamagedLog(shown(self.path), f"line {self._lines + 1} {problem}")
