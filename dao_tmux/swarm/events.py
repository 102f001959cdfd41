"""What a swarm's log holds."""

from typing import Literal

from pydantic import Field

from dao_core.model import Model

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


class SwarmStarted(Model):
    name: str
    config: str
    """Relative to the folder that holds `.dao/`."""
    members: tuple[Member, ...]
    busy_timeout_ms: int
    ready_timeout_ms: int
    max_message_bytes: int
    max_messages_per_minute: int


class Message(Model):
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


class Step(Model):
    """A message is taken for typing, delivered or dropped."""

    id: str
    to: str


class Refusal(Model):
    to: str | None
    reason: str


class AgentStarted(Model):
    agent: str
    resumed: bool
    brief: Message | None


class AgentNews(Model):
    """It is ready, stalled, idle, exited or stopped, or has set its status."""

    agent: str
    text: str = ""


class Spawned(Model):
    member: Member
    parent: str
    kind: str
    """The type or template that it was made from."""
    prompt: str


class TurnEnded(Model):
    """One event holds all that a turn sends, so that a crash cannot leave half of it sent."""

    agent: str
    source: str
    """Names the hook's payload or the screen, so that neither is read twice."""
    conversation: str | None
    messages: tuple[Message, ...]
    refused: tuple[Refusal, ...]
    files: dict[str, str]


class TemplateProposed(Model):
    name: str
    by: str
    agent: str
    model: str | None = None
    effort: str | None = None
    prompt: str | None = None


class TemplateDecided(Model):
    name: str
    accepted: bool
