"""Ends the turns of a council whose coordinator is gone."""

from contextlib import suppress

from dao_core.council.run.asking import abandon_questions
from dao_core.council.run.placement import checkouts_owner
from dao_core.council.run.planning import abandon_drafts
from dao_core.council.run.start import abandon
from dao_core.council.state.journals import ProposalJournal
from dao_core.errors import DaoError
from dao_core.settings.loading import sound_config
from dao_core.settings.schema import Config
from dao_core.workspace import Workspace
from dao_tmux.hosts.cluster.hub_address import cluster_of
from dao_tmux.hosts.process import ProcessHost


def end_leftovers(journal: ProposalJournal, reason: str, address: str | None = None) -> None:
    """End the turns of a coordinator that is gone, here or on the configured cluster."""
    if not (run := journal.state.last_run):
        return
    workspace = journal.workspace
    with suppress(DaoError):  # Out of reach, they end by their own deadlines.
        config = config_at(workspace, address)
        if not (run.finished or run.stopped) and cluster_of(workspace.root, config.cluster):
            from dao_tmux.hosts.cluster.host import ClusterHost

            with ClusterHost(workspace.root, config) as cluster:
                abandon(journal, run, cluster, reason)
                cluster.remove_checkouts(checkouts_owner(journal))
    abandon(journal, run, ProcessHost(workspace.root), reason)
    abandon_questions(journal, ProcessHost(workspace.root))
    abandon_drafts(journal, ProcessHost(workspace.root))


def config_at(workspace: Workspace, address: str | None) -> Config:
    config = sound_config(workspace.dao_dir)
    return config.overridden(cluster=config.cluster.overridden(address=address))
