"""Reads a turn's files. A record may come with a repository, so its links are not followed out."""

from codecs import getincrementaldecoder
from pathlib import Path
from typing import Any

from dao_core.record.journal import Journal
from dao_core.redaction import redactor
from dao_core.text import decode
from dao_core.transcripts import FORMATS, progress, read_transcript
from dao_core.turn_output import TurnStream, file_within
from dao_tmux.web.subject import Turn

TAIL_BYTES = 64 * 1024
_SKIPPED = "\x1b[2m[earlier output is under Prompts and replies]\x1b[0m\n"


def recorded(journal: Journal[Any], turn: Turn, name: str) -> Path | None:
    return file_within(journal.folder.parent.parent, journal.path(f"{turn.folder}/{name}"))


def prompt_of(journal: Journal[Any], turn: Turn) -> str | None:
    path = recorded(journal, turn, "prompt.md")
    return path.read_bytes().decode(errors="replace") if path else None


def reply_of(journal: Journal[Any], turn: Turn) -> str | None:
    path = recorded(journal, turn, "output.md")
    if not path:
        return None
    output = decode(path.read_bytes())
    return read_transcript(turn.format, output).text or output


class Output:
    """What one turn has printed since the last look: live, or else from the record."""

    def __init__(self, journal: Journal[Any], turn: Turn) -> None:
        def stream(name: str) -> TurnStream:
            in_record = journal.path(f"{turn.folder}/{name}")
            return TurnStream(journal.workspace, turn.live_folder / name, turn.key, in_record)

        self._stdout, self._stderr = stream("output.md"), stream("stderr.log")
        self._stdout_tail, self._stderr_tail = _Tail(turn.format), _Tail("text")

    def read(self, turn: Turn) -> str:
        if self._stdout.complete:
            return ""
        ended = turn.duration_ms is not None
        text = self._stderr_tail.read(self._stderr.read(ended=False), last=ended)
        text += self._stdout_tail.read(self._stdout.read(ended=ended), last=ended)
        return text and redactor({})(text)


class _Tail:
    def __init__(self, format: str) -> None:
        self._format = format
        self._by_line = format in FORMATS[1:]
        self._decoder = getincrementaldecoder("utf-8")("replace")
        self._unfinished_line = ""

    def read(self, raw: bytes, *, last: bool) -> str:
        # An event is of no use cut in two, so a stream of them is cut once it is readable.
        skipped = not self._by_line and len(raw) > TAIL_BYTES
        text = self._decoder.decode(raw[-TAIL_BYTES:] if skipped else raw, last)
        if self._by_line and (text or last):
            whole, newline, rest = (self._unfinished_line + text).rpartition("\n")
            lines = [f"{line}\n" for line in whole.split("\n")] if newline else []
            self._unfinished_line = rest
            text = "".join(progress(self._format, [*lines, rest] if last else lines))
        return _SKIPPED + text[-TAIL_BYTES:] if skipped or len(text) > TAIL_BYTES else text
