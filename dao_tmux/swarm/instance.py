"""One swarm on this machine: its journal, its folders and its tmux server.

The configuration's package is imported late: it is slow to load, and few commands need it.
"""

from __future__ import annotations

import json
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING

from dao_core.errors import UsageError
from dao_core.record.events import Payload
from dao_core.swarm.agent_state import AgentState
from dao_core.swarm.events import Member
from dao_core.swarm.journals import slug, unread_journal
from dao_core.swarm.locations import OUTPOST_FILE, config_path, workspace_of
from dao_core.swarm.state import SwarmState
from dao_core.swarm.status import AgentStatus, statuses
from dao_core.version import __version__
from dao_core.workspace import StrPath
from dao_tmux.hosts.tmux_server import Pane, TmuxServer
from dao_tmux.swarm.snapshot import Snapshot, read_snapshot, server_of, snapshot_path

if TYPE_CHECKING:
    from dao_core.swarm.config import Agent, Swarm


class SwarmInstance:
    """Threads may share one, as long as they read its state inside `reading` or `writing`."""

    def __init__(self, config: Path, name: str, root: Path) -> None:
        self.config = config
        self.name = name
        self.workspace = workspace_of(config)
        self.journal = unread_journal(self.workspace, name)
        self.home = root / ".swarm"
        self.run = self.home / "run"
        self.label = f"swarm-{slug(name)}"
        self.live = self.workspace.turns_dir / self.label
        """Each agent has a folder here, with its last turn and the files that start it."""
        self.wake_pipe = self.journal.run_lock.with_suffix(".bell")
        self.is_outpost = config.name == OUTPOST_FILE
        """It holds one agent of a swarm whose home is another machine."""
        self.roster = self.run / "roster.json"
        """At an outpost, how the whole swarm stood when its home was last heard from."""
        self._lock = threading.RLock()

    @property
    def state(self) -> SwarmState:
        return self.journal.state

    @contextmanager
    def reading(self) -> Iterator[SwarmState]:
        with self._lock:
            self.journal.refresh()
            yield self.state

    @contextmanager
    def writing(self) -> Iterator[SwarmState]:
        """No other thread or process changes the state meanwhile."""
        with self._lock, self.journal.log.writing(), self.reading() as state:
            yield state

    def emit(self, payload: Payload, *, sync: bool = True) -> None:
        with self._lock:
            self.journal.emit(payload, sync=sync)

    def agent_state(self, name: str) -> AgentState:
        with self.reading() as state:
            if not state.started:
                raise UsageError(f'The swarm "{self.name}" was never up. Run `dao swarm up`.')
            return state.agent(name)

    def panes(self, listing: str | None = None) -> dict[str, Pane]:
        """Returns the agents' panes by name, those whose program has exited too."""
        ours = f"{self.label}/"
        labelled = ((pane.label or "", pane) for pane in self.server.panes(listing))
        return {
            label.removeprefix(ours): pane for label, pane in labelled if label.startswith(ours)
        }

    def statuses(self) -> list[AgentStatus]:
        """Checks the recorded statuses against tmux, since the record may be behind."""
        if self.is_outpost:
            return list(map(AgentStatus.model_validate, json.loads(self.roster.read_bytes())))
        with self.reading() as state:
            if not state.started:
                agents = {n: AgentState(member_of(a)) for n, a in self.swarm().agents.items()}
                state = SwarmState(agents=agents)
            running = {agent.name for agent in state.running_here()}
            found = statuses(state, time.time())
        panes = self.panes() if running else {}
        gone = running - {name for name, pane in panes.items() if not pane.dead}
        return [s.as_gone() if s.name in gone else s for s in found]

    def refuse_at_outpost(self, doing: str) -> None:
        if self.is_outpost:
            raise UsageError(
                f"An agent on another machine than its swarm cannot {doing}. "
                "Ask a person, or an agent on the swarm's own machine."
            )

    def started_elsewhere(self) -> list[str]:
        """The running agents that were given the paths of before a move, as their hooks show."""
        moved = []
        with self.reading() as state:
            for name in (agent.name for agent in state.running_here()):
                with suppress(OSError):
                    spool = os.fsencode(f"spool={quote(str(self.spool(name)))}\n")
                    if spool not in (self.live / name / "hook").read_bytes():
                        moved.append(name)
        return sorted(self.panes().keys() & moved) if moved else []

    def spool(self, agent: str) -> Path:
        return self.live / agent / "spool"

    def spooled(self, agent: str) -> list[Path]:
        """The payloads that its hook has left, oldest first."""
        written_at: dict[Path, int] = {}
        with suppress(FileNotFoundError), os.scandir(self.spool(agent)) as entries:
            for entry in (entry for entry in entries if entry.name.endswith(".json")):
                with suppress(FileNotFoundError):  # The router has just read this one.
                    written_at[Path(entry)] = entry.stat().st_mtime_ns
        return sorted(written_at, key=written_at.__getitem__)

    def configured(self) -> Swarm:
        """The snapshot from `up` wins, so that a half-edited file stops no message."""
        from dao_core.swarm.config import Swarm, load_swarm

        if snapshot := read_snapshot(self.config):
            return Swarm.model_validate_json(snapshot.swarm)
        return load_swarm(self.config, starting=False)

    def swarm(self, configured: Swarm | None = None) -> Swarm:
        """The configured agents, and those that were spawned or added."""
        from dao_core.swarm.config.unlisted import with_recorded

        swarm = configured or self.configured()
        with self.reading() as state:
            unlisted = [agent.spawned for agent in state.current() if agent.spawned]
        return with_recorded(swarm, unlisted, self.workspace.dao_dir)

    def save_snapshot(self, swarm: Swarm, socket: str | None = None) -> None:
        saved = Snapshot(self.name, str(swarm.root), swarm.model_dump_json(exclude_unset=True))
        before = read_snapshot(self.config) or saved
        socket, inherited = socket or before.socket, before.inherited
        replace(saved, socket=socket, inherited=inherited, version=__version__).save(self.config)

    def server_socket(self) -> str:
        socket = self.server.call([["display", "-p", "#{socket_path}"]]).stdout
        return os.fsdecode(socket).rstrip("\n")

    def remove_snapshot(self) -> None:
        snapshot_path(self.config).unlink(missing_ok=True)

    @cached_property
    def server(self) -> TmuxServer:
        return server_of(self.workspace, read_snapshot(self.config))


def open_instance(given: StrPath | None = None, work_dir: StrPath = ".") -> SwarmInstance:
    """The configuration is parsed only if the swarm is not up."""
    if instance := saved_instance(config_path(given, work_dir)):
        return instance
    from dao_core.swarm.config import find_config, load_swarm

    return instance_of(load_swarm(find_config(given, work_dir), starting=False))


def member_of(agent: Agent) -> Member:
    return Member.model_validate(agent, from_attributes=True)


def instance_of(swarm: Swarm) -> SwarmInstance:
    return SwarmInstance(swarm.path, swarm.name, swarm.root)


def saved_instance(config: Path) -> SwarmInstance | None:
    snapshot = read_snapshot(config)
    return SwarmInstance(config, snapshot.name, Path(snapshot.root)) if snapshot else None
