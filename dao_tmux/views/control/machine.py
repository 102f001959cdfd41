"""This machine's agent CLIs. Asking them takes seconds, so it is done beside all else."""

import socket
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from dao_core.errors import DaoError
from dao_core.settings.profiles import Profile
from dao_core.swarm.config.agent_types import KNOWN_CLIS
from dao_tmux.doctor.inventory import InstalledAgent, described, inventory
from dao_tmux.hosts.preflight import is_installed


class Machine:
    def __init__(self, dao_dir: Path) -> None:
        self._dao_dir = dao_dir
        self._agents: list[InstalledAgent] = []
        self._thread: threading.Thread | None = None
        self._stop = threading.Event()

    @property
    def is_checking(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def check(self) -> None:
        if not self.is_checking:
            self._thread = threading.Thread(target=self._ask, name="inventory")
            self._thread.start()

    def to_dict(self) -> dict[str, object]:
        """The first call starts the first check, so a room that nobody opens starts no CLI."""
        if self._thread is None:
            self.check()
        checking = self.is_checking
        agents = [agent.to_dict() for agent in self._agents]
        return {"name": socket.gethostname(), "checking": checking, "agents": agents}

    def close(self) -> None:
        self._stop.set()
        if self._thread:
            self._thread.join()

    def _ask(self) -> None:
        with suppress(DaoError):  # The workspace shows what is wrong with its profiles.
            profiled = inventory(self._dao_dir, stop=self._stop)
            self._agents = [*profiled, *self._unprofiled({agent.name for agent in profiled})]

    def _unprofiled(self, profiled: set[str]) -> Iterator[InstalledAgent]:
        """A swarm has types for CLIs with no profile. Those are looked for, and asked nothing."""
        for name in sorted(set(KNOWN_CLIS) - profiled):
            is_there = is_installed(name, self._dao_dir.parent, {})
            yield described(name, Profile(), {} if is_there else None)
