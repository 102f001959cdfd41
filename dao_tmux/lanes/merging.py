"""Brings a run's checked work into the user's branch.

All is made and checked beside that branch, and recorded. Only then does one step of git move it.
"""

import threading
import time
from collections.abc import Sequence
from typing import Literal

from dao_core.council.run.manual_steps import ship_proposal
from dao_core.council.state.folders import stored_target
from dao_core.council.state.journals import open_proposal, status_now
from dao_core.errors import DaoError, Interrupted
from dao_core.lanes.events import Merged, MergeFailed, MergePrepared, MergeStarted
from dao_core.lanes.journals import LanesJournal, open_run
from dao_core.lanes.merging import commit_message, lanes_to_merge, passed_together
from dao_core.lanes.runtime import no_worker
from dao_core.lanes.turns import end_turns, failed_check_output
from dao_core.model import Model
from dao_core.record.journal import OnEvent
from dao_core.review.warnings import listed
from dao_core.turns.nesting import refuse_inside_turn
from dao_core.turns.pool import Pool
from dao_core.workspace import StrPath
from dao_tmux.hosts.factory import local_host_name
from dao_tmux.lanes.cleanup import end_orphaned_merge
from dao_tmux.lanes.context import LaneContext
from dao_tmux.lanes.destination import Destination
from dao_tmux.lanes.diffing import recorded_commits
from dao_tmux.lanes.event_loop import run_with_pool
from dao_tmux.lanes.hosting import Place
from dao_tmux.lanes.joining import Conflict, trees_with
from dao_tmux.lanes.judging import faults_together
from dao_tmux.lanes.lane_git import git
from dao_tmux.lanes.locations import config_of, runtime_or_none, workspace_of, worktrees_of
from dao_tmux.lanes.starting import claim


class MergeResult(Model):
    run_id: str
    status: Literal["merged", "already-merged", "conflict", "red"]
    branch: str | None
    """This is None on a detached HEAD."""
    lanes: tuple[str, ...]
    commits: dict[str, str]
    """The commit that was made for each lane, oldest first."""
    checked_again: bool = False
    reason: str = ""
    output: str = ""
    """The end of what a failed check printed."""
    shipped: int | None = None
    """The proposal that it marked as shipped."""
    notes: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        return self.status in ("merged", "already-merged")


def merge_lanes(
    run: str | None = None,
    *,
    branch: str | None = None,
    lanes: Sequence[str] = (),
    work_dir: StrPath = ".",
    on_event: OnEvent | None = None,
    stop: threading.Event | None = None,
) -> MergeResult:
    """Commit what was checked together on the current branch, or on the new `branch`.

    A conflict or a red check is in the result. Like a refusal, it leaves the branch as it was.
    """
    refuse_inside_turn("merge lanes")
    journal = open_run(workspace_of(work_dir), run)
    with claim(journal):
        journal.refresh()
        journal.on_event = on_event
        end_orphaned_merge(journal)
        merge = _Merge(journal, branch, lanes, stop or threading.Event())
        try:
            result = merge.run()
        finally:
            merge.worktrees.remove_checkouts()
        return _with_proposal_shipped(journal, result) if result.ok else result


