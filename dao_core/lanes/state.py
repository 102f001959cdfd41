"""What a lane run's events add up to."""

from dataclasses import dataclass, field
from typing import ClassVar

from dao_core.lanes.events import (
    BASE_STEP,
    EVENTS,
    Judgement,
    LaneBased,
    LaneEnded,
    LaneReopened,
    Merged,
    MergePrepared,
    MergeStarted,
    Ranked,
    RankingStarted,
    Reviewed,
    ReviewStarted,
    Role,
    RunFinished,
    RunPaused,
    RunResumed,
    RunStarted,
    RunStopped,
    TurnEnded,
    TurnStarted,
    WaveStarted,
)
from dao_core.lanes.request import Target
from dao_core.record.events import Event, EventTable


@dataclass
class LaneTurn:
    name: str
    """Names the turn in the log, and its folder in the record."""
    start: TurnStarted
    end: TurnEnded | None = None

    @property
    def was_cut_short(self) -> bool:
        return bool(self.end and self.end.error and self.end.error.kind in ("cancelled", "lost"))


@dataclass
class Lane:
    target: Target
    base: str
    """The commit that it starts from."""
    turns: list[LaneTurn] = field(default_factory=list)
    judgements: dict[str, Judgement] = field(default_factory=dict)
    reviews: dict[str, Reviewed] = field(default_factory=dict)
    """The council's verdict on each commit that it has reviewed."""
    under_review: ReviewStarted | None = None
    """The proposal that the council is deliberating."""
    ended: LaneEnded | None = None
    retries: list[LaneReopened] = field(default_factory=list)

    @property
    def has_begun(self) -> bool:
        """Whether it has a branch with work on it, or may have."""
        return bool(self.judgements) or any(turn.start.role == "worker" for turn in self.turns)

    @property
    def green_commit(self) -> str | None:
        return self.ended.commit if self.ended and self.ended.status == "green" else None

    @property
    def last_judged(self) -> Judgement | None:
        """That of the commit with which it ended, or else the latest."""
        commit, judged = self.ended and self.ended.commit, [*self.judgements.values()][::-1]
        return next((each for each in judged if not commit or each.commit == commit), None)

    def turns_of(self, step: str, role: Role) -> list[LaneTurn]:
        return [turn for turn in self.turns if (turn.start.step, turn.start.role) == (step, role)]


