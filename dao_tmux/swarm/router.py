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
from dao_core.swarm.agent_state import AgentState
from dao_core.swarm.config import Agent
from dao_core.swarm.events import AgentFailed, AgentWorking
from dao_core.swarm.sight import Sight
from dao_core.swarm.state import SwarmState
from dao_tmux.hosts.tmux_server import LIST_PANES, Pane
from dao_tmux.swarm.causes import fit_for_record, has_gone, record_exits
from dao_tmux.swarm.delivery import Delivery, record_deliveries
from dao_tmux.swarm.instance import SwarmInstance, open_instance
from dao_tmux.swarm.lookout import Lookout
from dao_tmux.swarm.mailbox_files import MailboxFiles
from dao_tmux.swarm.notifying import notify_needs
from dao_tmux.swarm.outposts.relay import Relay
from dao_tmux.swarm.pane_watch import PaneWatch
from dao_tmux.swarm.router_control import wake
from dao_tmux.swarm.terminal import Terminal, TmuxBatcher
from dao_tmux.swarm.turns import end_turn
from dao_tmux.swarm.wiring.hooks import HookFailure, HookPrompt, HookTurn, read_hook

_TICK_S = 1


class Router:
    def __init__(self, instance: SwarmInstance) -> None:
        self._instance = instance
        self._swarm = instance.swarm()
        self._calls = TmuxBatcher(instance.server)
        self._watch = PaneWatch(instance, self._calls)
        self._mailbox_files = MailboxFiles(instance)
        self._relays: dict[str, Relay] = {}
        self._panes: dict[str, Pane] = {}
        self._deliveries: dict[tuple[str, int], Delivery] = {}
        self._lookouts: dict[tuple[str, int], Lookout] = {}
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
            if not instance.state.needs_router:
                with instance.writing() as state:
                    if not (state.needs_router or any(map(instance.spooled, self._swarm.agents))):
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
        if time.monotonic() >= self._next_tick:
            self._next_tick = time.monotonic() + _TICK_S
            self._note_exits()
            self._watch_screens()
        notify_needs(self._instance, self._swarm)
        with self._instance.reading() as state:
            self._find_panes(state)
            self._dispatch(state)
            self._prompt_relays(state)
        if time.monotonic() >= self._next_poll:
            self._poll_panes()
        self._mailbox_files.update()

    def _find_panes(self, state: SwarmState) -> None:
        if state.starts != self._starts:
            self._starts = state.starts
            self._swarm, self._panes = self._instance.swarm(), self._instance.panes()
            record_deliveries(self._instance)
            self._next_poll = 0
            lives = {(agent.name, agent.starts) for agent in state.running()}
            self._lookouts = {key: each for key, each in self._lookouts.items() if key in lives}

    def _read_spools(self) -> None:
        instance, swarm = self._instance, self._swarm
        for name, agent in swarm.agents.items():
            files = instance.spooled(name)
            if files and any(
                d.is_submitting for (n, _), d in self._deliveries.items() if n == name
            ):
                continue
            for file in files:
                if agent.capture == "hook":
                    self._read_hook(agent, file)
                file.unlink()

    def _read_hook(self, agent: Agent, file: Path) -> None:
        instance, name = self._instance, agent.name
        match read_hook(file.read_bytes()):
            case HookTurn(text, conversation):
                source = digest(name, file.name, file.stat().st_mtime_ns)[:16]
                end_turn(instance, self._swarm, name, text, source, conversation=conversation)
            case HookFailure(cause):
                cause = fit_for_record(instance, cause, agent.env)
                instance.emit(AgentFailed(agent=name, text=cause))
            case HookPrompt():
                with instance.writing() as state:
                    resident = state.agents[name]
                    if not resident.in_turn or time.time() >= state.stalls_at(resident):
                        instance.emit(AgentWorking(agent=name), sync=False)

    def _note_exits(self) -> None:
        with self._instance.reading() as state:
            self._find_panes(state)
            if any(has_gone(self._panes.get(agent.name)) for agent in state.running_here()):
                record_deliveries(self._instance)
                record_exits(self._instance)
                self._panes = self._instance.panes()

    def _watch_screens(self) -> None:
        """While no pane has output, this is one tmux call for all of them."""
        with self._instance.reading() as state:
            self._find_panes(state)
            lookouts = {a.name: self._lookout(a) for a in self._watchable(state.running())}
        if not lookouts:
            return
        with suppress(HostError):  # A pane or the server has gone, which the next tick records.
            panes = self._instance.panes(self._calls.submit(LIST_PANES).result())
            asked = {
                name: lookout.terminal.glance()
                for name, lookout in lookouts.items()
                if name in panes and panes[name].active_at >= int(lookout.looked_at) - 1
            }
            for name, lookout in lookouts.items():
                if name in asked:
                    lookout.take_in(asked[name].result())
                lookout.record()

    def _watchable(self, agents: list[AgentState]) -> list[AgentState]:
        return [a for a in agents if a.name in self._panes and self._is_unattended(a)]

    def _lookout(self, agent: AgentState) -> Lookout:
        if (key := (agent.name, agent.starts)) not in self._lookouts:
            terminal = Terminal(self._calls, self._panes[agent.name], self._swarm.pane_scrollback)
            configured = self._swarm.agents[agent.name]
            self._lookouts[key] = Lookout(self._instance, configured, agent, terminal)
        return self._lookouts[key]

    def _look(self, agent: AgentState) -> Sight:
        with self._instance.reading() as state:
            self._find_panes(state)
            lookouts = [self._lookout(each) for each in self._watchable([agent])]
        return lookouts[0].look() if lookouts else Sight()

    def _dispatch(self, state: SwarmState) -> None:
        for agent in state.running():
            key, pane = (agent.name, agent.starts), self._panes.get(agent.name)
            is_starting = agent.life == "starting" and not agent.blocked
            has_work = is_starting or state.next_for(agent, time.time())
            if has_work and pane and self._is_unattended(agent):
                lookout = self._lookout(agent)
                self._deliveries[key] = Delivery(self._instance, self._swarm, agent, lookout)
                self._deliveries[key].start()

    def _prompt_relays(self, state: SwarmState) -> None:
        for machine in filter(None, {agent.machine for agent in state.afar()}):
            if machine not in self._relays:
                self._relays[machine] = Relay(self._instance, machine)
                self._relays[machine].start()
            self._relays[machine].prompt(state.seq)

    def _is_unattended(self, agent: AgentState) -> bool:
        is_typed_into = (agent.name, agent.starts) in self._deliveries
        return agent.name in self._swarm.agents and not is_typed_into

    def _poll_panes(self) -> None:
        with self._instance.reading() as state:
            captured = [a for a in state.running() if a.member.capture == "pane"]
            self._find_panes(state)
            watched = [a for a in self._watchable(captured) if a.life == "ready"]
        pause_s = self._swarm.pane_poll_ms / 1000 if captured else _TICK_S
        self._next_poll = time.monotonic() + pause_s
        if watched:
            with suppress(HostError):  # The server has gone, which the next tick records.
                self._watch.poll(self._swarm, watched, self._look)
            with self._instance.reading() as state:
                self._find_panes(state)
                self._dispatch(state)


def main() -> None:
    with suppress(OSError):
        os.setsid()  # A hook may have started it, inside an agent's terminal.
    config = Path(sys.argv[1])
    try:
        # The hooks of an agent that an earlier release started give no relative path.
        relative = sys.argv[2] if sys.argv[2:] else os.path.relpath(config)
    except OSError:
        return
    try:
        if _present_place(relative) == config:
            _serve(open_instance(config))
    except Exception:
        if _present_place(relative) == config:
            raise
    os.dup2(2, 1)
    if (moved := _present_place(relative)) and moved != config:
        with suppress(OSError, UsageError):
            wake(open_instance(moved))


def _serve(instance: SwarmInstance) -> None:
    with ExitStack() as claim:
        try:
            claim.enter_context(instance.journal.claim("The swarm is served"))
        except UsageError:
            return
        os.dup2(2, 1)  # Lets go of the lock that `wake` took.
        Router(instance).serve(claim)


def _present_place(relative: str) -> Path | None:
    """The router works in the project's folder, and so goes along when that is renamed."""
    with suppress(OSError):  # It has been removed.
        return Path(os.path.abspath(relative))
    return None
