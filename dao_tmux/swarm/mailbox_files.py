"""Keeps the files under `.swarm/` in step with the journal. Nothing is read back from them."""

import json
import time
from contextlib import suppress
from pathlib import Path

from dao_core.record.attribution import attribution_of
from dao_core.record.events import Event
from dao_core.record.locks import locked
from dao_core.swarm.events import (
    AgentNews,
    AgentRemoved,
    AgentStarted,
    DeliveryStep,
    Message,
    MessageDelivered,
    Spawned,
    TemplateProposed,
    TurnEnded,
)
from dao_core.swarm.journals import unread_journal
from dao_core.swarm.message_queue import MessageQueue
from dao_core.text import plain
from dao_core.workspace import write_whole
from dao_tmux.swarm.instance import SwarmInstance

# A queue's copy is rewritten once its changes, or the time since the last, have paid for its lines.
_LINES_PER_CHANGE = 20
_LINES_PER_SECOND = 1000


def log_line(event: Event) -> str:
    return f"{event.time} {event}{attribution_of(event.asked_from)}"


def agents_in(event: Event) -> set[str]:
    """Returns the names that an event is about."""
    match event.payload:
        case AgentNews(agent=name) | AgentRemoved(agent=name) | AgentStarted(agent=name):
            return {name}
        case TurnEnded() as turn:
            return {turn.agent, *(name for m in turn.messages for name in (m.sender, m.to))}
        case Message() as message:
            return {message.sender, message.to}
        case DeliveryStep() as step:
            return {step.to}
        case Spawned() as spawned:
            return {spawned.parent, spawned.member.name}
        case TemplateProposed() as template:
            return {template.by, template.agent}
    return set()


class MailboxFiles:
    def __init__(self, instance: SwarmInstance) -> None:
        self._instance = instance
        self._journal = unread_journal(instance.workspace, instance.name)
        self._events: list[Event] = []
        self._journal.on_event = self._events.append
        self._sessions: str | None = None
        self._queues: dict[str, _QueueFile] = {}

    def update(self, *, is_last: bool = False) -> None:
        """A long queue's copy may lag until a later call, unless this one `is_last`."""
        self._journal.refresh()
        if not self._events and not any(file.is_behind for file in self._queues.values()):
            return
        instance, cursor = self._instance, self._instance.run / f"{self._instance.label}.shown"
        # These files are only copies, so a failure to write one must not stop delivery.
        with suppress(OSError), locked(self._journal.run_lock.with_suffix(".mirror")):
            for folder in (instance.run, instance.home / "logs"):
                folder.mkdir(parents=True, exist_ok=True)
            self._journal.refresh()
            shown = int(cursor.read_text()) if cursor.exists() else 0
            for event in self._events:
                if event.seq > shown or shown > self._journal.state.seq:
                    self._append(event)
            write_whole(cursor, str(self._journal.state.seq).encode())
            self._write_sessions()
            for name, agent in self._journal.state.agents.items():
                if name not in self._queues:
                    path = instance.run / f"{name}.queue.jsonl"
                    self._queues[name] = _QueueFile(path, agent.queue)
                self._queues[name].update(at_once=is_last)
        self._events.clear()

    def _append(self, event: Event) -> None:
        home, state = self._instance.home, self._journal.state
        for name in {"swarm", *agents_in(event) & state.agents.keys()}:
            with (home / "logs" / f"{name}.log").open("a", encoding="utf-8") as log:
                log.write(log_line(event) + "\n")
        if isinstance(event.payload, MessageDelivered):
            message = state.messages[event.payload.id].message
            if message.via != "brief" and message.to in state.agents:
                head = f"From: {message.sender}\nId: {message.id}\nDate: {event.time}\n"
                head += f"Reply-To: {message.reply_to}\n" if message.reply_to else ""
                file = home / "inbox" / message.to / f"{event.seq:06}-{message.id}.md"
                file.parent.mkdir(parents=True, exist_ok=True)
                write_whole(file, plain(f"{head}\n{message.body}\n").encode())

    def _write_sessions(self) -> None:
        sessions = "".join(
            f"{json.dumps(agent.name)}:\n  session_id: {json.dumps(agent.conversation)}\n"
            for agent in self._journal.state.agents.values()
            if agent.conversation
        )
        if sessions != self._sessions:
            write_whole(self._instance.home / "sessions.yaml", (sessions or "{}\n").encode())
            self._sessions = sessions


class _QueueFile:
    """The copy of one queue. Rewriting a long one at each change would take quadratic time."""

    def __init__(self, path: Path, queue: MessageQueue) -> None:
        self._path, self._queue = path, queue
        self._shown: int | None = None
        self._written_at = 0.0

    @property
    def is_behind(self) -> bool:
        return self._shown != self._queue.changes

    def update(self, *, at_once: bool) -> None:
        queue = self._queue
        if self.is_behind and (
            at_once
            or self._shown is None
            or (queue.changes - self._shown) * _LINES_PER_CHANGE >= len(queue)
            or (time.monotonic() - self._written_at) * _LINES_PER_SECOND >= len(queue)
        ):
            write_whole(self._path, "".join(m.model_dump_json() + "\n" for m in queue).encode())
            self._shown, self._written_at = queue.changes, time.monotonic()