@dataclass
class LaneRun:
    events: ClassVar[EventTable] = EVENTS

    run_id: str
    started: RunStarted | None = None
    lanes: dict[str, Lane] = field(default_factory=dict)
    turns: dict[str, LaneTurn] = field(default_factory=dict)
    waves: list[WaveStarted] = field(default_factory=list)
    under_ranking: RankingStarted | None = None
    ranked: Ranked | None = None
    stopped: RunStopped | None = None
    finished: RunFinished | None = None
    merges_begun: int = 0
    prepared_merge: MergePrepared | None = None
    """Its commits are made, and the record does not say that the branch has them."""
    merges: list[MergePrepared] = field(default_factory=list)
    used_s: float = 0
    """Up to the last event. Time for which no coordinator was running does not count."""
    _last_time: float | None = None

    @property
    def terms(self) -> RunStarted:
        if not self.started:
            raise LookupError("the log does not begin with the run")
        return self.started

    def branch(self, lane: str) -> str:
        return f"dao/{self.run_id}/{lane}"

    def green_commits(self) -> dict[str, str]:
        return {name: lane.green_commit for name, lane in self.lanes.items() if lane.green_commit}

    def base_check_of(self, lane: Lane) -> LaneTurn | None:
        """The check's run on the commit that the lane starts from. Like lanes share one."""
        if not ((check := lane.target.kill_check) and check.is_projects_own):
            return None
        for other in self.lanes.values():
            if other.turns and (other.base, other.target.kill_check) == (lane.base, check):
                for turn in other.turns_of(BASE_STEP, "check"):
                    if turn.end and not turn.was_cut_short:
                        return turn
        return None

    def apply(self, event: Event) -> None:
        time = event.timestamp
        is_going = not (self.stopped or self.finished)
        if self._last_time and is_going and not isinstance(event.payload, RunResumed):
            self.used_s += max(0, time - self._last_time)
        self._last_time = time
        match event.payload:
            case RunStarted() as started:
                self.started = started
                self.lanes = {
                    target.id: Lane(target, started.base) for target in started.request.targets
                }
            case RunResumed():
                self.stopped = None
                for lane in self.lanes.values():
                    if lane.ended and lane.ended.status == "cancelled":
                        lane.ended = None
            case RunPaused() as paused:
                self.used_s = max(0, self.used_s - paused.seconds)
            case RunStopped() as stopped:
                self.stopped = stopped
            case RunFinished() as finished:
                self.finished = finished
            case WaveStarted() as wave:
                self.waves.append(wave)
            case LaneReopened() as reopened:
                self._reopen(reopened)
            case MergeStarted() | MergePrepared() | Merged() as step:
                self._apply_to_merge(step)
            case _:
                self._apply_to_lane(event)

    def _apply_to_merge(self, step: MergeStarted | MergePrepared | Merged) -> None:
        match step:
            case MergeStarted():
                self.merges_begun += 1
            case MergePrepared():
                self.prepared_merge = step
            case Merged():
                self._finish_merge(step)

    def _finish_merge(self, merged: Merged) -> None:
        made = self.prepared_merge
        if not made or (made.branch, made.tip) != (merged.branch, merged.commit):
            raise LookupError("no such merge was prepared")
        if not self.lanes.keys() >= made.lanes.keys():
            raise LookupError("the run has no such lane")
        self.merges.append(made)
        self.prepared_merge = None

    def _reopen(self, reopened: LaneReopened) -> None:
        """Lanes that were skipped for want of this one get their turn, and time begins anew."""
        self.finished, self.stopped, self.used_s = None, None, 0
        self.ranked = None
        retried = self.lanes[reopened.lane]
        retried.ended = None
        retried.retries.append(reopened)
        for lane in self.lanes.values():
            waited = reopened.lane in self.terms.request.dependencies_of(lane.target)
            if waited and not lane.has_begun:
                lane.ended = None

    def _apply_to_lane(self, event: Event) -> None:
        name = event.turn or ""
        match event.payload:
            case TurnStarted() as start:
                self.turns[name] = LaneTurn(name, start)
                self.lanes[start.lane].turns.append(self.turns[name])
            case TurnEnded() as end:
                self.turns[name].end = end
            case LaneBased() as based:
                self.lanes[based.lane].base = based.commit
            case Judgement() as judgement:
                self.lanes[judgement.lane].judgements[judgement.step] = judgement
                self.lanes[judgement.lane].under_review = None
            case ReviewStarted() as asked:
                self.lanes[asked.lane].under_review = asked
            case Reviewed() as review:
                self.lanes[review.lane].reviews[review.commit] = review
                self.lanes[review.lane].under_review = None
            case LaneEnded() as ended:
                self.lanes[ended.lane].ended = ended
            case RankingStarted() as asked:
                self.under_ranking = asked
            case Ranked() as ranked:
                self.under_ranking, self.ranked = None, ranked


def retry_problems(run: LaneRun, lane: Lane) -> list[str]:
    name, below = lane.target.id, run.terms.request.dependencies_of
    if not lane.ended:  # Its worker may still be running.
        return [
            f"Lane {name} has not ended. Let it, with `dao lanes recover {run.run_id}`, or end it "
            f"with `dao lanes cancel {run.run_id}`."
        ]
    problems = [
        f"Lane {other.target.id} was built on the work of {name}. Retry that one."
        for other in run.lanes.values()
        if name in below(other.target) and other.has_begun
    ]
    for other in (run.lanes[each] for each in lane.target.depends_on):
        if other.ended and other.ended.status not in ("green", "cancelled"):
            problems.append(
                f"Lane {name} depends on {other.target.id}, which is not green. Retry that one."
            )
    return problems
