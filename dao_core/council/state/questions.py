"""Questions that people put to a seat after a verdict. They belong to no run, and count in none."""

from dataclasses import dataclass

from dao_core.limits import MAX_ANSWER_CHARS
from dao_core.model import FORMAT, Model
from dao_core.record.events import Event, Payload
from dao_core.text import encodable, shorten
from dao_core.turns.outcome import Ending, TurnError
from dao_core.turns.usage import Usage

ANSWERS = "question-*/output.md"


class QuestionAsked(Payload):
    event_type = "question.asked"
    narration = "{agent_id} was asked: {question}"

    agent_id: str
    question: str
    agent: str | None
    model: str | None
    format: str
    timeout_ms: int
    files: dict[str, str]


class Reply(Model):
    """Either `answer` or `error` is set."""

    answer: str | None = None
    error: TurnError | None = None
    usage: Usage = Usage()


class QuestionEnded(Reply, Payload):
    event_type = "question.ended"

    agent_id: str
    exit_status: int | None
    sandboxed: bool
    caution: str | None
    duration_ms: int
    files: dict[str, str]

    def narrate(self, event: Event) -> str:
        if self.error:
            return f"{self.agent_id} gave no answer ({self.error.kind}): {self.error.message}"
        return f"{self.agent_id} answered in {self.duration_ms / 1000:.1f} s: {self.answer}"


@dataclass
class Exchange:
    """A question in the log, and its end once that is there too."""

    folder: str
    run: int
    """The run whose verdict stood when it was asked."""
    start: QuestionAsked
    end: QuestionEnded | None = None


class Question(Reply):
    """A question and what came of it. While the seat is at work, it has no answer and no error."""

    format: int = FORMAT
    proposal_id: int
    run: int
    agent_id: str
    question: str
    agent: str | None
    model: str | None
    sandboxed: bool = False
    caution: str | None = None
    duration_ms: int | None = None
    output: str
    """The raw reply, relative to the folder that holds `.dao/`."""

    @property
    def cost(self) -> str:
        """The time, and whatever the seat's CLI reported."""
        usage = self.usage
        parts = [
            self.duration_ms is not None and f"{self.duration_ms / 1000:.1f} s",
            usage.input_tokens and f"{usage.input_tokens:,} tokens in",
            usage.output_tokens and f"{usage.output_tokens:,} tokens out",
            usage.cost_text or "cost not reported",
        ]
        return ", ".join(part for part in parts if part)


def question_of(exchange: Exchange, proposal_id: int, record: str) -> Question:
    """`record` is the proposal's folder."""
    said = dict(exchange.start) | dict(exchange.end or ())
    return Question(
        **{name: said[name] for name in said.keys() & Question.model_fields.keys() - {"format"}},
        proposal_id=proposal_id,
        run=exchange.run,
        output=f"{record}/{exchange.folder}/output.md",
    )


def reply_of(ending: Ending) -> Reply:
    """The words are kept as they are. No reader looks in them for a vote or a finding."""
    if ending.error or not (text := ending.text.strip()):
        error = ending.error or TurnError(kind="unreadable", message="the reply is empty")
        return Reply(error=error, usage=ending.usage)
    return Reply(answer=shorten(encodable(text), MAX_ANSWER_CHARS), usage=ending.usage)
