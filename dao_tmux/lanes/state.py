"""A lane run's events, and the state that they add up to."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from dao_core.ending import TurnError
from dao_core.events import Event
from dao_core.model import Model, Verdict
from dao_core.record.journal import Journal
from dao_core.usage import Usage
from dao_tmux.lanes.request import Request, Target

KIND = "lanes"
Ending = Literal["green", "red", "skipped", "cancelled"]
Role = Literal["worker", "check"]


class RunStarted(Model):
    request: Request
    base: str
    runtime: str
    model: str | None
    team: bool
    cap: int
    review: bool
    proposal_id: int | None
    counsel: str
    """The council's reasons and objections, for the workers."""
    version: str


class RunResumed(Model):
    pass


class RunStopped(Model):
    reason: str


class WaveStarted(Model):
    width: int
    lanes: tuple[str, ...]


class TurnStarted(Model):
    lane: str
    step: str
    """`attempt-1`, `sweep`, `rework` or `integration`."""
    role: Role
    format: str
    timeout_ms: int
    files: dict[str, str]


class TurnEnded(Model):
    exit_status: int | None
    error: TurnError | None
    usage: Usage
    duration_ms: int
    files: dict[str, str]


class Judgement(Model):
    lane: str
    step: str
    commit: str | None
    green: bool
    reason: str
    changed: tuple[str, ...] = ()
    outside: tuple[str, ...] = ()
    """Changed, and not in scope."""
    escaping: tuple[str, ...] = ()
    """Changed links that lead out of the repository."""
    dirtied: tuple[str, ...] = ()
    """What the check itself changed."""
    check: str | None = None
    """The turn that ran it."""


class ReviewStarted(Model):
    lane: str
    proposal_id: int


class Reviewed(Model):
    lane: str
    commit: str
    proposal_id: int | None
    verdict: Verdict
    objections: str


class LaneEnded(Model):
    lane: str
    status: Ending
    reason: str
    commit: str | None = None


class Integration(Model):
    lanes: tuple[str, ...]
    merges_cleanly: bool
    checks_pass: bool | None
    """None where they were not run."""
    reason: str


class RunFinished(Model):
    integration: Integration | None


@dataclass
class Turn:
    name: str
    """Its folder in the record."""
    start: TurnStarted
    end: TurnEnded | None = None


@dataclass
class Lane:
    target: Target
    turns: list[Turn] = field(default_factory=list)
    judgements: dict[str, Judgement] = field(default_factory=dict)
    reviews: dict[str, Reviewed] = field(default_factory=dict)
    """By commit."""
    under_review: int | None = None
    """The proposal that the council is hearing."""
    ended: LaneEnded | None = None

    def turns_of(self, step: str, role: Role) -> list[Turn]:
        return [turn for turn in self.turns if (turn.start.step, turn.start.role) == (step, role)]


@dataclass
class LaneRun:
    run_id: str
    started: RunStarted | None = None
    lanes: dict[str, Lane] = field(default_factory=dict)
    turns: dict[str, Turn] = field(default_factory=dict)
    waves: list[WaveStarted] = field(default_factory=list)
    stopped: RunStopped | None = None
    finished: RunFinished | None = None
    used_s: float = 0
    """Up to the last event. Time for which no coordinator was running does not count."""
    _last_time: datetime | None = None

    @property
    def terms(self) -> RunStarted:
        if not self.started:
            raise LookupError("the log does not begin with the run")
        return self.started

    def branch(self, lane: str) -> str:
        return f"dao/{self.run_id}/{lane}"

    def apply(self, event: Event) -> None:
        time = datetime.fromisoformat(event.time.replace("Z", "+00:00"))
        if self._last_time and not self.stopped and event.type != "run.resumed":
            self.used_s += max(0, (time - self._last_time).total_seconds())
        self._last_time = time
        if event.type.startswith("run."):
            self._apply_to_run(event)
        else:
            self._apply_to_lane(event)

    def _apply_to_run(self, event: Event) -> None:
        match event.type:
            case "run.started":
                self.started = RunStarted.model_validate(event.data)
                self.lanes = {target.id: Lane(target) for target in self.started.request.targets}
            case "run.resumed":
                self.stopped = None
                for lane in self.lanes.values():
                    if lane.ended and lane.ended.status == "cancelled":
                        lane.ended = None
            case "run.stopped":
                self.stopped = RunStopped.model_validate(event.data)
            case "run.finished":
                self.finished = RunFinished.model_validate(event.data)

    def _apply_to_lane(self, event: Event) -> None:
        name = event.turn or ""
        match event.type:
            case "wave.started":
                self.waves.append(WaveStarted.model_validate(event.data))
            case "turn.started":
                self.turns[name] = Turn(name, TurnStarted.model_validate(event.data))
                self.lanes[event.data["lane"]].turns.append(self.turns[name])
            case "turn.ended":
                self.turns[name].end = TurnEnded.model_validate(event.data)
            case "lane.judged":
                judgement = Judgement.model_validate(event.data)
                self.lanes[judgement.lane].judgements[judgement.step] = judgement
            case "review.started":
                self.lanes[event.data["lane"]].under_review = event.data["proposalId"]
            case "lane.reviewed":
                review = Reviewed.model_validate(event.data)
                self.lanes[review.lane].reviews[review.commit] = review
                self.lanes[review.lane].under_review = None
            case "lane.ended":
                self.lanes[event.data["lane"]].ended = LaneEnded.model_validate(event.data)


LanesJournal = Journal[LaneRun]
