"""Watches one agent's screen for what no hook reports: drafts, dialogs and turns cut short."""

import time
from contextlib import suppress
from dataclasses import replace

from dao_core.swarm.agent_state import AgentState
from dao_core.swarm.cli_screens import SCREENS, UNKNOWN
from dao_core.swarm.config import Agent
from dao_core.swarm.events import (
    AgentBlocked,
    AgentFailed,
    AgentInterrupted,
    AgentNews,
    AgentSettled,
    AgentUnblocked,
    AgentWorking,
)
from dao_core.swarm.screen import letters
from dao_core.swarm.sight import Screen, Sight, read_screen
from dao_core.workspace import write_whole
from dao_tmux.swarm.causes import fit_for_record
from dao_tmux.swarm.instance import SwarmInstance
from dao_tmux.swarm.terminal import Glance, Terminal

_STILL_S = 3
"""A CLI at work keeps redrawing. One that has been still this long has called any hook it will."""
_LINGER_S = 2
"""A CLI goes on showing its spinner for a moment after the hook that ends its turn."""
_REPRINT_S = 0.1
_ENDING_LETTERS = 5


class Lookout:
    """Serves one life of one agent. The router and a delivery take turns to use it."""

    def __init__(
        self, instance: SwarmInstance, agent: Agent, state: AgentState, terminal: Terminal
    ) -> None:
        self.terminal = terminal
        self.sight = Sight()
        self.looked_at = 0.0
        self._instance, self._agent, self._state = instance, agent, state
        self._starts = state.starts
        self._prompt_file = instance.live / agent.name / "usual-prompt"
        self._usual_prompt = ""
        self._screen: Screen | None = None
        self._changed_at = 0.0
        self._had_box = self._is_ours = False
        self._unsent_line = ""
        self._ending = ("", "")
        if state.life == "ready":
            with suppress(OSError):
                self._usual_prompt = self._prompt_file.read_text("utf-8")

    def learn_prompt(self) -> None:
        """What stands before the cursor of a program that has just become ready is its prompt."""
        line = self.look().before_cursor
        self._usual_prompt = line if line.strip() and not line.rstrip()[-1].isalnum() else ""
        write_whole(self._prompt_file, self._usual_prompt.encode())

    def look(self) -> Sight:
        self.take_in(self.terminal.glance().result())
        return self.sight

    def look_before_typing(self) -> Sight:
        """With no prompt, only the system knows a draft from output. Ctrl-R has it show a draft."""
        sight = self.look()
        is_unclear = sight.before_cursor.strip() and not (sight.has_prompt or self.obstacle())
        if is_unclear and not self._is_ours and self.terminal.reads_lines():
            self.terminal.press("C-r")
            time.sleep(_REPRINT_S)
            self._unsent_line = self.look().before_cursor
            return self.look()
        return sight

    def take_in(self, printed: str) -> None:
        mark, screen = Glance.parse(printed)
        screen = screen._replace(reads_lines=self.terminal.reads_lines())
        self.looked_at = time.time()
        if screen != self._screen:
            self._screen, self._changed_at = screen, self.looked_at
        sight = read_screen(screen, SCREENS.get(self._agent.cli, UNKNOWN), self._usual_prompt)
        self._had_box |= sight.has_box and self._state.life == "ready"
        if self._had_box and not sight.has_box and not sight.dialog and not sight.has_prompt:
            sight = Sight(dialog="something covers its input box")
        if not sight.before_cursor.startswith(self._unsent_line):
            self._unsent_line = ""
        self._is_ours = mark.endswith(" pasted")
        if self._is_ours and sight.dialog and self._is_pasted(sight.dialog, sight.before_cursor):
            sight = replace(sight, dialog="")
        self.sight = replace(sight, draft="" if self._is_ours else sight.draft or self._unsent_line)

    def _is_pasted(self, *shown: str) -> bool:
        """A message that is not yet submitted may itself end like a question or a menu."""
        message = self._state.taken
        ending = letters(message.body)[-_ENDING_LETTERS:] if message else ""
        return bool(ending) and any(ending in letters(text) for text in shown)

    def obstacle(self) -> AgentBlocked | None:
        """A draft's words are the person's own, and stay out of the record."""
        name = self._agent.name
        if self.sight.dialog:
            return AgentBlocked(agent=name, by="dialog", text=self._cause(self.sight.dialog))
        if self.sight.draft and self._state.queue and self._state.life == "ready":
            return AgentBlocked(agent=name, by="draft", text="unsent text is in its input box")
        return None

    def record(self) -> None:
        """Records how the last sight differs from the record."""
        with self._instance.reading():
            if not (self._obstacle_news() or self._turn_news()):
                return
        with self._instance.writing():
            if self._state.is_running and self._state.starts == self._starts:
                if news := self._obstacle_news():
                    self._instance.emit(news, sync=False)
                if news := self._turn_news():
                    self._ending = (self.sight.conversation, self.sight.failure)
                    self._instance.emit(news, sync=False)

    def _obstacle_news(self) -> AgentNews | None:
        seen, recorded = self.obstacle(), self._state.blocked
        if not seen:
            return AgentUnblocked(agent=self._agent.name) if recorded else None
        if recorded and (recorded.by, recorded.text) == (seen.by, seen.text):
            return None
        # Mail that has just been submitted can stay in the box for a moment.
        is_early = seen.by == "draft" and time.time() - self._state.busy_since < _LINGER_S
        return None if is_early and not recorded else seen

    def _turn_news(self) -> AgentNews | None:
        sight, state, name = self.sight, self._state, self._agent.name
        if not sight.has_box or state.life != "ready" or self._instance.spooled(name):
            return None
        if sight.is_working:
            is_new = not state.in_turn and self.looked_at - state.turn_ended_at > _LINGER_S
            return AgentWorking(agent=name) if is_new else None
        if time.time() - max(self._changed_at, state.busy_since) < _STILL_S:
            return None
        # A turn that the person typed may have failed between two looks.
        is_unseen = not state.cut_short and self._ending != (sight.conversation, sight.failure)
        if sight.failure and (state.in_turn or is_unseen):
            return AgentFailed(agent=name, text=self._cause(sight.failure))
        if not state.in_turn:
            return None
        if sight.is_interrupted or sight.draft:
            return AgentInterrupted(agent=name)
        return None if self._agent.capture == "pane" else AgentSettled(agent=name)

    def _cause(self, text: str) -> str:
        return fit_for_record(self._instance, text, self._agent.env)
