"""What starting and ending agents needs to know of the other machines that they live on."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from contextlib import closing
from typing import TYPE_CHECKING

from dao_core.errors import FieldError, UsageError, suggest
from dao_core.settings.loading import sound_config
from dao_core.settings.schema import ClusterConfig
from dao_core.swarm.events import OutpostAbandoned
from dao_core.swarm.state import SwarmState
from dao_tmux.hosts.hub_address import cluster_of
from dao_tmux.swarm.instance import SwarmInstance
from dao_tmux.swarm.router_control import wait_for, wake

if TYPE_CHECKING:
    from dao_core.swarm.config import Agent
    from dao_tmux.hosts.cluster.connection import Connection

NO_HUB = "no hub with machines is running"
_PATIENCE_S = 90
_ONE_MORE_TRY_S = 2


def cluster_for(instance: SwarmInstance) -> ClusterConfig | None:
    return cluster_of(instance.workspace.root, sound_config(instance.workspace.dao_dir).cluster)


def connect(instance: SwarmInstance, cluster: ClusterConfig) -> Connection:
    from dao_tmux.hosts.cluster.connection import Connection  # Few swarms need asyncio.

    return Connection(instance.workspace.root, cluster, slots=1)


def require_machines(instance: SwarmInstance, agents: Iterable[Agent]) -> None:
    if not (hosts := {agent.host: agent.name for agent in agents if agent.host}):
        return
    if not (cluster := cluster_for(instance)):
        host, name = next(iter(hosts.items()))
        raise FieldError(
            "host",
            f"{name} is to live on {host}, but {NO_HUB}. Start `dao view --control`, and see "
            "`dao machines list`. Or set cluster.address.",
        )
    with closing(connect(instance, cluster)) as connection:
        present = connection.machines()
    for host in sorted(hosts.keys() - present):
        text = f'{hosts[host]} is to live on "{host}", and no machine of that name is connected.'
        raise FieldError("host", f"{text} {suggest(host, present)}")


def await_outposts(instance: SwarmInstance, names: Collection[str]) -> None:
    """Until the agents that were told to end have done so, or are known to be away."""

    def is_settled(state: SwarmState) -> bool:
        return all(agent.away for agent in state.afar() if agent.name in names)

    def may_be_back(state: SwarmState) -> bool:
        return not any(agent.away for agent in state.afar() if agent.name in names)

    if any(agent.name in names for agent in instance.state.afar()):
        wake(instance)
        wait_for(instance, may_be_back, _ONE_MORE_TRY_S)
        wait_for(instance, is_settled, _PATIENCE_S)


def abandon_outposts(instance: SwarmInstance, names: Collection[str]) -> None:
    with instance.writing() as state:
        for agent in (agent for agent in state.afar() if agent.name in names):
            instance.journal.emit_sealed(
                OutpostAbandoned(agent=agent.name, text=agent.machine or "")
            )
    wake(instance)


def refuse_unended(state: SwarmState, names: Collection[str]) -> None:
    """A second life could be given the message that the first has had, and lose its reply."""
    if problems := [
        f"{agent.name} has yet to end on {agent.machine}, which is away. Wait for that machine, "
        f"or give the agent up with `dao swarm down --only {agent.name} --abandon`."
        for agent in state.afar()
        if agent.name in names
    ]:
        raise UsageError(*problems)
