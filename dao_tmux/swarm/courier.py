"""Does one agent's typing, on a thread of its own: that is the lock on its pane."""

import threading
import time
import traceback
from contextlib import suppress

from dao_core.errors import DaoError
from dao_core.workspace import write_whole
from dao_tmux.swarm.bell import ring
from dao_tmux.swarm.config import Swarm
from dao_tmux.swarm.events import AgentNews, Message, Step
from dao_tmux.swarm.pane_watch import baseline_file
from dao_tmux.swarm.receipts import receipt_file, record_delivery
from dao_tmux.swarm.site import Site
from dao_tmux.swarm.state import Resident
from dao_tmux.swarm.terminal import Terminal
from dao_tmux.swarm.typist import Typist
from dao_tmux.swarm.wire_format import typed_text

_RETRY_S = 2


class Courier(threading.Thread):
    """Makes its agent ready, or delivers one message."""

    def __init__(self, site: Site, swarm: Swarm, resident: Resident, terminal: Terminal) -> None:
        super().__init__(daemon=True)
        self.is_submitting = False
        """A turn that ends now must wait, or it would be counted before its message."""
        self.is_done = False
        self._site, self._swarm, self._resident, self._terminal = site, swarm, resident, terminal
        self._agent, self._starts = swarm.agents[resident.name], resident.starts
        self._folder = site.live / resident.name
        self._typist = Typist(swarm, self._agent, terminal, self._folder)

    def run(self) -> None:
        try:
            if self._resident.life == "starting":
                self._make_ready()
            elif message := self._take():
                self._deliver(message)
        except Exception as error:
            self.is_submitting = False
            self._stall(error)
            time.sleep(_RETRY_S)
        finally:
            self.is_submitting, self.is_done = False, True
            ring(self._site)

    def _make_ready(self) -> None:
        self._typist.await_ready(self._resident.started_at)
        if self._agent.capture == "pane":
            screen = self._terminal.screen()
            write_whole(baseline_file(self._site, self._agent.name), screen.encode())
        self._tell("agent.ready")

    def _take(self) -> Message | None:
        with self._site.writing() as state:
            message = state.next_for(self._resident) if self._is_current() else None
            if message and not self._resident.taken:
                self._site.emit("message.taken", Step(id=message.id, to=message.to), sync=False)
            return message

    def _deliver(self, message: Message) -> None:
        self._typist.paste(message.id, typed_text(self._site, self._swarm, self._agent, message))
        (self._folder / "done").unlink(missing_ok=True)
        self.is_submitting = True
        self._terminal.submit(message.id, receipt_file(self._site, message.to))
        record_delivery(self._site, message.to)

    def _stall(self, error: Exception) -> None:
        reason = str(error)
        if not isinstance(error, DaoError):
            traceback.print_exception(error)
            reason = f"{type(error).__name__}; see run/router.log"
        with suppress(DaoError):
            if reason != self._resident.stalled:
                self._tell("agent.stalled", reason)

    def _tell(self, type: str, text: str = "") -> None:
        with self._site.writing():
            if self._is_current():
                self._site.emit(type, AgentNews(agent=self._agent.name, text=text), sync=False)

    def _is_current(self) -> bool:
        return self._resident.is_running and self._resident.starts == self._starts
