"""Follows what one attempt prints: from its turn's folder while it runs, then from the record."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from dao_core.limits import KEPT_STDERR_BYTES, MAX_OUTPUT_BYTES
from dao_core.text import decode, plain
from dao_core.turns.requests import REMOTE, OutputRequests
from dao_core.turns.transcripts import FORMATS, TEXT, progress
from dao_core.workspace import Workspace

Stream = Literal["output.md", "stderr.log"]

_ANCHOR_BYTES = 512


def file_within(folder: Path, path: Path) -> Path | None:
    """A record may come with a repository, so its links are not followed out."""
    try:
        real = path.resolve()
        return real if real.is_relative_to(folder.resolve()) and real.is_file() else None
    except (OSError, RuntimeError, ValueError):
        return None


class TurnStream:
    """One of an attempt's two streams. Hands out each byte once."""

    def __init__(self, workspace: Workspace, live: Path, key: str, recorded: Path) -> None:
        self._workspace, self._live, self._key, self._recorded = workspace, live, key, recorded
        self._offset = self._lines = self._column = 0
        self._anchor = b""
        self.complete = False

    def read(self, *, ended: bool, settled: Callable[[bytes], int] = len) -> bytes:
        """What is new. `ended` says that the record holds the attempt's end.

        Until then, `settled` says how much of it to hand out. The rest is read again.
        """
        if self.complete:
            return b""
        self.complete = ended
        if ended:
            return self._rest_of_record()
        self.ask()
        raw = self._rest_of_live()
        raw = raw and raw[: settled(raw)]
        _, newline, partial = raw.rpartition(b"\n")
        self._offset += len(raw)
        self._lines += raw.count(b"\n")
        self._column = len(partial) + (0 if newline else self._column)
        self._anchor = (self._anchor + raw[-_ANCHOR_BYTES:])[-_ANCHOR_BYTES:]
        return raw

    def ask(self) -> bool:
        """Has what is new copied here, if the turn runs on another machine. Says if it does."""
        if is_remote := os.path.exists(self._live.with_name(REMOTE)) and self._is_ours():
            OutputRequests(self._workspace).make(self._key)
        return is_remote

    def _rest_of_live(self) -> bytes:
        # The seat's next attempt reuses the folder, and removes the key before all else.
        with suppress(OSError):
            if self._live.stat().st_size > self._offset and self._is_ours():
                raw = _read(self._workspace.turns_dir, self._live, self._offset)
                return raw if self._is_ours() else b""
        return b""

    def _is_ours(self) -> bool:
        key = _read(self._workspace.turns_dir, self._live.with_name("key"))
        return key.strip() == self._key.encode()

    def _rest_of_record(self) -> bytes:
        raw = _read(self._workspace.dao_dir / "record", self._recorded)
        if self._recorded.name == "stderr.log" and len(raw) >= KEPT_STDERR_BYTES and self._anchor:
            return raw.rpartition(self._anchor)[2]  # Only its end is kept.
        # By lines and not bytes, since the record hides keys in a log.
        rest = b"".join(raw.split(b"\n", self._lines)[self._lines :])
        line, newline, later = rest.partition(b"\n")
        return line[self._column :] + newline + later


def _read(folder: Path, path: Path, start: int = 0) -> bytes:
    if not (real := file_within(folder, path)):  # Git never holds stderr.log.
        return b""
    with real.open("rb") as stream:
        stream.seek(start)
        return stream.read(MAX_OUTPUT_BYTES - start)


class TurnOutput:
    """A stream as whole lines, readable and without escapes."""

    def __init__(self, stream: TurnStream, format: str = TEXT) -> None:
        self.stream, self._format = stream, format
        self._partial = b""

    @property
    def partial_line(self) -> str:
        """What follows the last whole line for now. Half of a JSON event says nothing."""
        return "" if self._format in FORMATS[1:] else plain(decode(self._partial))

    def read(self, *, ended: bool) -> str:
        raw = self._partial + self.stream.read(ended=ended)
        whole = len(raw) if ended else raw.rfind(b"\n") + 1
        self._partial = raw[whole:]
        lines = decode(raw[:whole]).removesuffix("\n").split("\n") if whole else []
        return plain("".join(progress(self._format, (f"{line}\n" for line in lines))))
