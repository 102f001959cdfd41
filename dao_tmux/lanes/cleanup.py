"""Ends what a run has left going, and clears away its worktrees."""

import shutil
from pathlib import Path

from dao_core.lanes.journals import LanesJournal
from dao_core.lanes.turns import end_turns, label_of, live_folder
from dao_core.model import Model
from dao_tmux.hosts.process import ProcessHost
from dao_tmux.hosts.sockets import servers_of
from dao_tmux.hosts.tmux_server import Pane, TmuxServer
from dao_tmux.lanes.council_review import abandon_reviews
from dao_tmux.lanes.engine import cancel
from dao_tmux.lanes.locations import worktrees_of
from dao_tmux.lanes.settling import proofs_owner
from dao_tmux.system.checkouts.locations import remove_tree


class Cleaned(Model):
    run_id: str
    removed: tuple[str, ...]
    kept: dict[str, str]
    """The lanes that have uncommitted work, each with its worktree."""


class AllCleaned(Model):
    runs: tuple[Cleaned, ...]
    skipped: tuple[str, ...]
    """The runs that are in progress, or were interrupted and may have workers still going."""


def cancel_orphaned(journal: LanesJournal) -> None:
    """Cancel a run whose coordinator is gone. The caller holds the journal's claim."""
    journal.refresh()
    if not (journal.state.finished or journal.state.stopped):
        host, worktrees = ProcessHost(journal.workspace.root), worktrees_of(journal)
        end_turns(journal, host, worktrees.folder, workers=True)
        abandon_reviews(journal, host)
        host.remove_checkouts(proofs_owner(journal.state.run_id))
        worktrees.remove_checkouts()
        cancel(journal)
    end_orphaned_merge(journal)


def end_orphaned_merge(journal: LanesJournal) -> None:
    """End the check that a killed merge left running. The caller holds the journal's claim."""
    run = journal.state
    if run.finished and not all(turn.end for turn in run.turns.values()):
        host = ProcessHost(journal.workspace.root)
        end_turns(journal, host, worktrees_of(journal).folder, workers=True)


def sessions_of(journal: LanesJournal) -> tuple[TmuxServer, dict[str, Pane]]:
    """The server, and the pane of each lane that has one."""
    workspace, run = journal.workspace, journal.state
    lanes = {label_of(run.run_id, lane): lane for lane in run.lanes}
    for server in servers_of(workspace):
        if panes := {lanes[pane.label]: pane for pane in server.panes() if pane.label in lanes}:
            return server, panes
    return TmuxServer(workspace.root, None), {}


def clean(journal: LanesJournal, *, force: bool) -> Cleaned:
    run, worktrees = journal.state, worktrees_of(journal)
    server, panes = sessions_of(journal)
    server.kill_sessions(panes.values())
    worktrees.remove_checkouts()
    removed, kept = [], {}
    for lane in run.lanes:
        if not (path := worktrees.of_lane(lane)).exists():
            continue
        if force or not worktrees.has_unsaved_work(path):
            worktrees.remove(path)
            removed.append(lane)
        else:
            kept[lane] = str(path)
    shutil.rmtree(live_folder(journal, ""), ignore_errors=True)
    if run.finished and not kept:
        merged = {lane for merge in run.merges for lane in merge.lanes}
        if merged == run.lanes.keys():
            remove_tree(worktrees.folder)
        for folder in filter(Path.is_dir, worktrees.folder.glob("*")):
            remove_tree(folder)  # The saved runtime stays, since a lane may yet be retried.
    return Cleaned(run_id=run.run_id, removed=tuple(removed), kept=kept)
