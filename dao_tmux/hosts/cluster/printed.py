"""Reads, on a worker, what a running turn has printed. Only here are the worker's keys known."""

import codecs
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from dao_core.limits import KEPT_STDERR_BYTES, KEPT_TAIL_BYTES, MAX_OUTPUT_BYTES
from dao_core.turns.host import TurnSpec
from dao_core.turns.redaction import redactor, settled_length

STREAMED = {"output.md": MAX_OUTPUT_BYTES, "stderr.log": KEPT_STDERR_BYTES}


class Chunk(NamedTuple):
    key: str
    name: str
    content: bytes
    """With keys hidden, so its length says nothing of where the next chunk begins."""
    end: int


def chunk_of(root: Path, spec: TurnSpec, name: str, start: int) -> Chunk | None:
    """What one file holds from `start` on, short of an end that may be the first half of a key."""
    path, raw = root / spec.output_dir / name, b""
    with suppress(OSError):
        if start < min(os.path.getsize(path), STREAMED[name]):
            with path.open("rb") as stream:
                stream.seek(start)
                raw = stream.read(STREAMED[name] - start)
    text, _ = codecs.utf_8_decode(raw, "surrogateescape", False)  # Without half a character.
    if not (text := text and text[: settled_length(text, spec.env)]):
        return None
    content = redactor(spec.env)(text).encode(errors="surrogateescape")
    return Chunk(spec.key, name, content, start + len(text.encode(errors="surrogateescape")))


def tail_of(root: Path, spec: TurnSpec) -> tuple[int, bytes]:
    """Where the end of the output begins, and that end. It is cut after its keys are hidden."""
    chunk = chunk_of(root, spec, "output.md", 0)
    output = chunk.content if chunk else b""
    return max(0, len(output) - KEPT_TAIL_BYTES), output[-KEPT_TAIL_BYTES:]
