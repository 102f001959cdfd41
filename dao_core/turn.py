"""Says what one attempt at a seat's turn came to: a ballot, or the reason why there is none."""

from pydantic import Field

from dao_core.ending import TurnError, ending_of, host_error, start_of, with_stderr
from dao_core.host import Outcome
from dao_core.limits import MAX_FORWARDED_CHARS
from dao_core.model import Model, Number, Vote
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
    usage: Usage = Field(default_factory=Usage)


def judge(
    outcome: Outcome, prompt: str, timeout_ms: int, format: str = TEXT, redact: Redact = str
) -> Answer:
    if format == CHECK:
        return _judge_check(outcome, timeout_ms)
    from dao_core.reply import READER, read_reply  # Slow to import; see `preload_reader`.

    ending = ending_of(outcome, format, timeout_ms, redact)
    if ending.error:
        return Answer(error=ending.error, usage=ending.usage, reader=READER)
    reading = read_reply(ending.text, prompt)
    if not (ballot := reading.ballot):
        problem = (reading.problem or "").rstrip(".")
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
        letters=tuple(Letter.model_validate(m, from_attributes=True) for m in reading.messages),
        reader=READER,
        usage=ending.usage,
    )


def preload_reader() -> None:
    """Import the reader while the agents think, rather than before or after."""
    judge(Outcome("", b"## Vote\nfor\n"), "", 0)


def _judge_check(outcome: Outcome, timeout_ms: int) -> Answer:
    if error := host_error(outcome, timeout_ms):
        return Answer(error=error)
    passed = outcome.exit_status == 0
    verdict = "The check passed." if passed else f"The check exited with {outcome.exit_status}."
    room = MAX_FORWARDED_CHARS - 100  # So that the seats are shown its very end.
    end = plain(decode(outcome.output[-room * 4 :])).strip()[-room:]
    reasoning = f"{verdict} Its output ends:\n{end}" if end else verdict
    return Answer(vote="for" if passed else "against", reasoning=reasoning)
