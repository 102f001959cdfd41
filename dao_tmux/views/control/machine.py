"""This machine's agent CLIs. Asking them takes seconds, so it is done beside all else."""

import socket
import threading
from contextlib import suppress
from pathlib import Path

from dao_core.errors import DaoError
from dao_tmux.doctor.inventory import InstalledAgent, inventory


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
            self._agents = inventory(self._dao_dir, stop=self._stop)
