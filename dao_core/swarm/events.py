"""What a swarm's log holds."""

from typing import Literal

from pydantic import Field

from dao_core.model import Model, is_empty
from dao_core.record.events import Event, EventTable, Payload
from dao_core.text import counted

KIND = "swarm"
USER, SWARM = "user", "swarm"
"""The senders that are not agents: a person, and the router itself."""
NAME = "[A-Za-z0-9_][A-Za-z0-9_-]*"

Via = Literal["person", "send", "tool", "tag", "forward", "brief", "reminder", "notice"]


class Member(Model):
    """What routing needs to know of an agent, so that a sender reads no configuration."""

    name: str = Field(pattern=f"^{NAME}$")
    type: str
    session: str
    capture: str
    can_talk_to: tuple[str, ...]
    busy_check: bool
    reply_reminder: bool
    host: str | None = Field(default=None, exclude_if=is_empty)


class Relayable(Payload):
    """It may have happened at an outpost, which is where an agent lives on another machine."""

    relayed: int = Field(default=0, exclude_if=is_empty)
    """Its number in the other side's log. One line thus holds both the news and the cursor."""


class SwarmStarted(Payload):
    event_type = "swarm.started"

    name: str
    config: str
    """Relative to the folder that holds `.dao/`."""
    members: tuple[Member, ...]
    busy_timeout_ms: int
    ready_timeout_ms: int
    max_message_bytes: int
    max_messages_per_minute: int

    def narrate(self, event: Event) -> str:
        listed = counted(len(self.members), "agent") if self.members else "it has no file"
        return f"swarm {self.name} is up: {listed}"


class Message(Relayable):
    event_type = "message.accepted"

    # A log may come with a repository, and ids and names end up in paths and tmux commands.
    id: str = Field(pattern=r"^m-[0-9a-f]+$")
    sender: str = Field(alias="from")
    to: str
    via: Via
    body: str
    """Empty for a brief, which names paths of this machine and so stays out of the record."""
    reply_to: str | None = None
    hop: int = 0
    ignore_busy: bool = False

    @property
    def is_from_agent(self) -> bool:
        return self.via in ("send", "tool", "tag", "forward")

    @property
    def is_instruction(self) -> bool:
        """Made for one life of one agent. It goes ahead of mail, and may show tags."""
        return self.via in ("brief", "reminder")

    def narrate(self, event: Event) -> str:
        return f"{self.sender} -> {self.to} ({self.id}): {self.body[:600]}"


class DeliveryStep(Relayable):
    """What happened to a message that had been accepted."""

    id: str
    to: str


class MessageTaken(DeliveryStep):
    event_type = "message.taken"
    narration = "typing {id} into {to}"


class MessageDelivered(DeliveryStep):
    event_type = "message.delivered"
    narration = "delivered {id} to {to}"


class MessageRequeued(DeliveryStep):
    event_type = "message.requeued"
    narration = "{id} is first in the queue of {to} again, since its turn was cut off"


class MessageDropped(DeliveryStep):
    event_type = "message.dropped"
    narration = "dropped {id} from the queue of {to}"


class Refusal(Model):
    to: str | None
    reason: str


class AgentStarted(Payload):
    event_type = "agent.started"

    agent: str
    resumed: bool
    brief: Message | None
    session: str | None = Field(default=None, exclude_if=is_empty)
    """Given only where another swarm had the member's own session name."""
    conversation: str | None = Field(default=None, exclude_if=is_empty)
    """The id that `dao` chose, for a CLI that reports none."""
    host: str | None = Field(default=None, exclude_if=is_empty)
    """The machine that is to start it. Its outpost there is open until `outpost.closed`."""

    def narrate(self, event: Event) -> str:
        where = f" on {self.host}" if self.host else ""
        return f"{self.agent} {'resumed' if self.resumed else 'started'}{where}"


class AgentNews(Relayable):
    """A change in how one agent stands."""

    agent: str
    text: str = ""


class AgentReady(AgentNews):
    event_type = "agent.ready"
    narration = "{agent} is ready"


class AgentStalled(AgentNews):
    event_type = "agent.stalled"
    narration = "{agent} is stalled: {text}"


class AgentWorking(AgentNews):
    """A turn has begun that no mail began, such as one that a person typed."""

    event_type = "agent.working"
    narration = "{agent} began a turn"

    is_guess: bool = False
    """Only its pane has changed. That may be a clock, so it keeps no mail back."""


class AgentBlocked(AgentNews):
    event_type = "agent.blocked"
    narration = "{agent} waits for you: {text}"

    by: Literal["dialog", "draft"]


class AgentUnblocked(AgentNews):
    event_type = "agent.unblocked"
    narration = "{agent} can be typed into again"


class AgentFailed(AgentNews):
    event_type = "agent.failed"
    narration = "the turn of {agent} failed: {text}"


class AgentInterrupted(AgentNews):
    event_type = "agent.interrupted"
    narration = "the turn of {agent} was interrupted"


