"""The limits on the agents that agents spawn."""

from dao_core.errors import UsageError
from dao_core.settings.catalog import Catalog
from dao_core.swarm.config import Agent, Swarm, spawned_agent
from dao_core.swarm.state import SwarmState


def allowed_child(
    swarm: Swarm, catalog: Catalog, parent: str, name: str, kind: str | None, prompt: str
) -> Agent:
    """Returns the agent to start, or raises a `UsageError` that names the limit in its way."""
    if sum(bool(agent.parent) for agent in swarm.agents.values()) >= swarm.max_spawned:
        raise UsageError(f"The swarm has max_spawned ({swarm.max_spawned}) agents. Stop one first.")
    if swarm.agents[parent].depth >= swarm.max_spawn_depth:
        raise UsageError(
            f"{parent} is at max_spawn_depth ({swarm.max_spawn_depth}), and may not spawn."
        )
    if len(prompt.encode(errors="replace")) > swarm.max_message_bytes:
        raise UsageError(f"The prompt is over {swarm.max_message_bytes} bytes. Shorten it.")
    child = spawned_agent(swarm, parent, name, kind, prompt, catalog)
    if not child.takes_brief:
        raise UsageError(
            f"{child.type} runs whatever it is sent, outside your own permissions. "
            "Only the swarm's file, or a person, can start one."
        )
    return child


def agents_to_stop(state: SwarmState, parent: str, child: str) -> list[str]:
    """An agent may stop only its own child, and the child's descendants go with it."""
    if state.agent(child).parent != parent:
        raise UsageError(f"{parent} did not spawn {child}. It may stop only its children.")
    return family_of(state, child)


def family_of(state: SwarmState, name: str) -> list[str]:
    family = [name]
    for member in family:
        family += state.children(member)
    return family
