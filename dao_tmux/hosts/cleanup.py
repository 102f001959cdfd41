"""Clears away what runs have left, once their replies are safe in the record."""

import re
import shutil
from contextlib import suppress
from dataclasses import dataclass, field

from dao_core.council.rules.names import ProposalRef
from dao_core.council.run.asking import abandon_questions
from dao_core.council.run.placement import checkouts_owner, keep_trees
from dao_core.council.run.planning import abandon_drafts
from dao_core.council.run.start import abandon
from dao_core.council.state.folders import FOLDER
from dao_core.council.state.journals import ProposalJournal, open_proposal, unread_journal
from dao_core.errors import DaoError, HostError, UsageError, file_errors_as
from dao_core.evaluation.journals import holder_of
from dao_core.settings.loading import sound_config
from dao_core.workspace import Workspace
from dao_tmux.hosts.cluster.hub_address import cluster_of
from dao_tmux.hosts.process import ProcessHost
from dao_tmux.hosts.sockets import servers_of
from dao_tmux.hosts.tmux_server import Pane, TmuxServer
from dao_tmux.system.checkouts.locations import SETUP_CACHE, checkouts_folder, remove_checkouts


@dataclass
class Cleaned:
    sessions: int = 0
    proposals: int = 0
    skipped: list[str] = field(default_factory=list)


def end_leftovers(journal: ProposalJournal, reason: str) -> None:
    """End the turns of a coordinator that is gone, here or on the configured cluster."""
    if not (run := journal.state.last_run):
        return
    workspace = journal.workspace
    with suppress(DaoError):  # Out of reach, they end by their own deadlines.
        config = sound_config(workspace.dao_dir)
        if not (run.finished or run.stopped) and cluster_of(workspace.root, config.cluster):
            from dao_tmux.hosts.cluster.host import ClusterHost

            with ClusterHost(workspace.root, config) as cluster:
                abandon(journal, run, cluster, reason)
                cluster.remove_checkouts(checkouts_owner(journal))
    abandon(journal, run, ProcessHost(workspace.root), reason)
    abandon_questions(journal, ProcessHost(workspace.root))
    abandon_drafts(journal, ProcessHost(workspace.root))


def clean(workspace: Workspace, only: ProposalRef | None = None) -> Cleaned:
    panes: dict[str, dict[TmuxServer, list[Pane]]] = {}
    for server in servers_of(workspace):
        for pane in server.panes():
            if owner := re.match(rf"p({FOLDER})-", pane.label or ""):
                panes.setdefault(owner[1], {}).setdefault(server, []).append(pane)
    if only is None:
        remove_checkouts(workspace.root, SETUP_CACHE)
        folders = [path.name for path in workspace.turns_dir.glob("*")]
        folders += [path.name[1:] for path in checkouts_folder(workspace.root).glob("p*")]
        ids = sorted(panes.keys() | {name for name in folders if re.fullmatch(FOLDER, name)})
    else:
        ids = [open_proposal(workspace, only).name]
    cleaned = Cleaned()
    for folder in ids:
        journal = unread_journal(holder_of(workspace, folder), folder)
        try:
            with journal.claim(f"Proposal {folder} is being deliberated"):
                journal.refresh()
                end_leftovers(journal, "cleaned up")
                remove_checkouts(workspace.root, f"p{folder}")
                if journal.state.last_run:
                    keep_trees(journal, ProcessHost(workspace.root), keep=False)
                for server, kept in panes.get(folder, {}).items():
                    server.kill_sessions(kept)
                    cleaned.sessions += len(kept)
                with file_errors_as(HostError, "remove scratch"), suppress(FileNotFoundError):
                    shutil.rmtree(workspace.turns_dir / folder)
                    cleaned.proposals += 1
        except UsageError as refusal:
            if only is not None:
                raise
            cleaned.skipped.append(str(refusal))
    return cleaned
