"""Says what one attempt at a seat's turn came to: a ballot, or the reason why there is none."""

from typing import Any, NamedTuple

from pydantic import Field

from dao_core.ending import TurnError, ending_of, host_error, start_of, with_stderr
from dao_core.host import Outcome
from dao_core.limits import MAX_FORWARDED_CHARS
from dao_core.model import Model, Number, Vote, build_models
from dao_core.redaction import Redact
from dao_core.text import decode, plain
from dao_core.transcripts import TEXT
from dao_core.usage import Usage

CHECK = "check"
"""The format of a seat that is a check: its exit status is its vote."""


class Letter(Model):
    """A message as its sender wrote it, before it is routed."""

    to: str | None = None
    broadcast: bool = False
    reply_to: str | None = None
    body: str = ""
    fault: str | None = None


class Note(Model):
    """A finding as one seat wrote it."""

    file: str | None
    line: int | None
    severity: str
    text: str


class Form(NamedTuple):
    """What a ballot must hold, beyond a vote."""

    options: tuple[str, ...] = ()
    schema: dict[str, Any] | None = None


_VOTE_ALONE = Form()


class Answer(Model):
    """Either `vote` or `error` is set."""

    vote: Vote | None = None
    reasoning: str | None = None
    scores: dict[str, Number] = Field(default_factory=dict)
    risk_score: Number | None = None
    ranking: tuple[str, ...] = ()
    findings: tuple[Note, ...] = ()
    data: Any = None
    letters: tuple[Letter, ...] = ()
    error: TurnError | None = None
    problem: str | None = None
    """For an unreadable reply, what to tell the agent when it is asked again."""
    reader: str | None = None
    usage: Usage = Field(default_factory=Usage)


def judge(
    outcome: Outcome,
    prompt: str,
    timeout_ms: int,
    format: str = TEXT,
    redact: Redact = str,
    form: Form = _VOTE_ALONE,
) -> Answer:
    if format == CHECK:
        return _judge_check(outcome, timeout_ms)
    from dao_core.reply import READER, read_reply  # Slow to import; see `preload_reader`.

    ending = ending_of(outcome, format, timeout_ms, redact)
    if ending.error:
        return Answer(error=ending.error, usage=ending.usage, reader=READER)
    reading = read_reply(ending.text, prompt, form.options)
    ballot, problem, data = reading.ballot, redact(reading.problem or "").rstrip("."), None
    if ballot and form.schema is not None:
        from dao_core.ballot_schema import Mismatch, matching_block

        try:
            data = matching_block(ballot.json_blocks, form.schema)
        except Mismatch as mismatch:
            ballot, problem = None, " ".join(redact(plain(str(mismatch))).split())
    if not ballot:
        message = f"no ballot: {problem}"
        if start := start_of(ending.text, redact):
            message += f". The reply begins: {start}"
        error = TurnError(kind="unreadable", message=with_stderr(message, outcome, redact))
        return Answer(error=error, problem=problem, reader=READER, usage=ending.usage)
    return Answer(
        vote=ballot.vote,
        reasoning=ballot.reasoning,
        scores=dict(ballot.scores),
        risk_score=ballot.risk,
        ranking=ballot.ranking,
        findings=tuple(Note.model_validate(n, from_attributes=True) for n in ballot.findings),
        data=data,
        letters=tuple(Letter.model_validate(m, from_attributes=True) for m in reading.messages),
        reader=READER,
        usage=ending.usage,
    )


def preload_reader() -> None:
    """Import the reader while the agents think, rather than before or after."""
    judge(Outcome("", b"## Vote\nfor\n"), "", 0)
    build_models()


def _judge_check(outcome: Outcome, timeout_ms: int) -> Answer:
    if error := host_error(outcome, timeout_ms):
        return Answer(error=error)
    passed = outcome.exit_status == 0
    verdict = "The check passed." if passed else f"The check exited with {outcome.exit_status}."
    room = MAX_FORWARDED_CHARS - 100  # So that the seats are shown its very end.
    end = plain(decode(outcome.output[-room * 4 :])).strip()[-room:]
    reasoning = f"{verdict} Its output ends:\n{end}" if end else verdict
    return Answer(vote="for" if passed else "against", reasoning=reasoning)
