"""A turn's output for a terminal on the page."""

from codecs import getincrementaldecoder

from dao_core.turns.live_output import TurnOutput, TurnStream
from dao_core.turns.redaction import redactor, settled_length
from dao_core.turns.transcripts import FORMATS
from dao_core.view.blocks import TurnView
from dao_tmux.views.following import Follower

_TAIL_CHARS = 32_000
_SKIPPED = "\x1b[2m[earlier output is under Prompts and replies]\x1b[0m\n"


class Output:
    """What one turn has printed since the last look, with its colours and its unfinished line."""

    def __init__(self, follower: Follower, turn: TurnView) -> None:
        self.folder = turn.folder
        stdout = follower.stream(turn, "output.md")
        self._streams = (
            _Verbatim(follower.stream(turn, "stderr.log")),
            _Readable(stdout, turn.format) if turn.format in FORMATS[1:] else _Verbatim(stdout),
        )

    def read(self, *, ended: bool) -> str:
        # Keys are hidden before the cut can split one.
        tails = (stream.read(ended=ended)[-2 * _TAIL_CHARS :] for stream in self._streams)
        text = "".join(redactor({})(tail) for tail in tails if tail)
        return _SKIPPED + text[-_TAIL_CHARS:] if len(text) > _TAIL_CHARS else text


class _Readable:
    """An agent that streams its reply may spread a key over several events."""

    def __init__(self, stream: TurnStream, format: str) -> None:
        self._lines, self._held = TurnOutput(stream, format), ""

    def read(self, *, ended: bool) -> str:
        text = (self._held + self._lines.read(ended=ended))[-2 * _TAIL_CHARS :]
        length = settled_length(text, {}) if text and not ended else len(text)
        self._held = text[length:]
        return text[:length]


class _Verbatim:
    def __init__(self, stream: TurnStream) -> None:
        self._stream = stream
        self._decoder = getincrementaldecoder("utf-8")("replace")

    def read(self, *, ended: bool) -> str:
        return self._decoder.decode(self._stream.read(ended=ended, settled=_settled), ended)


def _settled(raw: bytes) -> int:
    """Leaves out an end that may be the first half of a key."""
    tail = raw[-2 * _TAIL_CHARS :].decode(errors="surrogateescape")
    return len(raw) - len(tail[settled_length(tail, {}) :].encode(errors="surrogateescape"))
