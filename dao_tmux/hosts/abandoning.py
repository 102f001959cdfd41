"""Ends the turns of a council whose coordinator is gone."""

from contextlib import suppress

from dao_core.council.run.asking import abandon_questions
from dao_core.council.run.placement import checkouts_owner
from dao_core.council.run.planning import abandon_drafts
from dao_core.council.run.start import abandon
from dao_core.council.state.journals import ProposalJournal
from dao_core.council.state.run import Run
from dao_core.errors import DaoError, UsageError
from dao_core.settings.loading import sound_config
from dao_core.settings.schema import Config
from dao_core.workspace import Workspace
from dao_tmux.hosts.hub_address import HUB_IS_DOWN, cluster_of, uses_hub
from dao_tmux.hosts.left_turns import has_remote_turns
from dao_tmux.hosts.process import ProcessHost


def end_leftovers(journal: ProposalJournal, reason: str, address: str | None = None) -> None:
    """End the turns of a coordinator that is gone, here or on the configured cluster."""
    here = ProcessHost(journal.workspace.root)
    if run := journal.state.last_run:
        _abandon_on_cluster(journal, run, reason, address)
        abandon(journal, run, here, reason)
    abandon_questions(journal, here)
    abandon_drafts(journal, here)


def _abandon_on_cluster(
    journal: ProposalJournal, run: Run, reason: str, address: str | None
) -> None:
    workspace = journal.workspace
    # To give them up would end no agent, and would drop replies that can still be collected.
    if has_remote_turns(journal) and _is_hub_down(workspace, address):
        raise UsageError(
            f"Proposal {journal.name} may still have turns on other machines. {HUB_IS_DOWN}, "
            "and run the same command."
        )
    with suppress(DaoError):  # Out of reach, they end by their own deadlines.
        config = config_at(workspace, address)
        if not (run.finished or run.stopped) and cluster_of(workspace.root, config.cluster):
            from dao_tmux.hosts.cluster.host import ClusterHost

            with ClusterHost(workspace.root, config) as cluster:
                abandon(journal, run, cluster, reason)
                cluster.remove_checkouts(checkouts_owner(journal))


def _is_hub_down(workspace: Workspace, address: str | None) -> bool:
    settings = config_at(workspace, address).cluster
    return uses_hub(workspace.root, settings) and not cluster_of(workspace.root, settings)


def config_at(workspace: Workspace, address: str | None) -> Config:
    config = sound_config(workspace.dao_dir)
    return config.overridden(cluster=config.cluster.overridden(address=address))
