"""What an evaluation's log holds. Each case's review has a log of its own, in a folder below."""

from dao_core.evaluation.scores import CaseScore
from dao_core.model import Model
from dao_core.record.events import Cancelled, Event, EventTable, Payload
from dao_core.text import counted
from dao_core.turns.usage import Usage

KIND = "eval"
CASES = "cases.jsonl"
"""The evaluation's own copy of its cases."""


class SeatTerms(Model):
    agent_id: str
    agent: str | None
    model: str | None
    votes: bool
    """A seat whose weight is 0 only advises, and can confirm nothing."""
    checklist: bool


class EvaluationStarted(Payload):
    event_type = "eval.started"

    source: str
    """The file that the cases came from, relative to the folder that holds `.dao/`."""
    options: tuple[str, ...] = ()
    """Those of `dao eval run` that chose the council, and that it takes to go on."""
    cases: int
    seats: tuple[SeatTerms, ...]
    fail_on: str
    prove: bool
    rounds: int
    salt: str
    """Evaluations with the same salt send a seat the same prompt, so they can share its reply."""
    council_key: str
    """A digest of the seats, their commands and the rules."""
    cases_key: str
    """A digest of the cases, as the seats are shown them and as they are scored."""
    version: str
    files: dict[str, str]

    def narrate(self, event: Event) -> str:
        return f"evaluating {counted(len(self.seats), 'seat')} on {counted(self.cases, 'case')}"


class CaseBegun(Payload):
    event_type = "case.begun"

    case: str
    review: str
    """The name of the proposal that holds its review."""
    change_key: str
    """The same wherever the seats are shown the same change."""
    copied_from: str | None = None
    """The evaluation that had paid for this very review."""

    def narrate(self, event: Event) -> str:
        taken = f", with its review from {self.copied_from}" if self.copied_from else ""
        return f"case {self.case} begun{taken}"


class CaseScored(Payload):
    event_type = "case.scored"

    score: CaseScore
    head: str
    """The hash of the last line of its review's log."""
    has_failed_turn: bool
    paid: Usage
    """What this evaluation paid for it: the turns that it took over from others are left out."""

    def narrate(self, event: Event) -> str:
        return f"case {self.score.case}: {outcome_of(self.score)}"


class EvaluationStopped(Payload):
    event_type = "eval.stopped"
    narration = "stopped: {reason}"

    reason: str


class EvaluationResumed(Payload):
    event_type = "eval.resumed"
    narration = "resumed"


class EvaluationFinished(Payload):
    event_type = "eval.finished"
    narration = "every case is scored"


def outcome_of(score: CaseScore) -> str:
    council = score.council
    if council.false_alarm:
        return "false alarm"
    if council.caught:
        share = f" {len(council.caught)} of {score.defects}" if score.defects > 1 else ""
        return f"caught{share}"
    if not council.answered:
        return "too few seats answered"
    return "missed" if score.defects else "clean, and no alarm"


EVENTS = EventTable(
    EvaluationStarted,
    CaseBegun,
    CaseScored,
    EvaluationStopped,
    EvaluationResumed,
    EvaluationFinished,
    Cancelled,
)
