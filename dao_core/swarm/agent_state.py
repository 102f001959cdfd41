"""How one agent of a swarm stands, and what each piece of news about it changes."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from dao_core.swarm.events import (
    AgentAway,
    AgentBack,
    AgentBlocked,
    AgentDown,
    AgentExited,
    AgentFailed,
    AgentHeld,
    AgentIdle,
    AgentInterrupted,
    AgentNews,
    AgentReady,
    AgentSettled,
    AgentStalled,
    AgentStopped,
    AgentUnblocked,
    AgentWorking,
    Member,
    Message,
    NeedNotified,
    OutpostClosed,
    Spawned,
    StatusSet,
)
from dao_core.swarm.message_queue import MessageQueue

Life = Literal["down", "starting", "ready", "exited", "stopped"]
"""An agent is `stopped` when its parent or a person has ended it for good."""


class Condition(NamedTuple):
    """How an agent stands, as far as that does not depend on the time."""

    state: str
    cause: str = ""
    needs_you: bool = False


@dataclass
class AgentState:
    member: Member
    spawned: Spawned | None = None
    life: Life = "down"
    starts: int = 0
    started_at: float = 0
    stalled: str = ""
    status_text: str = ""
    queue: MessageQueue = field(default_factory=MessageQueue)
    taken: Message | None = None
    """This message may be in the input box already, so nothing else is typed before it."""
    held: bool = False
    delivered: int = 0
    completed: int = 0
    busy_since: float = 0
    turns: int = 0
    hop: int = 0
    owes: Message | None = None
    reminders: int = 0
    conversation: str | None = None
    former_conversation: str | None = None
    """The last one that a fresh start left behind."""
    chosen_conversation: str | None = None
    """It can be resumed only once a turn of it has ended."""
    other_session: str | None = None
    """Its tmux session, where another swarm had the usual name."""
    unanswered: list[Message] = field(default_factory=list)
    """These were delivered since its last turn ended."""
    own_turn: AgentWorking | None = None
    """The turn that is running, if no mail began it."""
    turn_ended_at: float = 0
    cut_short: AgentFailed | AgentInterrupted | None = None
    """How its last turn ended, if not with a reply."""
    blocked: AgentBlocked | None = None
    exit: AgentExited | None = None
    last_failure: str = ""
    """The cause of its last crash or failed turn. It outlives a restart."""
    since: float | None = None
    """When its `condition` began."""
    notified_since: float | None = None
    machine: str | None = None
    """The other machine on which it runs, or has yet to be ended."""
    away: str = ""
    """Why that machine cannot be reached."""
    is_resumed: bool = False
    relayed: int = 0
    """The last event of this life that was taken in from the other side's log."""
    idled: int = 0
    """The event by which a person last marked it idle in this life."""

    @property
    def name(self) -> str:
        return self.member.name

    @property
    def session(self) -> str:
        return self.other_session or self.member.session

    @property
    def start_command(self) -> str:
        """What starts it again, and loses nothing."""
        resumes = " --resume" if self.conversation or self.unanswered else ""
        return f"dao swarm up --only {self.name}{resumes}"

    @property
    def parent(self) -> str | None:
        return self.spawned.parent if self.spawned and not self.is_added else None

    @property
    def is_added(self) -> bool:
        return bool(self.spawned and self.spawned.is_added)

    @property
    def queued_mail(self) -> int:
        """First prompts and reminders are not counted, since a fresh start drops them."""
        return len(self.queue.mail)

    @property
    def is_running(self) -> bool:
        return self.life in ("starting", "ready")

    @property
    def in_turn(self) -> bool:
        awaits_reply = self.delivered > self.completed and self.member.capture != "none"
        return awaits_reply or self.own_turn is not None

    @property
    def has_unfinished_turn(self) -> bool:
        """Whether resuming has work to take up: a turn that was running, or one that failed."""
        is_typed = self.own_turn is not None and not self.own_turn.is_guess
        is_open = self.delivered > self.completed or isinstance(self.cut_short, AgentFailed)
        return is_typed or (is_open and bool(self.unanswered))

    @property
    def condition(self) -> Condition:
        if self.life == "exited" and self.exit:
            return Condition("exited", self.exit.text, self.exit.is_crash)
        if not self.is_running:
            return Condition(self.life, f"it ends when {self.machine} is back" if self.away else "")
        if self.away:
            return Condition("away", self.away)
        if self.blocked and (self.blocked.by == "dialog" or not self.in_turn):
            return Condition("waiting", self.blocked.text, True)
        if self.stalled:
            return Condition("stalled", self.stalled, True)
        if isinstance(self.cut_short, AgentFailed):
            return Condition("failed", self.cut_short.text, True)
        if self.cut_short:
            return Condition("waiting", "its turn was interrupted", True)
        if self.life == "starting":
            return Condition("starting")
        return Condition("busy" if self.in_turn else "idle")

    def end_turn(self, time: float) -> None:
        # Not one more: a CLI may fold a second message into the turn that is running.
        self.completed, self.turn_ended_at = self.delivered, time
        self.own_turn = self.cut_short = None

    def apply(self, news: AgentNews, time: float) -> None:
        _apply_news(self, news)
        _apply_turn_news(self, news, time)


def _apply_news(agent: AgentState, news: AgentNews) -> None:
    match news:
        case AgentReady():
            agent.life, agent.stalled = "ready", ""
        case AgentStalled():
            agent.stalled = news.text
        case AgentIdle() | AgentHeld():
            agent.held = isinstance(news, AgentHeld)
        case StatusSet():
            agent.status_text = news.text
        case AgentExited():
            agent.life, agent.stalled, agent.exit = "exited", "", news
            agent.last_failure = news.text if news.is_crash else agent.last_failure
        case NeedNotified():
            agent.notified_since = news.since
        case AgentDown():
            agent.life, agent.stalled, agent.taken = "down", "", None
        case AgentStopped():
            agent.life, agent.stalled, agent.taken = "stopped", "", None
        case AgentAway() | AgentBack():
            agent.away = news.text
        case OutpostClosed():
            agent.machine, agent.away = None, ""


def _apply_turn_news(agent: AgentState, news: AgentNews, time: float) -> None:
    match news:
        case AgentWorking():
            agent.own_turn, agent.cut_short, agent.busy_since = news, None, time
        case AgentIdle() | AgentHeld() | AgentSettled():
            agent.end_turn(time)
        case AgentFailed() | AgentInterrupted():
            agent.end_turn(time)
            agent.cut_short, agent.last_failure = news, news.text or agent.last_failure
            if isinstance(news, AgentInterrupted) and agent.member.capture == "hook":
                agent.unanswered = []  # A person stopped this work, so no resume takes it up.
        case AgentBlocked():
            agent.blocked = news
        case AgentUnblocked():
            if agent.blocked and agent.blocked.by == "dialog":
                agent.busy_since = time  # The wait for a person does not count against the turn.
            agent.blocked = None
