"""How a turn ended, before its reply means anything: its text, its cost, or its failure."""

from dataclasses import dataclass, replace
from typing import Literal, TypeVar

from dao_core.limits import KIB, MAX_OUTPUT_BYTES, MIB
from dao_core.model import Model
from dao_core.text import decode, plain, shorten
from dao_core.turns.faults import diagnose
from dao_core.turns.host import Failure, Outcome
from dao_core.turns.redaction import Redact
from dao_core.turns.transcripts import read_transcript, reports_success, signs_in_stderr
from dao_core.turns.transcripts.transcript import Fault
from dao_core.turns.usage import Usage

N = TypeVar("N", int, float)

_EXCERPT_CHARS = 300
_DUMP_BYTES = 64 * KIB
_FAILURES = {
    "lost": "the session vanished before the agent finished",
    "launch": "the command could not be started",
    "too-large": f"the agent was stopped: its output passed {MAX_OUTPUT_BYTES // MIB} MiB",
    "cancelled": "the turn was cancelled",
}


class TurnError(Model):
    kind: Failure | Literal["exit", "unreadable"]
    message: str

    @property
    def host_failure(self) -> Failure | None:
        """What the host reported, which cannot be recomputed from the reply."""
        return None if self.kind in ("exit", "unreadable") else self.kind


@dataclass(frozen=True)
class Ending:
    text: str
    usage: Usage
    error: TurnError | None
    fault: Fault | None = None
    """What the agent's own report points to. It means something only if there was no answer."""
    stated_wait_s: float = 0
    model: str | None = None


def ending_of(outcome: Outcome, format: str, timeout_ms: int, redact: Redact = str) -> Ending:
    """A turn that failed was paid for too, so its usage is read all the same."""
    said = read_transcript(format, decode(outcome.output))
    usage = Usage(
        input_tokens=_figure(said.input_tokens, int),
        output_tokens=_figure(said.output_tokens, int),
        cost_usd=_figure(said.cost_usd, float),
        cache_read_tokens=_figure(said.cache_read_tokens, int),
        cache_write_tokens=_figure(said.cache_write_tokens, int),
    )
    model = said.model if isinstance(said.model, str) else None
    if error := host_error(outcome, timeout_ms):
        return Ending(said.text, usage, error, model=model)
    status, stderr = outcome.exit_status, _stderr_end(outcome, redact)
    if status is None and reports_success(format, decode(outcome.output)):
        status = 0
    words, message = "", f"exited with status {status}"
    if said.error:
        words = start_of(said.error, redact)
        message = f"{message}: {words}" if status else words
    elif status == 0:
        words = start_of(said.text, redact)
    elif not outcome.stderr.strip() and (words := end_of(said.text, redact)):
        message += f"; stdout ends: {words}"
    if said.error or status != 0:
        error = TurnError(kind="exit", message=with_stderr(message, outcome, redact))
    signs = said.signs
    if error and not any(signs):
        signs = signs_in_stderr(format, decode(outcome.stderr[-_DUMP_BYTES:]))
    return Ending(said.text, usage, error, *diagnose(signs, words, stderr), model=model)


def recovered(outcome: Outcome, format: str) -> Outcome:
    """A lost turn whose CLI had reported its success has not failed.

    It gets no exit status, so that `ending_of` asks the transcript again each time it is verified.
    """
    if outcome.failure != "lost" or outcome.exit_status:
        return outcome
    if not reports_success(format, decode(outcome.output)):
        return outcome
    cause = plain(outcome.detail) or "its runner was killed"
    caution = f"A turn did not end cleanly ({cause}). It counts: its CLI had reported success."
    return replace(outcome, failure=None, exit_status=None, worker_died=False, caution=caution)


def host_error(outcome: Outcome, timeout_ms: int) -> TurnError | None:
    failure = "too-large" if len(outcome.output) > MAX_OUTPUT_BYTES else outcome.failure
    if failure == "timeout":
        return TurnError(kind=failure, message=f"timed out after {timeout_ms / 1000:g} s")
    if failure:
        return TurnError(kind=failure, message=plain(outcome.detail) or _FAILURES[failure])
    return None


def with_stderr(message: str, outcome: Outcome, redact: Redact) -> str:
    end = _stderr_end(outcome, redact)
    return f"{message.rstrip('.')}; stderr ends: {end}" if end else message


def start_of(text: str, redact: Redact) -> str:
    return shorten(_one_line(text[: _EXCERPT_CHARS * 16], redact), _EXCERPT_CHARS)


def end_of(text: str, redact: Redact) -> str:
    line = _one_line(text[-_EXCERPT_CHARS * 16 :], redact)
    return line if len(line) <= _EXCERPT_CHARS else "…" + line[-_EXCERPT_CHARS:]


def _stderr_end(outcome: Outcome, redact: Redact) -> str:
    return end_of(decode(outcome.stderr[-_EXCERPT_CHARS * 16 :]), redact)


def _one_line(text: str, redact: Redact) -> str:
    return " ".join(redact(plain(text)).split())


def _figure(value: object, kind: type[N]) -> N | None:
    """A CLI that writes 0 for want of a figure has given none."""
    if isinstance(value, int | float) and 0 < value < 10**15:
        return kind(value)
    return None
