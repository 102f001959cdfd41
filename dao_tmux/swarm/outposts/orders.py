"""What a swarm's home and an outpost tell each other.

An order says how things should stand, not what to do. So it may be lost, late or repeated.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from dao_core.swarm.agent_state import AgentState
from dao_core.swarm.config import Swarm
from dao_core.swarm.config.schema import DefaultKeys, SwarmOptions
from dao_core.swarm.events import Message, Relayable
from dao_core.swarm.state import SwarmState
from dao_core.swarm.status import AgentStatus
from dao_tmux.swarm.outposts.outpost import Outpost


@dataclass(frozen=True)
class Provisions:
    """All that an outpost needs while its agent is to run."""

    swarm: Swarm | None
    """Its own part of the configuration, until the agent is known to have started."""
    resumed: bool
    conversation: str | None
    peers: tuple[str, ...]
    roster: list[AgentStatus]
    idled: int
    """The home event by which a person last marked the agent idle."""
    mail: Message | None
    """The one message to type. The queue stays at home."""
    is_repeat: bool
    fates: dict[str, str]
    """What became of messages that the agent sent."""


@dataclass(frozen=True)
class Order:
    outpost: Outpost
    cursor: int
    """The last of the outpost's events that its home has taken in."""
    provisions: Provisions | None
    """None once the agent is to end."""


@dataclass(frozen=True)
class News:
    seq: int
    payload: Relayable
    reply: str = ""
    echoed: str = ""


@dataclass(frozen=True)
class Report:
    news: list[News] = field(default_factory=list)
    unsettled: tuple[str, ...] = ()
    """The ids of the agent's messages whose fate the outpost has yet to hear."""
    ended: str = ""
    """Why the agent does not run. This and `unsettled` come only once there is no more news."""
    is_closed: bool = False
    problem: str = ""
    """Why the order could not be carried out this time."""


def provisions_for(
    state: SwarmState,
    swarm: Swarm,
    agent: AgentState,
    roster: list[AgentStatus],
    unsettled: Collection[str],
) -> Provisions:
    mail, known = agent.taken, state.messages
    if mail:
        is_urgent = agent.queue.first_urgent() is mail
        mail = mail.model_copy(update={"ignore_busy": is_urgent, "relayed": 0})
    return Provisions(
        swarm=_own_part(swarm, agent.name) if agent.life == "starting" else None,
        resumed=agent.is_resumed,
        conversation=agent.conversation if agent.is_resumed else agent.chosen_conversation,
        peers=tuple(state.peers(agent)),
        roster=roster,
        idled=agent.idled,
        mail=mail,
        is_repeat=bool(mail and known[mail.id].is_repeat),
        fates={id: known[id].status if id in known else "dropped" for id in unsettled},
    )


def _own_part(swarm: Swarm, name: str) -> Swarm | None:
    """Other agents' commands and variables stay at home, and so does `notify`."""
    if name not in swarm.agents:
        return None
    return Swarm(
        **swarm.model_dump(include=set(SwarmOptions.model_fields) - {"notify"}),
        name=swarm.name,
        path=Path(),
        root=Path(),
        templates=swarm.templates,
        defaults=DefaultKeys(),
        types={},
        agents={name: swarm.agents[name]},
    )
