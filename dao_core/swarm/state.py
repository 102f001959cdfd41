"""What a swarm's events add up to: who runs, who is busy, and what waits for whom."""

from dataclasses import dataclass, field
from posixpath import dirname
from typing import ClassVar, Literal

from dao_core.errors import UsageError, suggest
from dao_core.record.events import Event, EventTable
from dao_core.swarm.agent_state import AgentState
from dao_core.swarm.events import (
    EVENTS,
    AgentHeld,
    AgentIdle,
    AgentNews,
    AgentStarted,
    Message,
    MessageDelivered,
    MessageDropped,
    MessageRequeued,
    MessageTaken,
    Refusal,
    Relayable,
    Spawned,
    SwarmStarted,
    TemplateDecided,
    TemplateProposed,
    TurnEnded,
)


@dataclass
class MessageState:
    message: Message
    accepted_at: float
    status: Literal["queued", "delivered", "dropped"] = "queued"
    delivered_at: float | None = None
    is_repeat: bool = False
    """It was delivered once, to a turn that was cut off."""


@dataclass
class Reply:
    """A turn that has ended."""

    agent: str
    number: int
    folder: str
    time: float
    given: list[Message]
    refused: tuple[Refusal, ...]


@dataclass
class SwarmState:
    events: ClassVar[EventTable] = EVENTS

    started: SwarmStarted | None = None
    agents: dict[str, AgentState] = field(default_factory=dict)
    messages: dict[str, MessageState] = field(default_factory=dict)
    replies: list[Reply] = field(default_factory=list)
    sources: set[str] = field(default_factory=set)
    proposed: dict[str, TemplateProposed] = field(default_factory=dict)
    seq: int = 0
    starts: int = 0
    """This grows whenever the configuration or a pane may have changed."""
    _time: float = 0
    _all_agents: dict[str, AgentState] = field(default_factory=dict)
    """An agent that returns goes on counting its turns, or it would overwrite their files."""

    @property
    def settings(self) -> SwarmStarted:
        if not self.started:
            raise LookupError("the log does not begin with the swarm")
        return self.started

    def agent(self, name: str) -> AgentState:
        if name not in self.agents:
            raise UsageError(f'There is no agent "{name}". {suggest(name, self.agents)}')
        return self.agents[name]

    def children(self, parent: str) -> list[str]:
        return [agent.name for agent in self.current() if agent.parent == parent]

    def current(self) -> list[AgentState]:
        return [agent for agent in self.agents.values() if agent.life != "stopped"]

    def running(self) -> list[AgentState]:
        return [agent for agent in self.agents.values() if agent.is_running]

    def running_here(self) -> list[AgentState]:
        return [agent for agent in self.running() if not agent.machine]

    def afar(self) -> list[AgentState]:
        return [agent for agent in self.agents.values() if agent.machine]

    @property
    def needs_router(self) -> bool:
        return any(agent.is_running or agent.machine for agent in self.agents.values())

    def peers(self, agent: AgentState) -> list[str]:
        """An agent may message those on its whitelist, and unlisted ones that may message it."""
        unlisted = (other for other in self.current() if other.spawned)
        joined = [other.name for other in unlisted if agent.name in other.member.can_talk_to]
        names = dict.fromkeys([*agent.member.can_talk_to, *joined])
        return [n for n in names if n in self.agents and self.agents[n].life != "stopped"]

    def is_busy(self, agent: AgentState, now: float) -> bool:
        """Whether a turn keeps its mail back."""
        is_known = agent.own_turn and not agent.own_turn.is_guess
        in_turn = agent.delivered > agent.completed or bool(is_known)
        return agent.member.busy_check and in_turn and now < self.stalls_at(agent)

    def stalls_at(self, agent: AgentState) -> float:
        return agent.busy_since + self.settings.busy_timeout_ms / 1000

    def next_for(self, agent: AgentState, now: float) -> Message | None:
        if agent.blocked or agent.away:
            return None
        if agent.taken or agent.held or not agent.queue:
            return agent.taken
        if not self.is_busy(agent, now):
            return agent.queue.first()
        return agent.queue.first_urgent()

    def apply(self, event: Event) -> None:
        self.seq, self._time = event.seq, event.timestamp
        agent = self._subject(event)
        before = agent and agent.condition
        self._apply(event)
        if agent and agent.condition != before:
            agent.since = self._time
        if agent and isinstance(event.payload, AgentIdle | AgentHeld):
            agent.idled = event.seq
        if isinstance(event.payload, Relayable) and event.payload.relayed:
            (agent or self._relayer(event.payload)).relayed = event.payload.relayed

    def _relayer(self, payload: Relayable) -> AgentState:
        """An agent's message is relayed as itself, or as the notice that refuses it."""
        if not isinstance(payload, Message):
            raise LookupError("nothing else is relayed without naming its agent")
        return self.agents[payload.sender if payload.is_from_agent else payload.to]

    def _subject(self, event: Event) -> AgentState | None:
        match event.payload:
            case AgentNews(agent=name) | AgentStarted(agent=name) | TurnEnded(agent=name):
                return self.agents.get(name)
            case MessageDelivered(to=name):
                return self.agents.get(name)
        return None

    def _apply(self, event: Event) -> None:
        self.starts += isinstance(event.payload, SwarmStarted | AgentStarted)
        match event.payload:
            case SwarmStarted() as started:
                self._start(started)
            case Spawned() as spawned:
                self._spawn(spawned)
            case AgentStarted() as start:
                self._start_agent(start)
            case AgentNews() as news:
                agent = self.agents[news.agent]
                agent.apply(news, self._time)
                if agent.life == "stopped":
                    self._drop_instructions(agent)
            case TemplateProposed() as template:
                self.proposed[template.name] = template
            case TemplateDecided() as decision:
                del self.proposed[decision.name]
            case _:
                self._apply_to_messages(event)

    def _apply_to_messages(self, event: Event) -> None:
        match event.payload:
            case TurnEnded() as turn:
                self._end_turn(turn)
            case Message() as message:
                self._accept(message)
            case MessageTaken() as step:
                message = self.messages[step.id].message
                self.agents[message.to].taken = message
            case MessageDelivered() as step:
                self._deliver(self.messages[step.id])
            case MessageRequeued() as step:
                self._requeue(self.messages[step.id])
            case MessageDropped() as step:
                self._drop(self.messages[step.id].message)

    def _start(self, started: SwarmStarted) -> None:
        if self.started and dirname(self.started.config) != dirname(started.config):
            for agent in self._all_agents.values():  # Another file has taken the name.
                agent.conversation, agent.owes = None, None
                agent.former_conversation, agent.unanswered = None, []
        self.started = started
        names = {member.name for member in started.members}
        self.agents = {
            name: agent
            for name, agent in self.agents.items()
            if name in names or agent.spawned or agent.queue or agent.is_running or agent.machine
        }
        for member in started.members:
            agent = self.agents[member.name] = self._all_agents.setdefault(
                member.name, AgentState(member)
            )
            agent.member, agent.spawned = member, None
            if agent.life == "stopped":  # The file has taken up the name of one that was removed.
                agent.life = "down"

    def _spawn(self, spawned: Spawned) -> None:
        # A name may be used again. It moves to the end, so that a parent precedes its children.
        self.agents.pop(spawned.member.name, None)
        # Leave to message an earlier agent of this name must not reach the new one.
        for other in (other for other in self.agents.values() if other.spawned):
            peers = tuple(n for n in other.member.can_talk_to if n != spawned.member.name)
            other.member = other.member.model_copy(update={"can_talk_to": peers})
        agent = self._all_agents.setdefault(spawned.member.name, AgentState(spawned.member))
        agent.member, agent.spawned, agent.life = spawned.member, spawned, "down"
        agent.conversation = agent.former_conversation = None
        agent.last_failure, agent.unanswered = "", []
        self.agents[agent.name] = agent

    def _start_agent(self, start: AgentStarted) -> None:
        agent = self.agents[start.agent]
        agent.life, agent.starts, agent.started_at = "starting", agent.starts + 1, self._time
        agent.stalled, agent.status_text, agent.taken, agent.held = "", "", None, False
        agent.blocked, agent.unanswered = None, []
        agent.end_turn(self._time)
        agent.other_session, agent.chosen_conversation = start.session, start.conversation
        agent.machine, agent.away, agent.is_resumed = start.host, "", start.resumed
        agent.relayed = agent.idled = 0
        if not start.resumed:
            agent.former_conversation = agent.conversation or agent.former_conversation
            agent.conversation, agent.owes, agent.reminders, agent.hop = None, None, 0, 0
            self._drop_instructions(agent)
        if start.brief:
            self._accept(start.brief)

    def _drop_instructions(self, agent: AgentState) -> None:
        for message in list(agent.queue.instructions.values()):
            self._drop(message)

    def _accept(self, message: Message) -> None:
        self.messages[message.id] = MessageState(message, self._time)
        recipient = self.agents[message.to]
        recipient.held = False
        recipient.queue.add(message)
        if message.via == "reminder":
            recipient.reminders += 1
        elif message.is_from_agent:
            self.agents[message.sender].owes = None

    def _deliver(self, entry: MessageState) -> None:
        message, agent = entry.message, self.agents[entry.message.to]
        self._drop(message)
        entry.status, entry.delivered_at = "delivered", self._time
        agent.delivered, agent.busy_since, agent.stalled = agent.delivered + 1, self._time, ""
        agent.cut_short = None
        if agent.member.capture != "none":
            agent.unanswered.append(message)
        if message.via != "reminder":
            agent.hop, agent.reminders = message.hop, 0
        may_answer = message.is_from_agent and message.sender in self.peers(agent)
        if may_answer and agent.member.reply_reminder:
            agent.owes = message

    def _requeue(self, entry: MessageState) -> None:
        agent = self.agents[entry.message.to]
        entry.status, entry.delivered_at, entry.is_repeat = "queued", None, True
        agent.unanswered = [given for given in agent.unanswered if given is not entry.message]
        agent.queue.add(entry.message, in_front=True)

    def _drop(self, message: Message) -> None:
        agent = self.agents[message.to]
        self.messages[message.id].status = "dropped"
        agent.queue.discard(message)
        if agent.taken is message:
            agent.taken = None

    def _end_turn(self, turn: TurnEnded) -> None:
        agent = self.agents[turn.agent]
        self.sources.add(turn.source)
        folder, given = dirname(next(iter(turn.files), "")), agent.unanswered
        self.replies.append(
            Reply(agent.name, agent.turns + 1, folder, self._time, given, turn.refused)
        )
        agent.end_turn(self._time)
        agent.turns, agent.unanswered = agent.turns + 1, []
        agent.conversation = turn.conversation or agent.conversation or agent.chosen_conversation
        for other in self.agents.values():
            other.held = False
        for message in turn.messages:
            self._accept(message)
        if not any(message.via == "reminder" for message in turn.messages):
            agent.owes, agent.reminders = None, 0
