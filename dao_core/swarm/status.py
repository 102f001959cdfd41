"""Each agent's status at a given time, for the command line, the views and the agents' tools."""

from pydantic import Field

from dao_core.model import Model, is_empty
from dao_core.swarm.agent_state import AgentState
from dao_core.swarm.state import SwarmState

_UNITS = ((86_400, "d"), (3600, "h"), (60, "min"), (1, "s"))


class AgentStatus(Model):
    name: str
    type: str
    session: str
    capture: str
    state: str
    """One of down, starting, idle, busy, waiting, failed, stalled, away, exited and stopped."""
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
    last_failure: str | None = None
    """The cause of its last crash or failed turn, even from before a restart."""
    host: str | None = Field(default=None, exclude_if=is_empty)
    """The machine that it lives on, if that is another."""

    def as_gone(self) -> "AgentStatus":
        """For an agent whose pane has ended, though no router has recorded that yet."""
        unknown = dict.fromkeys(("stalled", "since", "cause"))
        return self.model_copy(update={"state": "exited", "needs_you": False, **unknown})

    def lasted(self, now: float) -> str:
        if self.since is None:
            return ""
        seconds = max(0, int(now - self.since))
        size, unit = next(each for each in _UNITS if seconds >= each[0] or each[0] == 1)
        return f"{seconds // size} {unit}"

    @property
    def remark(self) -> str:
        owed = f"owes a reply to {self.owes}" if self.owes else ""
        earlier = f"last failure: {self.last_failure}" if self.last_failure else ""
        return self.cause or self.status or owed or earlier


def statuses(state: SwarmState, now: float) -> list[AgentStatus]:
    shown = (a for a in state.agents.values() if a.life != "stopped" or a.queue or a.machine)
    return [status_of(state, agent, now) for agent in shown]


def status_of(state: SwarmState, agent: AgentState, now: float) -> AgentStatus:
    (word, cause, needs_you), since = agent.condition, agent.since
    if word == "busy" and now >= state.stalls_at(agent):
        word, cause = "stalled", "its turn has outlasted busy_timeout_ms"
        needs_you, since = True, state.stalls_at(agent)
        if agent.blocked:
            word, cause = "waiting", agent.blocked.text
    return AgentStatus(
        name=agent.name,
        type=agent.member.type,
        session=agent.session,
        capture=agent.member.capture,
        state=word,
        stalled=cause if word == "stalled" else agent.stalled or None,
        status=agent.status_text or None,
        queued=len(agent.queue),
        delivered=agent.delivered,
        completed=agent.completed,
        owes=agent.owes.id if agent.owes else None,
        can_talk_to=tuple(state.peers(agent)),
        parent=agent.parent,
        since=since,
        cause=cause or None,
        needs_you=needs_you,
        last_failure=agent.last_failure or None,
        host=agent.machine or (None if agent.is_running else agent.member.host),
    )
