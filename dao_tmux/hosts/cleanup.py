"""Clears away what runs have left, once their replies are safe in the record."""

import re
import shutil
from contextlib import suppress
from dataclasses import dataclass, field, replace

from dao_core.council.rules.names import UID, ProposalRef
from dao_core.council.run.placement import keep_trees
from dao_core.council.state.folders import FOLDER
from dao_core.council.state.journals import open_proposal, unread_journal
from dao_core.errors import HostError, UsageError, file_errors_as
from dao_core.evaluation.journals import holder_of
from dao_core.workspace import Workspace
from dao_tmux.hosts.abandoning import config_at, end_leftovers
from dao_tmux.hosts.cluster.sweeping import Sweeper, sweeper_of
from dao_tmux.hosts.cluster.worker_sweep import Holdings, Traces
from dao_tmux.hosts.process import ProcessHost
from dao_tmux.hosts.sockets import servers_of
from dao_tmux.hosts.tmux_server import Pane, TmuxServer
from dao_tmux.system.checkouts.locations import SETUP_CACHE, checkouts_folder, remove_checkouts

_LABEL = rf"p({FOLDER})-"


@dataclass
class Cleaned:
    sessions: int = 0
    proposals: int = 0
    skipped: list[str] = field(default_factory=list)
    away: list[str] = field(default_factory=list)
    """The machines that did not answer."""
    cluster_problem: str | None = None


def clean(
    workspace: Workspace, only: ProposalRef | None = None, address: str | None = None
) -> Cleaned:
    with sweeper_of(workspace.root, config_at(workspace, address)) as sweeper:
        cleaned = _clean(workspace, only, address, sweeper)
    return replace(cleaned, away=sweeper.away, cluster_problem=sweeper.problem)


def _traces_of(folder: str) -> Traces:
    """The labels of the folder `1` are not those of `1-` and an id."""
    return Traces(folder, rf"p{folder}-(?!{UID}-)", (f"p{folder}",))


def _proposals_in(held: Holdings) -> set[str]:
    names = [*held.folders, *(owner[1:] for owner in held.owners if owner.startswith("p"))]
    names += (found[1] for label in held.labels if (found := re.match(_LABEL, label)))
    return {name for name in names if re.fullmatch(FOLDER, name)}


def _clean(
    workspace: Workspace, only: ProposalRef | None, address: str | None, sweeper: Sweeper
) -> Cleaned:
    panes: dict[str, dict[TmuxServer, list[Pane]]] = {}
    for server in servers_of(workspace):
        for pane in server.panes():
            if owner := re.match(_LABEL, pane.label or ""):
                panes.setdefault(owner[1], {}).setdefault(server, []).append(pane)
    holdings = sweeper.holdings()
    on_workers = {name for held in holdings for name in _proposals_in(held)}
    held_turns = {name for held in holdings for name in held.folders}
    if only is None:
        remove_checkouts(workspace.root, SETUP_CACHE)
        folders = [path.name for path in workspace.turns_dir.glob("*")]
        folders += [path.name[1:] for path in checkouts_folder(workspace.root).glob("p*")]
        ids = sorted(
            panes.keys() | on_workers | {name for name in folders if re.fullmatch(FOLDER, name)}
        )
    else:
        ids = [open_proposal(workspace, only).name]
    cleaned = Cleaned()
    for folder in ids:
        journal = unread_journal(holder_of(workspace, folder), folder)
        try:
            with journal.claim(f"Proposal {folder} is being deliberated"):
                journal.refresh()
                end_leftovers(journal, "cleaned up", address)
                remove_checkouts(workspace.root, f"p{folder}")
                if journal.state.last_run:
                    keep_trees(journal, ProcessHost(workspace.root), keep=False)
                for server, kept in panes.get(folder, {}).items():
                    server.kill_sessions(kept)
                    cleaned.sessions += len(kept)
                cleaned.sessions += sweeper.sweep(_traces_of(folder))
                scratch = workspace.turns_dir / folder
                cleaned.proposals += scratch.exists() or folder in held_turns
                with file_errors_as(HostError, "remove scratch"), suppress(FileNotFoundError):
                    shutil.rmtree(scratch)
        except UsageError as refusal:
            if only is not None:
                raise
            cleaned.skipped.append(str(refusal))
    return cleaned
