"""Follows what one attempt prints: from its turn's folder while it runs, then from the record."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

from dao_core.attempts import key_of
from dao_core.limits import KEPT_STDERR_BYTES, MAX_OUTPUT_BYTES
from dao_core.record.proposals import ProposalJournal
from dao_core.record.run import Attempt, Run
from dao_core.text import decode, plain
from dao_core.transcripts import FORMATS, TEXT, progress

Stream = Literal["output.md", "stderr.log"]

_ANCHOR_BYTES = 512


class TurnOutput:
    """Hands out each line once, readable and without escapes."""

    def __init__(self, live: Path, key: str, recorded: Path, format: str = TEXT) -> None:
        self._live, self._key, self._recorded, self._format = live, key, recorded, format
        self._offset = self._lines = 0
        self._anchor = self._partial = b""
        self.complete = False

    def read(self, *, ended: bool) -> str:
        """The whole lines that are new. `ended` says that the record holds the attempt's end."""
        if self.complete:
            return ""
        raw = self._rest_of_record() if ended else self._new_live_lines()
        self.complete = ended
        lines = decode(raw).removesuffix("\n").split("\n") if raw else []
        return plain("".join(progress(self._format, (f"{line}\n" for line in lines))))

    @property
    def partial_line(self) -> str:
        """What follows the last whole line for now. Half of a JSON event says nothing."""
        hidden = self.complete or self._format in FORMATS[1:]
        return "" if hidden else plain(decode(self._partial))

    def _new_live_lines(self) -> bytes:
        try:
            # The folder is reused by the seat's next attempt, which removes the key first.
            if not self._is_ours():
                return b""
            with self._live.open("rb") as stream:
                stream.seek(self._offset)
                raw = stream.read(MAX_OUTPUT_BYTES - self._offset)
            if not self._is_ours():
                return b""
        except OSError:
            return b""
        whole, newline, self._partial = raw.rpartition(b"\n")
        whole += newline
        self._offset += len(whole)
        self._lines += whole.count(b"\n")
        self._anchor = (self._anchor + whole[-_ANCHOR_BYTES:])[-_ANCHOR_BYTES:]
        return whole

    def _is_ours(self) -> bool:
        return self._live.with_name("key").read_bytes().strip() == self._key.encode()

    def _rest_of_record(self) -> bytes:
        raw = b""
        with suppress(FileNotFoundError):  # Git never holds stderr.log.
            raw = self._recorded.read_bytes()
        if self._recorded.name == "stderr.log" and len(raw) >= KEPT_STDERR_BYTES and self._anchor:
            _, found, rest = raw.rpartition(self._anchor)  # Only its end is kept.
            return rest if found else raw
        # By lines and not bytes, since the record hides keys in a log.
        return b"".join(raw.split(b"\n", self._lines)[self._lines :])


def output_of(
    journal: ProposalJournal, run: Run, attempt: Attempt, stream: Stream = "output.md"
) -> TurnOutput:
    """Refresh the journal, then call `read(ended=attempt.end is not None)`."""
    start = attempt.start
    recorded = journal.path(run.file(start, stream))
    folder = journal.workspace.turns_dir / str(journal.state.proposal_id) / start.agent_id
    format = start.format if stream == "output.md" else TEXT
    return TurnOutput(folder / stream, key_of(run, start), recorded, format)
