"""Each agent's status at a given time, for the command line, the views and the agents' tools."""

from dao_core.model import Model
from dao_core.swarm.state import AgentState, SwarmState


class AgentStatus(Model):
    name: str
    type: str
    session: str
    capture: str
    state: str
    """It is one of down, starting, idle, busy, stalled, exited and stopped."""
    stalled: str | None
    status: str | None
    """The agent sets this to say what it is doing."""
    queued: int
    delivered: int
    completed: int
    owes: str | None
    """The agent has yet to answer the message with this id."""
    can_talk_to: tuple[str, ...]
    parent: str | None
    since: float | None = None
    """When it came into this state, in epoch seconds."""
    cause: str | None = None
    needs_you: bool = False


def statuses(state: SwarmState, now: float) -> list[AgentStatus]:
    return [
        status_of(state, a, now) for a in state.agents.values() if a.life != "stopped" or a.queue
    ]


def status_of(state: SwarmState, agent: AgentState, now: float) -> AgentStatus:
    word: str = agent.life
    if agent.stalled:
        word = "stalled"
    elif agent.life == "ready":
        word = "busy" if state.is_busy(agent, now) else "idle"
    return AgentStatus(
        name=agent.name,
        type=agent.member.type,
        session=agent.session,
        capture=agent.member.capture,
        state=word,
        stalled=agent.stalled or None,
        status=agent.status_text or None,
        queued=len(agent.queue),
        delivered=agent.delivered,
        completed=agent.completed,
        owes=agent.owes.id if agent.owes else None,
        can_talk_to=tuple(state.peers(agent)),
        parent=agent.parent,
    )
