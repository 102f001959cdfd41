"""Says what one attempt at a turn came to: a ballot, or the reason why there is none."""

from typing import Literal

from pydantic import Field

from dao_core.host import Failure, Outcome
from dao_core.limits import MAX_OUTPUT_BYTES, MIB
from dao_core.model import Model, Number, Vote
from dao_core.text import decode, plain, shorten

_EXCERPT_CHARS = 300
_FAILURES = {
    "lost": "the session vanished before the agent finished",
    "launch": "the agent could not be started",
    "too-large": f"the agent was stopped: its output passed {MAX_OUTPUT_BYTES // MIB} MiB",
    "cancelled": "the turn was cancelled",
}


class TurnError(Model):
    kind: Failure | Literal["exit", "unreadable"]
    message: str


class Letter(Model):
    """A message as its sender wrote it, before it is routed."""

    to: str | None = None
    broadcast: bool = False
    reply_to: str | None = None
    body: str = ""
    fault: str | None = None


class Answer(Model):
    """Either `vote` or `error` is set."""

    vote: Vote | None = None
    reasoning: str | None = None
    scores: dict[str, Number] = Field(default_factory=dict)
    risk_score: Number | None = None
    letters: tuple[Letter, ...] = ()
    error: TurnError | None = None
    problem: str | None = None
    """For an unreadable reply, what to tell the agent when it is asked again."""
    reader: str | None = None


def judge(outcome: Outcome, prompt: str, timeout_ms: int) -> Answer:
    if error := _failure(outcome, timeout_ms):
        return Answer(error=error)
    from dao_core.reply import READER, read_reply  # Slow to import; see `preload_reader`.

    reading = read_reply(decode(outcome.output), prompt)
    if not (ballot := reading.ballot):
        start = _one_line(outcome.output[: _EXCERPT_CHARS * 8])
        reply = f"The reply begins: {shorten(start, _EXCERPT_CHARS)}" if start else "No reply."
        problem = (reading.problem or "").rstrip(".")
        message = _with_stderr(f"no ballot: {problem}. {reply}", outcome)
        error = TurnError(kind="unreadable", message=message)
        return Answer(error=error, problem=problem, reader=READER)
    return Answer(
        vote=ballot.vote,
        reasoning=ballot.reasoning,
        scores=dict(ballot.scores),
        risk_score=ballot.risk,
        letters=tuple(Letter.model_validate(m, from_attributes=True) for m in reading.messages),
        reader=READER,
    )


def preload_reader() -> None:
    """Import the reader while the agents think, rather than before or after."""
    judge(Outcome("", b"## Vote\nfor\n"), "", 0)


def _failure(outcome: Outcome, timeout_ms: int) -> TurnError | None:
    failure = "too-large" if len(outcome.output) > MAX_OUTPUT_BYTES else outcome.failure
    if failure == "timeout":
        return TurnError(kind=failure, message=f"timed out after {timeout_ms} ms")
    if failure:
        return TurnError(kind=failure, message=plain(outcome.detail) or _FAILURES[failure])
    if outcome.exit_status != 0:
        message = f"exited with status {outcome.exit_status}"
        if not outcome.stderr.strip() and (said := _end_of(outcome.output)):
            message += f"; stdout ends: {said}"
        return TurnError(kind="exit", message=_with_stderr(message, outcome))
    return None


def _with_stderr(message: str, outcome: Outcome) -> str:
    end = _end_of(outcome.stderr)
    return f"{message.rstrip('.')}; stderr ends: {end}" if end else message


def _end_of(stream: bytes) -> str:
    text = _one_line(stream[-_EXCERPT_CHARS * 8 :])
    return text if len(text) <= _EXCERPT_CHARS else "…" + text[-_EXCERPT_CHARS:]


def _one_line(raw: bytes) -> str:
    return " ".join(plain(decode(raw)).split())
