"""What a proposal's events add up to."""

from dataclasses import dataclass, field
from typing import ClassVar

from dao_core.council.rules.counting import count_round
from dao_core.council.rules.lifecycle import DISMISSIBLE, Status
from dao_core.council.rules.names import name_of, number_of
from dao_core.council.rules.proposal import Proposal
from dao_core.council.rules.tally import PersonVote
from dao_core.council.state.events import (
    EVENTS,
    FindingDismissed,
    GatesChecked,
    Imported,
    LanesStarted,
    ProposalAmended,
    ProposalCreated,
    RunFinished,
    RunResumed,
    RunStarted,
    RunStopped,
    Shipped,
    TurnEnded,
    VoteCast,
)
from dao_core.council.state.plans import Drafting, PlanAsked, PlanEnded
from dao_core.council.state.questions import Exchange, QuestionAsked, QuestionEnded
from dao_core.council.state.run import Run
from dao_core.model import Verdict
from dao_core.record.events import Event, EventTable


@dataclass
class History:
    events: ClassVar[EventTable] = EVENTS

    folder: str
    created: Proposal | None = None
    """The proposal in its latest revision."""
    status: Status = "open"
    """As the log has it: a coordinator that was killed leaves `deliberating`."""
    runs: dict[int, Run] = field(default_factory=dict)
    people: dict[str, PersonVote] = field(default_factory=dict)
    gates: GatesChecked | None = None
    shipped: Shipped | None = None
    imported: Imported | None = None
    """What another tool had decided, until a run or an amendment supersedes it."""
    origin: str | None = None
    """The tool that it was imported from."""
    lane_runs: list[str] = field(default_factory=list)
    questions: dict[str, Exchange] = field(default_factory=dict)
    """By their folders."""
    plans: dict[str, Drafting] = field(default_factory=dict)
    has_uid: bool = False
    """A proposal of the first release has none, and its folder is never renamed."""

    @property
    def proposal_id(self) -> int:
        return number_of(self.folder)

    @property
    def proposal(self) -> Proposal:
        assert self.created, "open_proposal has checked it"
        return self.created

    @property
    def last_run(self) -> Run | None:
        return next(reversed(self.runs.values()), None)

    @property
    def current_run(self) -> Run | None:
        """The last run, unless the proposal has been amended since."""
        run = self.last_run
        return run if run and run.proposal is self.created else None

    def apply(self, event: Event) -> None:
        payload = event.payload
        if isinstance(payload, ProposalCreated):
            known = dict(payload) | {"created_at": payload.created_at or event.time}
            name = name_of(self.folder, payload.uid, event.time, payload.title)
            self.created = Proposal(**known, id=self.proposal_id, name=name)
            self.has_uid = bool(payload.uid)
        elif isinstance(payload, RunStarted) and event.run:
            objections = self.objections()
            self.runs[event.run] = Run(event.run, payload, self.proposal, self.people, objections)
            self.status, self.gates, self.imported = "deliberating", None, None
        elif run := self.runs.get(event.run or 0):
            run.apply(event)
            changes_status = isinstance(payload, RunResumed | RunStopped | RunFinished)
            if changes_status and run is self.current_run:
                waiting: Status = "open" if run.stopped else "deliberating"
                self.status = _status_of(run.finished.verdict) if run.finished else waiting
            elif isinstance(payload, FindingDismissed) and run is self.current_run:
                verdict = payload.verdict if self.status in DISMISSIBLE else None
                self.status = _status_of(verdict) if verdict else self.status
        else:
            self._apply_step(event)

    def _apply_step(self, event: Event) -> None:
        match event.payload:
            case ProposalAmended() as amended:
                revised = dict(amended) | {"revision": self.proposal.revision + 1}
                self.created = self.proposal.model_copy(update=revised)
                self.status, self.people = "open", {}
                self.gates = self.shipped = self.imported = None
            case VoteCast() as vote:
                self.people[vote.by.casefold()] = PersonVote(**dict(vote))
                self.status = _status_of(vote.verdict) if vote.verdict else self.status
            case GatesChecked() as gates:
                self.gates = gates
                self.status = "controlled" if gates.passed else self.status
            case Shipped() as shipped:
                self.shipped = shipped
                self.status = "failed" if shipped.failed else "executed"
            case LanesStarted() as lanes:
                self.lane_runs.append(lanes.run_id)
            case QuestionAsked() as asked:
                folder = event.turn or ""
                self.questions[folder] = Exchange(folder, max(self.runs, default=0), asked)
            case QuestionEnded() as ended:
                self.questions[event.turn or ""].end = ended
            case PlanAsked() as start:
                self.plans[event.turn or ""] = Drafting(event.turn or "", start)
            case PlanEnded() as drafted:
                self.plans[event.turn or ""].end = drafted
            case Imported() as imported:
                self.imported = imported
                self.status, self.origin = imported.status, imported.source

    def verdict_with(self, vote: PersonVote) -> Verdict | None:
        """What the tally comes to once this vote is counted. None unless a run has ended."""
        if not ((run := self.current_run) and run.finished):
            return None
        everyone = self.people | {vote.by.casefold(): vote}
        return count_round(run.terms, run.rounds[-1].answers(), everyone.values()).verdict

    def objections(self) -> dict[str, TurnEnded]:
        earlier = (run for run in self.runs.values() if run.proposal is not self.created)
        latest = {
            seat: answer
            for run in earlier
            for round in run.rounds
            for seat, answer in round.answers().items()
            if answer.vote
        }
        return {seat: answer for seat, answer in latest.items() if answer.vote != "for"}


def _status_of(verdict: Verdict) -> Status:
    return "open" if verdict == "undecided" else verdict
