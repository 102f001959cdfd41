"""Ends what a run has left going, and clears away its worktrees."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import Field

from dao_core.errors import DaoError
from dao_core.lanes.journals import LanesJournal
from dao_core.lanes.runtime import no_worker
from dao_core.lanes.turns import end_turns, label_of, live_folder
from dao_core.model import Model, is_empty
from dao_core.settings.loading import sound_config
from dao_tmux.hosts.cluster.sweeping import sweeper_of
from dao_tmux.hosts.cluster.worker_sweep import Traces
from dao_tmux.hosts.factory import CLUSTER
from dao_tmux.hosts.process import ProcessHost
from dao_tmux.hosts.sockets import servers_of
from dao_tmux.hosts.tmux_server import Pane, TmuxServer
from dao_tmux.lanes.council_review import abandon_reviews
from dao_tmux.lanes.engine import cancel
from dao_tmux.lanes.hosting import LaneHost, Place
from dao_tmux.lanes.locations import runtime_or_none, worktrees_of
from dao_tmux.lanes.remote import bring_in_the_rest
from dao_tmux.lanes.settling import proofs_owner
from dao_tmux.system.checkouts.locations import remove_tree


class Cleaned(Model):
    run_id: str
    removed: tuple[str, ...]
    kept: dict[str, str]
    """The lanes that have uncommitted work, each with its worktree."""
    away: tuple[str, ...] = Field((), exclude_if=is_empty)
    """The machines that did not answer, and may still hold files of the run."""
    cluster_problem: str | None = Field(None, exclude_if=is_empty)


class AllCleaned(Model):
    runs: tuple[Cleaned, ...]
    skipped: tuple[str, ...]
    """The runs that are in progress, or were interrupted and may have workers still going."""


def cancel_orphaned(journal: LanesJournal) -> None:
    """Cancel a run whose coordinator is gone. The caller holds the journal's claim."""
    journal.refresh()
    if not (journal.state.finished or journal.state.stopped):
        _end_everywhere(journal)
        worktrees_of(journal).remove_checkouts()
        cancel(journal)
    end_orphaned_merge(journal)


def end_orphaned_merge(journal: LanesJournal) -> None:
    """End the check that a killed merge left running. The caller holds the journal's claim."""
    run = journal.state
    if run.finished and not all(turn.end for turn in run.turns.values()):
        _end_everywhere(journal)


def _end_everywhere(journal: LanesJournal) -> None:
    workspace, worktrees = journal.workspace, worktrees_of(journal)
    runtime = runtime_or_none(worktrees.folder) or no_worker("process")

    def end_on(host: LaneHost) -> None:
        end_turns(journal, host, worktrees.folder, runtime, workers=True)
        abandon_reviews(journal, host)
        host.remove_checkouts(proofs_owner(journal.state.run_id))
        bring_in_the_rest(journal, worktrees, host)

    if place := _place_on_cluster(journal):
        # Out of reach, the turns end by their own deadlines.
        with suppress(DaoError), place.opened(workspace, sound_config(workspace.dao_dir)) as host:
            end_on(host)
    end_on(ProcessHost(workspace.root))


def _place_on_cluster(journal: LanesJournal) -> Place | None:
    runtime = runtime_or_none(worktrees_of(journal).folder)
    return Place.of(runtime) if runtime and runtime.host == CLUSTER else None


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
    unreached = _clean_workers(journal)  # Before the saved runtime goes, which says where they are.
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
        if merged == run.lanes.keys() and not any(unreached.values()):
            remove_tree(worktrees.folder)
        for folder in filter(Path.is_dir, worktrees.folder.glob("*")):
            remove_tree(folder)  # The saved runtime stays, since a lane may yet be retried.
    return Cleaned(run_id=run.run_id, removed=tuple(removed), kept=kept, **unreached)


def _clean_workers(journal: LanesJournal) -> dict[str, Any]:
    """Returns the fields of `Cleaned` that say what was out of reach."""
    if not (place := _place_on_cluster(journal)):
        return {}
    workspace, run_id = journal.workspace, journal.state.run_id
    labels = "|".join(label_of(run_id, lane) for lane in journal.state.lanes)
    owners = (f"lanes-{run_id}", f"lanes-{run_id}-*", proofs_owner(run_id))
    with sweeper_of(workspace.root, place.applied_to(sound_config(workspace.dao_dir))) as sweeper:
        sweeper.sweep(Traces(live_folder(journal, "").name, f"({labels})$", owners))
    return {"away": tuple(sweeper.away), "cluster_problem": sweeper.problem}
