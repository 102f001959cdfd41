"""What the events of an evaluation add up to."""

from dataclasses import dataclass, field
from typing import ClassVar

from dao_core.evaluation.events import (
    EVENTS,
    CaseBegun,
    CaseScored,
    EvaluationFinished,
    EvaluationResumed,
    EvaluationStarted,
    EvaluationStopped,
)
from dao_core.evaluation.scores import CaseScore
from dao_core.record.events import Event, EventTable
from dao_core.turns.usage import Usage, total


@dataclass
class EvaluationState:
    events: ClassVar[EventTable] = EVENTS

    id: str
    started: EvaluationStarted | None = None
    started_at: str = ""
    begun: dict[str, CaseBegun] = field(default_factory=dict)
    scored: dict[str, CaseScored] = field(default_factory=dict)
    stopped: str | None = None
    """Why it stopped short, unless it has been resumed since."""
    finished: bool = False

    @property
    def terms(self) -> EvaluationStarted:
        assert self.started, "a journal applies no event before the first"
        return self.started

    @property
    def scores(self) -> list[CaseScore]:
        """In the order in which the cases began, which is that of their file."""
        return [self.scored[case].score for case in self.begun if case in self.scored]

    @property
    def paid(self) -> Usage:
        return total(each.paid for each in self.scored.values())

    def apply(self, event: Event) -> None:
        match event.payload:
            case EvaluationStarted() as started:
                self.started, self.started_at = started, event.time
            case CaseBegun() as begun:
                self.begun[begun.case] = begun
            case CaseScored() as scored:
                self.scored[self.begun[scored.score.case].case] = scored
            case EvaluationStopped(reason=reason):
                self.stopped = reason
            case EvaluationResumed():
                self.stopped = None
            case EvaluationFinished():
                if len(self.scored) != self.terms.cases:
                    raise LookupError("a case has no score")
                self.finished = True
