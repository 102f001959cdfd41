"""The agents that agents spawn, and the caps on them. Callers hold `changing`."""

from dao_core.catalog import load_catalog
from dao_core.errors import UsageError
from dao_tmux.swarm.config import Agent, spawned_agent
from dao_tmux.swarm.config.agent_types import agent_types
from dao_tmux.swarm.events import Spawned
from dao_tmux.swarm.sessions import member_of, refuse_foreign_sessions
from dao_tmux.swarm.site import Site


def refuse_over_caps(site: Site, parent: str, prompt: str) -> None:
    swarm = site.swarm()
    if sum(bool(agent.parent) for agent in swarm.agents.values()) >= swarm.max_spawned:
        raise UsageError(f"The swarm has max_spawned ({swarm.max_spawned}) agents. Stop one first.")
    if swarm.agents[parent].depth >= swarm.max_spawn_depth:
        raise UsageError(
            f"{parent} is at max_spawn_depth ({swarm.max_spawn_depth}), and may not spawn."
        )
    if len(prompt.encode(errors="replace")) > swarm.max_message_bytes:
        raise UsageError(f"The prompt is over {swarm.max_message_bytes} bytes. Shorten it.")


def record_child(site: Site, parent: str, name: str, kind: str | None, prompt: str) -> Agent:
    configured = site.configured()
    if kind and kind not in configured.types:  # A template may have been accepted since `up`.
        known = agent_types(load_catalog(site.workspace.dao_dir), {})
        site.keep(configured.overridden(types=known | configured.types))
    child = spawned_agent(site.swarm(), parent, name, kind, prompt)
    if not child.takes_brief:
        raise UsageError(
            f"{child.type} runs whatever it is sent, outside your own permissions. "
            "Only the swarm's file can start one."
        )
    refuse_foreign_sessions(site, [child])
    with site.writing() as state:
        if name in state.agents and state.agents[name].queue:
            raise UsageError(f'Mail still waits for an earlier "{name}". Choose another name.')
        spawned = Spawned(member=member_of(child), parent=parent, kind=child.type, prompt=prompt)
        site.emit("agent.spawned", spawned)
    return child


def with_descendants(site: Site, name: str) -> list[str]:
    family = [name]
    with site.reading() as state:
        for member in family:
            family += [
                other.name
                for other in state.agents.values()
                if other.spawned and other.spawned.parent == member and other.life != "stopped"
            ]
    return family
