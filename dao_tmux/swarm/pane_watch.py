"""Sees a turn end in an agent that has no hook: its pane has changed, and then stayed quiet."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from dao_core.errors import HostError
from dao_core.model import digest
from dao_core.swarm.agent_state import AgentState
from dao_core.swarm.config import Swarm
from dao_core.swarm.events import AgentSettled, AgentWorking, Message
from dao_core.swarm.screen import new_reply, shows_prompt
from dao_core.swarm.sight import Sight
from dao_core.swarm.wire_format import typed_again, typed_text
from dao_core.workspace import write_whole
from dao_tmux.hosts.tmux_server import LIST_PANES
from dao_tmux.swarm.instance import SwarmInstance
from dao_tmux.swarm.terminal import TmuxBatcher, capture
from dao_tmux.swarm.turns import end_turn

Look = Callable[[AgentState], Sight]


def baseline_file(instance: SwarmInstance, agent: str) -> Path:
    """The file holds the screen as it was when the last turn ended."""
    return instance.live / agent / "baseline"


def text_to_type(instance: SwarmInstance, swarm: Swarm, message: Message) -> str:
    file = instance.live / message.to / "brief.md"
    brief = file.read_text("utf-8") if message.via == "brief" else ""
    text = typed_text(swarm, swarm.agents[message.to], message, brief)
    return typed_again(text) if instance.state.messages[message.id].is_repeat else text


@dataclass
class _SeenScreen:
    screen: str
    seen_at: float
    changed_at: float
    is_read: bool = False


class PaneWatch:
    def __init__(self, instance: SwarmInstance, calls: TmuxBatcher) -> None:
        self._instance = instance
        self._calls = calls
        self._seen: dict[tuple[str, int], _SeenScreen] = {}

    def poll(self, swarm: Swarm, agents: list[AgentState], look: Look) -> None:
        """While no pane has output, this is one tmux call for all of them."""
        panes = self._instance.panes(self._calls.submit(LIST_PANES).result())
        now, asked = time.time(), {}
        for agent in agents:
            seen, pane = self._seen.get((agent.name, agent.starts)), panes.get(agent.name)
            if pane and (not seen or pane.active_at >= int(seen.seen_at)):
                asked[agent.name] = self._calls.submit(capture(pane.id, swarm.pane_scrollback))
        for agent in agents:
            key = (agent.name, agent.starts)
            with suppress(HostError):  # The pane has just gone.
                if agent.name in asked:
                    screen, seen = asked[agent.name].result(), self._seen.get(key)
                    if not seen or seen.screen != screen:
                        goes_on = bool(seen and not seen.is_read)
                        seen = self._seen[key] = _SeenScreen(screen, now, now)
                        if goes_on and not agent.in_turn:
                            self._guess_turn(agent, screen, look)
                    seen.seen_at = now
                if seen := self._seen.get(key):
                    self._read_if_over(swarm, agent, seen, look, now)

    def _read_if_over(
        self, swarm: Swarm, agent: AgentState, seen: _SeenScreen, look: Look, now: float
    ) -> None:
        is_at_dialog = agent.blocked and agent.blocked.by == "dialog"
        if is_at_dialog or (seen.is_read and not (agent.unanswered or agent.own_turn)):
            return
        quiet_s = now - max(seen.changed_at, agent.busy_since)
        hint = swarm.agents[agent.name].ready_hint or ""
        if quiet_s * 1000 < swarm.pane_idle_ms or not shows_prompt(seen.screen, hint):
            return
        sight = look(agent)
        if not (sight.dialog or sight.is_working):
            if agent.in_turn or agent.unanswered or not sight.draft:  # Typing is no reply.
                self._read(swarm, agent, seen.screen)
            seen.is_read = True

    def _guess_turn(self, agent: AgentState, screen: str, look: Look) -> None:
        """A pane that keeps gaining text, which nobody is typing, is at work."""
        file = baseline_file(self._instance, agent.name)
        if file.exists() and new_reply(file.read_text("utf-8"), screen, ()).strip():
            sight = look(agent)
            if not (sight.draft or sight.dialog or sight.has_box):
                self._instance.emit(AgentWorking(agent=agent.name, is_guess=True), sync=False)

    def _read(self, swarm: Swarm, agent: AgentState, screen: str) -> None:
        instance, file = self._instance, baseline_file(self._instance, agent.name)
        before = file.read_text("utf-8") if file.exists() else screen
        typed = [(m, text_to_type(instance, swarm, m)) for m in agent.unanswered]
        reply = new_reply(before, screen, (text for _, text in typed))
        if reply.strip() or typed:
            echoed = "\n".join(text for message, text in typed if message.is_instruction)
            source = digest(agent.name, agent.starts, agent.delivered, before, screen)[:16]
            end_turn(instance, swarm, agent.name, reply, source, echoed=echoed)
        elif agent.own_turn:
            instance.emit(AgentSettled(agent=agent.name), sync=False)
        write_whole(file, screen.encode())