class _Merge:
    def __init__(
        self,
        journal: LanesJournal,
        branch: str | None,
        picked: Sequence[str],
        stop: threading.Event,
    ) -> None:
        self._journal, self._run, self._stop = journal, journal.state, stop
        self.worktrees = worktrees_of(journal)
        self._into = into = Destination(self.worktrees.top, branch)
        self._repository = into.repository
        if (left := self._run.prepared_merge) and into.holds(left.tip, into.tip_of(left.branch)):
            journal.emit_sealed(Merged(branch=left.branch, commit=left.tip))
        merges = (merge for merge in self._run.merges if into.holds(merge.tip, into.tip))
        self._held = {lane: commit for merge in merges for lane, commit in merge.lanes.items()}
        """The commit of each lane whose work an earlier merge has put on this branch."""
        self._lanes = lanes_to_merge(self._run, picked, self._held)
        self._commits = {lane.target.id: str(lane.green_commit) for lane in self._lanes}

    def run(self) -> MergeResult:
        run, into, emit = self._run, self._into, self._journal.emit_sealed
        result = MergeResult(
            run_id=run.run_id,
            status="already-merged",
            branch=into.branch,
            lanes=tuple(self._commits),
            commits={},
            notes=tuple(self._moved_branches()),
        )

        def failed(status: str, reason: str, **more: object) -> MergeResult:
            emit(MergeFailed(reason=reason))
            return result.model_copy(update={"status": status, "reason": reason, **more})

        if not (changes := self._changes()):
            return result
        into.refuse_unless_ready(run.terms.base)
        if run.terms.fix and (lacking := into.lacking(run.terms.base)):
            note = (
                f"This branch lacks the reviewed change to {listed(lacking)}, and a merge brings "
                "only the fix. To have both, apply and commit that change yourself."
            )
            result = result.model_copy(update={"notes": (*result.notes, note)})
        try:
            trees = trees_with(self.worktrees, into.tip, changes)
        except Conflict as conflict:
            return failed("conflict", str(conflict))
        if not trees:
            return result
        *_, tree = trees.values()
        into.refuse_to_overwrite(tree)
        step = None if self._was_checked(tree) else f"merge-{run.merges_begun + 1}"
        emit(MergeStarted(lanes=result.lanes, branch=into.branch, onto=into.tip))
        if step and (faults := self._faults(step, tree)):
            output = failed_check_output(self._journal, step)
            return failed("red", "; ".join(faults), output=output, checked_again=True)
        tip, made = into.tip, {}
        for name, each in trees.items():
            message = commit_message(run, run.lanes[name], self._lanes, checked_again=bool(step))
            made[name] = tip = into.commit(each, tip, message)
        if step:  # The user may have gone on working while the checks ran.
            into.refuse_to_overwrite(tree)
        self._raise_if_stopped()
        emit(MergePrepared(lanes=self._commits, branch=into.branch, commits=made, step=step))
        into.advance(tip)
        emit(Merged(branch=into.branch, commit=tip))
        done = {"status": "merged", "commits": made, "checked_again": bool(step)}
        return result.model_copy(update=done)

    def _changes(self) -> dict[str, tuple[str, str]]:
        """For each lane with work to bring, the commits before and after that work."""
        changes = {}
        for name, commit in self._commits.items():
            before = self._held.get(name, self._run.lanes[name].base)
            if before != commit:
                changes[name] = recorded_commits(self._repository, name, before, commit)
        return changes

    def _moved_branches(self) -> list[str]:
        return [
            f"The branch of lane {name} has moved since it was checked. What is new there is left "
            f"out: `dao lanes retry {name} --run {self._run.run_id}` checks it."
            for name, commit in self._commits.items()
            if self._into.tip_of(self._run.branch(name)) not in (commit, None)
        ]

    def _was_checked(self, tree: str) -> bool:
        together = self._run.finished.integration if self._run.finished else None
        if not together or passed_together(self._run) != {*self._commits}:
            return False
        # Releases before 0.3 did not record it. For several lanes, their checks then run again.
        checked = together.commit or self._commits[together.lanes[0]]
        return tree == self._repository.tree_of(checked)

    def _faults(self, step: str, tree: str) -> list[str]:
        journal, worktrees = self._journal, self.worktrees
        config = config_of(journal.workspace, self._run.terms.fix)
        runtime = runtime_or_none(worktrees.folder) or no_worker(local_host_name(config))
        deadline = time.monotonic() + self._run.terms.request.deadline_seconds
        commit = git(worktrees.top, "commit-tree", tree, "-p", self._into.tip, "-m", "Join lanes")
        faults: list[str] | None = None

        async def check() -> None:
            nonlocal faults
            faults = await faults_together(context, self._lanes, step, commit)

        with Place.of(runtime).opened(journal.workspace, config) as host:
            pool = Pool(host, 1)
            context = LaneContext(journal, config, runtime, host, pool, worktrees, deadline)
            try:
                with context.pauses.watched():
                    run_with_pool(check(), pool, journal, self._stop.is_set)
            finally:
                end_turns(journal, host, worktrees.folder, runtime, workers=True)
        self._raise_if_stopped()
        return ["the deadline left no time for every check"] if faults is None else faults

    def _raise_if_stopped(self) -> None:
        if self._stop.is_set():
            self._journal.emit_sealed(MergeFailed(reason="it was stopped"))
            raise Interrupted("The merge was stopped, and the branch is as it was.")


def _with_proposal_shipped(journal: LanesJournal, result: MergeResult) -> MergeResult:
    run, workspace = journal.state, journal.workspace
    number = run.terms.proposal_id
    is_whole = run.terms.request.contest or run.lanes.keys() == {*result.lanes}
    if number is None or not (is_whole and run.merges):
        return result
    try:
        name = stored_target(workspace, number, run.terms.proposal_name)
        status = status_now(open_proposal(workspace, name))
        if status == "controlled":
            ship_proposal(name, note=f"Merged from lane run {run.run_id}.", work_dir=workspace.root)
            return result.model_copy(update={"shipped": number})
        if status != "approved":
            return result
        note = (
            f"Proposal {number} stays approved, since its gates were never checked. "
            f"Run `dao check {number}`, then `dao ship {number}`."
        )
    except DaoError as error:  # The work is merged, whatever has become of the proposal.
        note = f"Proposal {number} was not marked as shipped: {error}"
    return result.model_copy(update={"notes": (*result.notes, note)})
