"""A proposal's events, and the state that they add up to."""

from dataclasses import dataclass, field

from dao_core.events import Event
from dao_core.lifecycle import Status
from dao_core.model import Model, Verdict
from dao_core.proposal import Proposal
from dao_core.record.run import Run, RunStarted, TurnEnded
from dao_core.tally import PersonVote


class VoteCast(PersonVote):
    verdict: Verdict | None = None
    """What the tally came to with this vote, if a run had ended."""


class Gate(Model):
    id: str
    passed: bool
    reason: str
    exit_status: int | None = None
    """Of one of the user's own gates."""


class GatesChecked(Model):
    passed: bool
    gates: tuple[Gate, ...]
    files: dict[str, str]


class Shipped(Model):
    failed: bool
    note: str


class LanesStarted(Model):
    run_id: str


class Imported(Model):
    """What another tool had recorded. No reply stands behind it, so it cannot be recomputed."""

    source: str
    status: Status
    votes: tuple[PersonVote, ...]


@dataclass
class History:
    proposal_id: int
    created: Proposal | None = None
    """The latest revision."""
    status: Status = "open"
    """As the log has it: a coordinator that was killed leaves `deliberating`."""
    runs: dict[int, Run] = field(default_factory=dict)
    people: dict[str, PersonVote] = field(default_factory=dict)
    gates: GatesChecked | None = None
    shipped: Shipped | None = None
    imported: Imported | None = None
    """Until a run or an amendment supersedes it."""
    origin: str | None = None
    """The tool that it was imported from."""
    lane_runs: list[str] = field(default_factory=list)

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
        if event.type == "proposal.created":
            known = {"createdAt": event.time, **event.data, "id": self.proposal_id}
            self.created = Proposal.model_validate(known)
        elif not self.created:
            raise LookupError("the log does not begin with the proposal")
        elif event.type == "run.started" and event.run:
            sitting = RunStarted.model_validate(event.data)
            objections = self.objections()
            self.runs[event.run] = Run(event.run, sitting, self.created, self.people, objections)
            self.status, self.gates, self.imported = "deliberating", None, None
        elif run := self.runs.get(event.run or 0):
            run.apply(event)
            if event.type in _RUN_STATES and run is self.current_run:
                waiting: Status = "open" if run.stopped else "deliberating"
                self.status = _status_of(run.finished.verdict) if run.finished else waiting
        else:
            self._apply_step(event)

    def _apply_step(self, event: Event) -> None:
        match event.type:
            case "proposal.amended":
                kept = self.proposal.to_dict() | {"revision": self.proposal.revision + 1}
                self.created = Proposal.model_validate(kept | event.data)
                self.status, self.people = "open", {}
                self.gates = self.shipped = self.imported = None
            case "vote.cast":
                vote = VoteCast.model_validate(event.data)
                self.people[vote.by.casefold()] = PersonVote.model_validate(event.data)
                self.status = _status_of(vote.verdict) if vote.verdict else self.status
            case "gates.checked":
                self.gates = GatesChecked.model_validate(event.data)
                self.status = "controlled" if self.gates.passed else self.status
            case "proposal.shipped":
                self.shipped = Shipped.model_validate(event.data)
                self.status = "failed" if self.shipped.failed else "executed"
            case "lanes.started":
                self.lane_runs.append(LanesStarted.model_validate(event.data).run_id)
            case "proposal.imported":
                self.imported = Imported.model_validate(event.data)
                self.status, self.origin = self.imported.status, self.imported.source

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


_RUN_STATES = ("run.resumed", "run.stopped", "run.finished")


def _status_of(verdict: Verdict) -> Status:
    return "open" if verdict == "undecided" else verdict
