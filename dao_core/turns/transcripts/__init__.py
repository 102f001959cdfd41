"""Reads the event streams that agent CLIs print. A new format is a module and a name here.

Each module has `read(events) -> Transcript | None`, which is None if the events are not its own,
and `progress(event) -> str`, the text that a pane shows for one event. Only the standard library
is imported, since each pane runs this.
"""

import json
from collections.abc import Iterable, Iterator
from importlib import import_module
from types import ModuleType
from typing import Any

from dao_core.turns.transcripts.transcript import Signs, Transcript

TEXT = "text"
ACP = "acp"
FORMATS = (TEXT, ACP, "api", "claude", "codex", "gemini", "opencode")
_WITH_CLOSING_EVENT = (ACP, "api", "claude", "codex", "gemini")
_MISSHAPEN = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
"""What a reader raises when an event has another shape than it expects."""


def read_transcript(format: str, output: str) -> Transcript:
    """Output that is not in the format, as when a user has replaced the flags, is plain text."""
    if format != TEXT and format in FORMATS:
        events = [event for line in output.split("\n") if (event := _event(line))]
        try:
            # Whether a CLI was spoken to over ACP is the host's choice, so only its output tells.
            transcript: Transcript | None = _reader(ACP).read(events)
            transcript = transcript or _reader(format).read(events)
        except _MISSHAPEN:
            return Transcript("", error=f"the output is not the {format} format that dao knows")
        if transcript:
            return transcript
    return Transcript(output)


def reports_success(format: str, output: str) -> bool:
    """Whether the CLI's own closing event is there, and says that the turn succeeded."""
    if format not in _WITH_CLOSING_EVENT:
        return False
    transcript = read_transcript(format, output)
    return not transcript.error and transcript.text != output  # Or it was read as plain text.


def signs_in_stderr(format: str, stderr: str) -> Signs:
    """For a format whose events leave them out, and whose module has `signs(stderr)`."""
    reader = _reader(format) if format in FORMATS[1:] else None
    found: Signs = reader.signs(stderr) if reader and hasattr(reader, "signs") else Signs()
    return found


def progress(format: str, lines: Iterable[str]) -> Iterator[str]:
    """What a person would want to see of each line of output."""
    reader = _reader(format) if format in FORMATS[1:] else None
    for line in lines:
        event = _event(line) if reader else None
        try:
            yield reader.progress(event) if reader and event else line
        except _MISSHAPEN:
            yield line


def _reader(format: str) -> ModuleType:
    return import_module(f"{__name__}.{format}")


def _event(line: str) -> dict[str, Any] | None:
    if not line.startswith("{"):
        return None
    try:
        return dict(json.loads(line))
    except (ValueError, RecursionError):
        return None
