"""Keeps the files under `.swarm/` in step with the journal. Nothing is read back from them."""

import json
from contextlib import suppress
from pathlib import Path

from dao_core.events import Event
from dao_core.record.locks import locked
from dao_core.text import plain
from dao_core.workspace import write_whole
from dao_tmux.swarm.site import Site
from dao_tmux.swarm.state import unread_journal


def log_line(event: Event) -> str:
    return f"{event.time} {event}"


def agents_in(event: Event) -> set[str]:
    """The names that an event is about."""
    parts = [event.data, *event.data.get("messages", ()), event.data.get("member", {})]
    names = {part.get(key) for part in parts for key in ("agent", "from", "to", "parent", "by")}
    return {name for name in names | {parts[-1].get("name")} if isinstance(name, str)}


class Mirror:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._journal = unread_journal(site.workspace, site.name)
        self._events: list[Event] = []
        self._journal.on_event = self._events.append
        self._written: dict[Path, str] = {}

    def update(self) -> None:
        self._journal.refresh()
        if not self._events:
            return
        site, cursor = self._site, self._site.run / f"{self._site.label}.shown"
        # These are views: that one cannot be written must not stop the mail.
        with suppress(OSError), locked(self._journal.run_lock.with_suffix(".mirror")):
            for folder in (site.run, site.home / "logs"):
                folder.mkdir(parents=True, exist_ok=True)
            self._journal.refresh()
            shown = int(cursor.read_text()) if cursor.exists() else 0
            for event in self._events:
                if event.seq > shown or shown > self._journal.state.seq:
                    self._show(event)
            write_whole(cursor, str(self._journal.state.seq).encode())
            self._show_state()
        self._events.clear()

    def _show(self, event: Event) -> None:
        home, state = self._site.home, self._journal.state
        for name in {"swarm", *agents_in(event) & state.agents.keys()}:
            with (home / "logs" / f"{name}.log").open("a", encoding="utf-8") as log:
                log.write(log_line(event) + "\n")
        if event.type == "message.delivered":
            message = state.mail[event.data["id"]].message
            if message.via != "brief" and message.to in state.agents:
                head = f"From: {message.sender}\nId: {message.id}\nDate: {event.time}\n"
                head += f"Reply-To: {message.reply_to}\n" if message.reply_to else ""
                file = home / "inbox" / message.to / f"{event.seq:06}-{message.id}.md"
                self._write(file, plain(f"{head}\n{message.body}\n"))

    def _show_state(self) -> None:
        agents = self._journal.state.agents.values()
        sessions = "".join(
            f"{json.dumps(agent.name)}:\n  session_id: {json.dumps(agent.conversation)}\n"
            for agent in agents
            if agent.conversation
        )
        views = {self._site.home / "sessions.yaml": sessions or "{}\n"}
        for agent in agents:
            queued = "".join(message.model_dump_json() + "\n" for message in agent.queue)
            views[self._site.run / f"{agent.name}.queue.jsonl"] = queued
        for path, text in views.items() - self._written.items():
            self._write(path, text)
        self._written = views

    def _write(self, path: Path, text: str) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, text.encode())
