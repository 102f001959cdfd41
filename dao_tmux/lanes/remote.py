"""A lane whose turns run on other machines. Its worktree and branch are still here.

A turn's work waits in the lane's turn folder from its arrival until it is committed.
"""

from contextlib import suppress
from dataclasses import replace

from dao_core.lanes.journals import LanesJournal
from dao_core.lanes.state import Lane
from dao_core.lanes.turns import StepTurn, live_folder
from dao_core.model import digest
from dao_core.turns.host import CheckoutHost, CheckoutSpec
from dao_tmux.hosts.turn_folder import TurnFolder
from dao_tmux.lanes.worktrees import Worktrees
from dao_tmux.system.checkouts.returns import take_in
from dao_tmux.system.git import GitFailed


def owner_of(journal: LanesJournal, lane: Lane, step: str, role: str) -> str:
    """Each step's trees are let go when it ends, so a long run does not fill the scheduler."""
    return f"lanes-{journal.state.run_id}-{digest(lane.target.id, step, role)[:12]}"


def in_own_checkout(turn: StepTurn, wanted: CheckoutSpec) -> StepTurn:
    turn.launch = replace(turn.launch, checkout=replace(wanted, name=turn.name))
    return turn


def bring_in(journal: LanesJournal, worktrees: Worktrees, lane: Lane) -> None:
    """Commits the work that waits, if there is any. Raises `GitFailed` if it may not come in."""
    name = lane.target.id
    folder = TurnFolder(live_folder(journal, name))
    if not (changes := folder.work()):
        return
    take_in(worktrees.top, changes)
    step = next(turn.start.step for turn in lane.turns[::-1] if turn.start.role == "worker")
    branch = journal.state.branch(name)
    worktrees.open_lane(name, branch, lane.base, is_new=False)
    worktrees.commit_work(name, branch, lane.base, f"{name}: changed by hand")
    worktrees.apply(name, changes.base, changes.tree)
    worktrees.commit_work(name, branch, lane.base, f"{name}: {step}")
    folder.forget_work()


def bring_in_the_rest(journal: LanesJournal, worktrees: Worktrees, host: CheckoutHost) -> None:
    """After a run was stopped. Work that may not come in stays on its machine."""
    for lane in journal.state.lanes.values():
        with suppress(GitFailed):
            bring_in(journal, worktrees, lane)
            if lane.turns and not lane.ended:
                last = lane.turns[-1].start
                host.remove_checkouts(owner_of(journal, lane, last.step, last.role))