class AgentSettled(AgentNews):
    event_type = "agent.settled"
    narration = "the turn of {agent} ended without a reply"


class NeedNotified(AgentNews):
    event_type = "agent.notified"
    narration = "notify was run for {agent} ({text})"

    since: float | None


class AgentIdle(AgentNews):
    event_type = "agent.idle"
    narration = "{agent} was marked idle"


class AgentHeld(AgentNews):
    event_type = "agent.held"
    narration = "{agent} was marked idle, and its queue held"


class StatusSet(AgentNews):
    event_type = "agent.status"
    narration = "{agent} says: {text}"


class AgentExited(AgentNews):
    event_type = "agent.exited"

    is_crash: bool = False

    def narrate(self, event: Event) -> str:
        return f"{self.agent} exited: {self.text}" if self.text else f"{self.agent} exited"


class AgentDown(AgentNews):
    event_type = "agent.down"
    narration = "{agent} was taken down"


class AgentStopped(AgentNews):
    event_type = "agent.stopped"
    narration = "{agent} was stopped"


class AgentAway(AgentNews):
    event_type = "agent.away"
    narration = "{agent} is away: {text}"


class AgentBack(AgentNews):
    event_type = "agent.back"
    narration = "the machine of {agent} answers again"


class OutpostClosed(AgentNews):
    event_type = "outpost.closed"
    narration = "{agent} has ended on {text}"


class OutpostAbandoned(OutpostClosed):
    event_type = "outpost.abandoned"
    narration = "{agent} was given up, and may still run on {text}"


class AgentRemoved(Payload):
    """Says who asked for it. `agent.stopped` follows."""

    event_type = "agent.removed"
    narration = "{by} removed {agent}"

    agent: str
    by: str


class KeptTemplate(Model):
    """What a template said at one time, since it may be edited or removed later."""

    agent: str
    model: str | None = None
    effort: str | None = None
    prompt: str | None = None


class Spawned(Payload):
    event_type = "agent.spawned"

    member: Member
    parent: str
    """The agent that spawned it, or `user` where a person added it."""
    kind: str
    """The type or template that it was made from."""
    prompt: str
    template: KeptTemplate | None = Field(default=None, exclude_if=is_empty)
    model: str | None = Field(default=None, exclude_if=is_empty)
    effort: str | None = Field(default=None, exclude_if=is_empty)
    workdir: str | None = Field(default=None, exclude_if=is_empty)
    """Relative to the folder of the swarm's file, or as it was given for another machine."""
    worktree: bool = Field(default=False, exclude_if=is_empty)

    @property
    def is_added(self) -> bool:
        return self.parent == USER

    def narrate(self, event: Event) -> str:
        verb = "added" if self.is_added else "spawned"
        return f"{self.parent} {verb} {self.member.name} ({self.kind})"


class TurnEnded(Relayable):
    """One event holds all that a turn sends, so that a crash cannot leave half of it sent."""

    event_type = "agent.replied"

    agent: str
    source: str
    """Names the hook's payload or the screen, so that neither is read twice."""
    conversation: str | None
    messages: tuple[Message, ...]
    refused: tuple[Refusal, ...]
    files: dict[str, str]

    def narrate(self, event: Event) -> str:
        sent = [
            f"{'reminded' if m.via == 'reminder' else 'to ' + m.to} ({m.id})" for m in self.messages
        ]
        refused = [f"not sent to {r.to or 'anyone'}: {r.reason}" for r in self.refused]
        return "; ".join([f"{self.agent} ended a turn", *sent, *refused])


class TemplateProposed(Payload):
    event_type = "template.proposed"
    narration = "{by} proposed the template {name}"

    name: str
    by: str
    agent: str
    model: str | None = None
    effort: str | None = None
    prompt: str | None = None


class TemplateDecided(Payload):
    event_type = "template.decided"

    name: str
    accepted: bool
    edited: KeptTemplate | None = Field(default=None, exclude_if=is_empty)
    """What was stored, where the person changed the proposal."""

    @property
    def outcome(self) -> str:
        if self.edited:
            return "accepted, with changes"
        return "accepted" if self.accepted else "declined"

    def narrate(self, event: Event) -> str:
        return f"the template {self.name} was {self.outcome}"


EVENTS = EventTable(
    SwarmStarted,
    Spawned,
    AgentRemoved,
    AgentStarted,
    TurnEnded,
    TemplateProposed,
    TemplateDecided,
    AgentReady,
    AgentStalled,
    AgentWorking,
    AgentBlocked,
    AgentUnblocked,
    AgentFailed,
    AgentInterrupted,
    AgentSettled,
    NeedNotified,
    AgentIdle,
    AgentHeld,
    StatusSet,
    AgentExited,
    AgentDown,
    AgentStopped,
    AgentAway,
    AgentBack,
    OutpostClosed,
    OutpostAbandoned,
    Message,
    MessageTaken,
    MessageDelivered,
    MessageRequeued,
    MessageDropped,
)
