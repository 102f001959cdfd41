"""Where a run and its lanes stand: what `--json` prints."""

from typing import Literal

from pydantic import Field

from dao_core.lanes.events import Ending, Integration, Judgement, MergePrepared, Ranked, WaveStarted
from dao_core.lanes.fix_rules import FindingOutcome, outcomes_of
from dao_core.lanes.journals import LanesJournal
from dao_core.lanes.request import is_reserved
from dao_core.lanes.state import Lane
from dao_core.lanes.turns import failed_output, has_failed
from dao_core.model import Model
from dao_core.turns.usage import Usage, total

RunStatus = Literal["running", "finished", "cancelled", "interrupted"]


class LaneProgress(Model):
    id: str
    status: Ending | Literal["waiting", "running", "interrupted"]
    branch: str | None
    """The branch is None until the lane has begun."""
    attempts: int
    """How many attempts were begun. The sweep and the rework are not counted."""
    reason: str
    commit: str | None
    changed: tuple[str, ...]
    review_names: tuple[str | None, ...] = Field(default=(), exclude=True)
    reviews: tuple[int, ...]
    """The proposals in which the council reviewed it."""
    usage: Usage
    """What its workers cost. Reviews are not counted."""
    agent: str
    base: str
    """The commit that it starts from, which holds the work of the lanes that it depends on."""
    check: str | None
    failed_on_base: bool | None
    """Whether the project's own check failed before any work. None if it was not run there."""
    check_output: str
    """The errors and the end of what its check printed, if that failed."""
    needs_allow: tuple[str, ...] = Field(default=(), exclude=True)
    """It is red for changing these, which define its check or are tests of the base."""


class RunProgress(Model):
    run_id: str
    status: RunStatus
    """`interrupted`: its coordinator went down, and `recover` goes on."""
    green: bool
    """Whether it has finished, with every lane green or, for a contest, with a winner."""
    objective: str
    base: str
    runtime: str
    model: str | None
    proposal_id: int | None
    lanes: tuple[LaneProgress, ...]
    waves: tuple[WaveStarted, ...]
    integration: Integration | None
    contest: bool
    ranking: Ranked | None
    usage: Usage
    seconds: float
    review_id: int | None = None
    """The review whose findings it mends."""
    findings: tuple[FindingOutcome, ...] = ()
    merges: tuple[MergePrepared, ...] = ()
    """What `dao lanes merge` has brought into a branch, oldest first."""

    @property
    def fails_together(self) -> bool:
        """Whether branches that are green apart conflict, or fail a check once merged."""
        together = self.integration
        return bool(together and (together.checks_pass is False or not together.merges_cleanly))

    @property
    def can_be_merged(self) -> bool:
        """Whether work has passed together that no merge has taken."""
        if not (self.integration and self.integration.checks_pass):
            return False
        merged = {pair for merge in self.merges for pair in merge.lanes.items()}
        passed = (lane for lane in self.lanes if lane.id in self.integration.lanes)
        return any((lane.id, lane.commit) not in merged for lane in passed)


def progress_of(journal: LanesJournal) -> RunProgress:
    # The lock is looked at first: a run that ends in between is then read with its ending.
    status: RunStatus = "running" if journal.is_claimed() else "interrupted"
    journal.refresh()
    run, terms = journal.state, journal.state.terms
    if run.finished or run.stopped:
        status = "finished" if run.finished else "cancelled"
    lanes = tuple(_lane_progress(journal, lane, status) for lane in run.lanes.values())
    is_green = all(lane.status == "green" for lane in lanes)
    if terms.request.contest:
        is_green = bool(run.ranked and run.ranked.winner)
    return RunProgress(
        run_id=run.run_id,
        status=status,
        green=status == "finished" and is_green,
        objective=terms.request.objective,
        base=terms.base,
        runtime=terms.runtime,
        model=terms.model,
        proposal_id=terms.proposal_id,
        lanes=lanes,
        waves=tuple(run.waves),
        integration=run.finished.integration if run.finished else None,
        contest=terms.request.contest,
        ranking=run.ranked,
        usage=total(lane.usage for lane in lanes),
        seconds=round(run.used_s, 1),
        review_id=terms.fix.review_id if terms.fix else None,
        findings=outcomes_of(run),
        merges=tuple(run.merges),
    )


def _lane_progress(journal: LanesJournal, lane: Lane, run_status: RunStatus) -> LaneProgress:
    run, commit = journal.state, lane.ended.commit if lane.ended else None
    judged, check = lane.last_judged if commit else None, lane.target.kill_check
    on_base = run.base_check_of(lane)
    steps = {turn.start.step for turn in lane.turns}
    waiting = LaneProgress(
        id=lane.target.id,
        status="waiting",
        branch=run.branch(lane.target.id) if lane.has_begun else None,
        attempts=sum("attempt-" in step for step in steps),
        reason="it has not begun",
        commit=commit,
        changed=judged.changed if judged else (),
        reviews=tuple(r.proposal_id for r in lane.reviews.values() if r.proposal_id),
        review_names=tuple(r.proposal_name for r in lane.reviews.values() if r.proposal_id),
        usage=total(turn.end.usage for turn in lane.turns if turn.end),
        agent=lane.target.agent or run.terms.runtime,
        base=lane.base,
        check=check.text if check else None,
        failed_on_base=on_base.end.exit_status != 0 if on_base and on_base.end else None,
        check_output=failed_output(journal, judged) if judged else "",
        needs_allow=_needs_allow(journal, judged) if judged and not judged.green else (),
    )
    if lane.ended:
        return waiting.model_copy(update={"status": lane.ended.status, "reason": lane.ended.reason})
    if not lane.turns:
        return waiting
    last = lane.turns[-1].start
    return waiting.model_copy(update={"status": run_status, "reason": f"{last.step}: {last.role}"})


def _needs_allow(journal: LanesJournal, judged: Judgement) -> tuple[str, ...]:
    rerun = journal.state.turns.get(judged.base_tests or "")
    tests = judged.tests if rerun and has_failed(journal, rerun) else ()
    return (*(path for path in judged.outside if not is_reserved(path)), *judged.guarded, *tests)
