"""The one process that types into a swarm's panes. It holds nothing that a successor needs."""

import os
import select
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from dao_core.errors import HostError, UsageError
from dao_core.model import digest
from dao_core.reply.reader import read_messages
from dao_core.swarm.events import AgentExited
from dao_core.swarm.state import AgentState, SwarmState
from dao_tmux.hosts.exits import has_exited
from dao_tmux.hosts.tmux_server import Pane
from dao_tmux.swarm.delivery import Delivery, record_deliveries
from dao_tmux.swarm.instance import SwarmInstance, open_instance
from dao_tmux.swarm.mailbox_files import MailboxFiles
from dao_tmux.swarm.pane_watch import PaneWatch
from dao_tmux.swarm.router_control import wake
from dao_tmux.swarm.terminal import Terminal, TmuxBatcher
from dao_tmux.swarm.turns import end_turn
from dao_tmux.swarm.wiring.hooks import read_hook

_TICK_S = 1


class Router:
    def __init__(self, instance: SwarmInstance) -> None:
        self._instance = instance
        self._swarm = instance.swarm()
        self._calls = TmuxBatcher(instance.server)
        self._watch = PaneWatch(instance, self._calls)
        self._mailbox_files = MailboxFiles(instance)
        self._panes: dict[str, Pane] = {}
        self._deliveries: dict[tuple[str, int], Delivery] = {}
        self._starts = -1
        self._next_poll = self._next_tick = 0.0

    def serve(self, claim: ExitStack) -> None:
        """Returns once no agent runs, or the checkout has been moved or removed."""
        instance = self._instance
        with suppress(FileExistsError):
            os.mkfifo(instance.wake_pipe, 0o600)
        wake_pipe = os.open(instance.wake_pipe, os.O_RDWR | os.O_NONBLOCK)
        read_messages("<swarm-broadcast>The first call is slow.</swarm-broadcast>")
        while self._is_in_place():
            self._step()
            if not instance.state.running():
                with instance.writing() as state:
                    if not state.running() and not any(map(instance.spooled, self._swarm.agents)):
                        claim.close()  # Under the log's lock, so that no start goes unserved.
                        # Whoever wrote since the last step left these copies to the router.
                        self._mailbox_files.update(is_last=True)
                        return
            pause_s = max(0, min(self._next_poll, self._next_tick) - time.monotonic())
            if select.select([wake_pipe], [], [], pause_s)[0]:
                os.read(wake_pipe, 65536)

    def _is_in_place(self) -> bool:
        instance = self._instance
        is_same = instance.workspace.identity() == instance.server.identities[0]
        return is_same and instance.journal.log.path.exists() and instance.wake_pipe.exists()

    def _step(self) -> None:
        self._deliveries = {key: d for key, d in self._deliveries.items() if not d.is_done}
        with self._instance.reading() as state:
            self._find_panes(state)
        self._read_spools()
        with self._instance.reading() as state:
            self._find_panes(state)
            if time.monotonic() >= self._next_tick:
                self._next_tick = time.monotonic() + _TICK_S
                self._note_exits()
            self._dispatch(state)
        if time.monotonic() >= self._next_poll:
            self._poll_panes()
        self._mailbox_files.update()

    def _find_panes(self, state: SwarmState) -> None:
        if state.starts != self._starts:
            self._starts = state.starts
            self._swarm, self._panes = self._instance.swarm(), self._instance.panes()
            record_deliveries(self._instance)
            self._next_poll = 0

    def _read_spools(self) -> None:
        instance, swarm = self._instance, self._swarm
        for name, agent in swarm.agents.items():
            files = instance.spooled(name)
            if files and any(
                d.is_submitting for (n, _), d in self._deliveries.items() if n == name
            ):
                continue
            for file in files:
                if agent.capture == "hook" and (turn := read_hook(file.read_bytes())):
                    source = digest(name, file.name, file.stat().st_mtime_ns)[:16]
                    end_turn(
                        instance, swarm, agent, turn.text, source, conversation=turn.session_id
                    )
                file.unlink()

    def _note_exits(self) -> None:
        def has_gone(name: str) -> bool:
            pane = self._panes.get(name)
            return not pane or pane.dead or has_exited(pane.pid)

        if any(has_gone(agent.name) for agent in self._instance.state.running()):
            with self._instance.writing() as state:
                self._panes = self._instance.panes()
                record_deliveries(self._instance)
                for agent in state.running():
                    if has_gone(agent.name):
                        self._instance.emit(AgentExited(agent=agent.name))

    def _dispatch(self, state: SwarmState) -> None:
        for agent in state.running():
            key, pane = (agent.name, agent.starts), self._panes.get(agent.name)
            has_work = agent.life == "starting" or state.next_for(agent, time.time())
            if has_work and pane and self._is_unattended(agent):
                terminal = Terminal(self._calls, pane, self._swarm.pane_scrollback)
                self._deliveries[key] = Delivery(self._instance, self._swarm, agent, terminal)
                self._deliveries[key].start()

    def _is_unattended(self, agent: AgentState) -> bool:
        is_typed_into = (agent.name, agent.starts) in self._deliveries
        return agent.name in self._swarm.agents and not is_typed_into

    def _poll_panes(self) -> None:
        with self._instance.reading() as state:
            captured = [a for a in state.running() if a.member.capture == "pane"]
        pause_s = self._swarm.pane_poll_ms / 1000 if captured else _TICK_S
        self._next_poll = time.monotonic() + pause_s
        if watched := [a for a in captured if a.life == "ready" and self._is_unattended(a)]:
            with suppress(HostError):  # The server has gone, which the next tick records.
                self._watch.poll(self._swarm, watched)
            with self._instance.reading() as state:
                self._find_panes(state)
                self._dispatch(state)


def main() -> None:
    with suppress(OSError):
        os.setsid()  # A hook may have started it, inside an agent's terminal.
    instance = open_instance(sys.argv[1])
    with ExitStack() as claim:
        try:
            claim.enter_context(instance.journal.claim("The swarm is served"))
        except UsageError:
            return
        os.dup2(2, 1)  # Lets go of the lock that `wake` took.
        began_in = Path.cwd()
        Router(instance).serve(claim)
    with suppress(OSError, UsageError):  # The checkout may have been removed.
        if (root := Path.cwd()) != began_in:
            wake(open_instance(root / instance.workspace.relative(instance.config)))
