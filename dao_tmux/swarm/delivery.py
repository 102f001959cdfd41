"""Types into one agent's pane, and records what tmux says has been submitted."""

import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path

from dao_core.errors import DaoError
from dao_core.swarm.agent_state import AgentState
from dao_core.swarm.config import Swarm
from dao_core.swarm.events import (
    AgentNews,
    AgentReady,
    AgentStalled,
    Message,
    MessageDelivered,
    MessageTaken,
)
from dao_core.workspace import write_whole
from dao_tmux.swarm.input_box import DialogShows, InputBox
from dao_tmux.swarm.instance import SwarmInstance
from dao_tmux.swarm.lookout import Lookout
from dao_tmux.swarm.pane_watch import baseline_file, text_to_type
from dao_tmux.swarm.router_control import notify_router

_RETRY_S = 2
_LOOK_AGAIN_S = 0.05


class Delivery(threading.Thread):
    """Makes its agent ready, or delivers one message. An agent has only one, so keys never mix."""

    def __init__(
        self, instance: SwarmInstance, swarm: Swarm, agent: AgentState, lookout: Lookout
    ) -> None:
        super().__init__(daemon=True)
        self.is_submitting = False
        """A turn that ends now must wait, or it would be counted before its message."""
        self.is_done = False
        self._instance, self._swarm, self._terminal = instance, swarm, lookout.terminal
        self._lookout = lookout
        self._agent, self._starts = agent, agent.starts
        self._folder = instance.live / agent.name
        self._input_box = InputBox(swarm, swarm.agents[agent.name], lookout, self._folder)

    def run(self) -> None:
        try:
            if self._agent.life == "starting":
                self._make_ready()
            elif self._is_clear() and (message := self._take()):
                self._deliver(message)
        except DialogShows:
            self._lookout.record()
        except Exception as error:
            self.is_submitting = False
            self._stall(error)
            time.sleep(_RETRY_S)
        finally:
            self.is_submitting, self.is_done = False, True
            notify_router(self._instance)

    def _make_ready(self) -> None:
        self._input_box.await_ready(self._agent.started_at)
        self._lookout.learn_prompt()
        if self._agent.member.capture == "pane":
            screen = self._terminal.screen()
            write_whole(baseline_file(self._instance, self._agent.name), screen.encode())
        self._record(AgentReady(agent=self._agent.name))

    def _is_clear(self) -> bool:
        """Looks as late as it can, and leaves the message in the queue if the way is not clear."""
        time.sleep(self._swarm.send_delay_ms / 1000)
        self._lookout.look_before_typing()
        if not self._lookout.obstacle():
            return True
        self._lookout.record()
        time.sleep(_LOOK_AGAIN_S)
        return False

    def _take(self) -> Message | None:
        with self._instance.writing() as state:
            message = state.next_for(self._agent, time.time()) if self._is_current() else None
            if message and not self._agent.taken:
                self._instance.emit(MessageTaken(id=message.id, to=message.to), sync=False)
            return message

    def _deliver(self, message: Message) -> None:
        self._input_box.paste(message.id, text_to_type(self._instance, self._swarm, message))
        (self._folder / "done").unlink(missing_ok=True)
        self.is_submitting = True
        self._terminal.submit(message.id, last_submitted_file(self._instance, message.to))
        record_delivery(self._instance, message.to)

    def _stall(self, error: Exception) -> None:
        if not self._folder.exists():
            return  # The project has been moved or removed, which ends this router.
        reason = str(error)
        if not isinstance(error, DaoError):
            traceback.print_exception(error)
            reason = f"{type(error).__name__}; see run/router.log"
        with suppress(DaoError):
            if reason != self._agent.stalled:
                self._record(AgentStalled(agent=self._agent.name, text=reason))

    def _record(self, news: AgentNews) -> None:
        with self._instance.writing():
            if self._is_current():
                self._instance.emit(news, sync=False)

    def _is_current(self) -> bool:
        return self._agent.is_running and self._agent.starts == self._starts


def last_submitted_file(instance: SwarmInstance, agent: str) -> Path:
    """tmux writes here the id of the last message after which Enter was pressed."""
    return instance.live / agent / "receipt"


def record_delivery(instance: SwarmInstance, agent: str) -> None:
    with suppress(FileNotFoundError), instance.writing() as state:
        id = last_submitted_file(instance, agent).read_text(errors="replace")
        if (mail := state.messages.get(id)) and mail.status == "queued":
            instance.emit(MessageDelivered(id=id, to=mail.message.to))


def record_deliveries(instance: SwarmInstance) -> None:
    """Records each Enter that a router pressed and did not live to record."""
    with instance.reading() as state:
        waiting = [agent.name for agent in state.agents.values() if agent.queue]
    for agent in waiting:
        record_delivery(instance, agent)
