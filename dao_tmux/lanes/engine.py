"""Drives a run: waves of lanes, and then a trial of the green ones together."""

import asyncio
import threading
import time

from dao_core.council.rules.names import ProposalRef
from dao_core.council.state.events import LanesStarted
from dao_core.council.state.folders import stored_target
from dao_core.council.state.journals import open_proposal
from dao_core.lanes.contest import integration_of
from dao_core.lanes.events import (
    Ending,
    Integration,
    LaneBased,
    LaneEnded,
    RunFinished,
    RunStopped,
    WaveStarted,
)
from dao_core.lanes.journals import LanesJournal
from dao_core.lanes.runtime import Runtime
from dao_core.lanes.turns import end_turns
from dao_core.lanes.waves import FIRST_WIDTH, next_width
from dao_core.settings.schema import Config
from dao_core.turns.pool import Pool
from dao_tmux.hosts.cluster.connection import SchedulerLost
from dao_tmux.lanes.context import LaneContext
from dao_tmux.lanes.event_loop import run_with_pool
from dao_tmux.lanes.hosting import LaneHost
from dao_tmux.lanes.joining import joined
from dao_tmux.lanes.judging import faults_together
from dao_tmux.lanes.lane import LaneWork
from dao_tmux.lanes.locations import worktrees_of
from dao_tmux.lanes.ranking import rank
from dao_tmux.lanes.remote import bring_in_the_rest
from dao_tmux.system.git import GitFailed

_OVERDUE_S = 3
"""Turns are timed to end by the deadline. This long after it, whatever is left is stopped."""


def drive(
    journal: LanesJournal, config: Config, runtime: Runtime, host: LaneHost, stop: threading.Event
) -> None:
    """Takes the run as far as it goes. The caller holds the journal's claim."""
    try:
        _drive(journal, config, runtime, host, stop)
    except SchedulerLost as lost:  # The command that began the run would begin another.
        raise SchedulerLost(lost.text, f"`dao lanes recover {journal.state.run_id}`") from lost


def _drive(
    journal: LanesJournal, config: Config, runtime: Runtime, host: LaneHost, stop: threading.Event
) -> None:
    run = journal.state
    name: ProposalRef | None = run.terms.fix.review_name if run.terms.fix else None
    if run.terms.proposal_id is not None:
        name = stored_target(journal.workspace, run.terms.proposal_id, run.terms.proposal_name)
    if name is not None:
        proposal = open_proposal(journal.workspace, name)
        if run.run_id not in proposal.state.lane_runs:
            proposal.emit_sealed(LanesStarted(run_id=run.run_id))
    worktrees = worktrees_of(journal)
    deadline = time.monotonic() + run.terms.request.deadline_seconds - run.used_s
    has_council = run.terms.review or run.terms.request.contest or bool(run.terms.fix)
    pool = Pool(host, run.terms.cap + config.deliberation.max_concurrent * has_council)
    context = LaneContext(journal, config, runtime, host, pool, worktrees, deadline)

    def halt() -> bool:
        context.record_pause()
        return stop.is_set() or context.seconds_left() < -_OVERDUE_S

    # A check's checkout may be gone, and it costs nothing to run it again.
    end_turns(journal, host, worktrees.folder, runtime, workers=False)
    try:
        with context.pauses.watched():
            run_with_pool(_whole_run(context), pool, journal, halt)
    finally:
        end_turns(journal, host, worktrees.folder, runtime, workers=True)
        if context.is_remote:
            bring_in_the_rest(journal, worktrees, host)
        worktrees.remove_checkouts()
    if run.finished:
        return
    if stop.is_set():
        cancel(journal)
    else:
        _end_the_rest(journal, "red", "skipped", "the deadline passed")
        journal.emit_sealed(RunFinished(integration=None))


def cancel(journal: LanesJournal) -> None:
    _end_the_rest(journal, "cancelled", "cancelled", "the run was cancelled")
    journal.emit_sealed(RunStopped(reason="cancelled"))


def _end_the_rest(journal: LanesJournal, begun: Ending, waiting: Ending, reason: str) -> None:
    for name, lane in journal.state.lanes.items():
        if not lane.ended:
            status = begun if lane.has_begun else waiting
            journal.emit(LaneEnded(lane=name, status=status, reason=reason))


async def _whole_run(context: LaneContext) -> None:
    run = context.journal.state
    width = run.terms.cap if run.terms.request.contest else min(FIRST_WIDTH, run.terms.cap)
    while True:
        if run.waves:
            wave = run.waves[-1]
            lanes = [run.lanes[name] for name in wave.lanes]
            work = [LaneWork(context, lane).run() for lane in lanes if not lane.ended]
            await asyncio.gather(*work)
            ends = [lane.ended.status for lane in lanes if lane.ended]
            ran = len(ends) - ends.count("skipped")
            width = next_width(wave.width, ends.count("green"), ran, run.terms.cap)
        if not (waiting := _ready_lanes(context)):
            break
        context.journal.emit(WaveStarted(width=width, lanes=tuple(waiting[:width])))
    integration = await _integrate(context)
    context.worktrees.remove_checkouts()  # Nothing comes back for them once the run has finished.
    context.record_pause()
    context.journal.emit_sealed(RunFinished(integration=integration))


def _ready_lanes(context: LaneContext) -> list[str]:
    """Those whose dependencies are green. One that depends on a lane which is not, is skipped."""
    run, emit, ready = context.journal.state, context.journal.emit, []
    below = run.terms.request.dependencies_of
    by_depth = sorted(run.lanes.values(), key=lambda lane: len(below(lane.target)))
    for lane in (lane for lane in by_depth if not lane.ended):
        name, ends = lane.target.id, [run.lanes[each].ended for each in lane.target.depends_on]
        if failed := next((end for end in ends if end and end.status != "green"), None):
            reason = f"it depends on {failed.lane}, which is {failed.status}"
            emit(LaneEnded(lane=name, status="skipped", reason=reason))
        elif all(ends):
            try:
                if not lane.has_begun and (commits := [e.commit for e in ends if e and e.commit]):
                    emit(LaneBased(lane=name, commit=joined(context.worktrees, commits)))
                ready.append(name)
            except GitFailed as error:
                reason = f"the lanes that it depends on do not merge: {error}"
                emit(LaneEnded(lane=name, status="skipped", reason=reason))
    return ready


async def _integrate(context: LaneContext) -> Integration | None:
    run, worktrees = context.journal.state, context.worktrees
    if run.terms.request.contest:
        return integration_of(await rank(context))
    if not (green := run.green_commits()):
        return None

    def outcome(merged: str | None, passes: bool | None, reason: str) -> Integration:
        lanes, merges = tuple(green), bool(merged)
        return Integration(
            lanes=lanes, merges_cleanly=merges, checks_pass=passes, reason=reason, commit=merged
        )

    if len(green) == 1:
        [commit] = green.values()
        return outcome(commit, True, "there is one green branch, and it passed its check")
    try:
        merged = joined(worktrees, list(green.values()))
    except GitFailed as error:
        return outcome(None, None, f"the green branches do not merge: {error}")
    lanes = [run.lanes[name] for name in green]
    faults = await faults_together(context, lanes, "integration", merged)
    if faults is None:
        return outcome(merged, None, "they merge cleanly; the deadline left no time for checks")
    if faults:
        return outcome(
            merged, False, f"they merge cleanly, but fail together ({'; '.join(faults)})"
        )
    return outcome(merged, True, "the green branches merge cleanly, and pass every check together")
