"""One machine's agent CLIs. Asking them takes seconds, so it is done beside all else."""

import threading
from collections.abc import Callable, Mapping
from pathlib import Path

from dao_core.errors import DaoError
from dao_core.settings.catalog import load_catalog
from dao_core.settings.profiles import Profile
from dao_core.swarm.config.agent_types import KNOWN_CLIS
from dao_core.text import plain
from dao_tmux.doctor.inventory import InstalledAgent

Ask = Callable[[Mapping[str, Profile]], list[InstalledAgent]]


class Machine:
    def __init__(self, name: str, dao_dir: Path) -> None:
        self._name, self._dao_dir = name, dao_dir
        self._agents: list[InstalledAgent] = []
        self._problem: str | None = None
        self._thread: threading.Thread | None = None

    @property
    def is_checking(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    @property
    def was_asked(self) -> bool:
        return self._thread is not None

    def check(self, ask: Ask) -> None:
        if not self.is_checking:
            self._thread = threading.Thread(target=self._check, args=[ask], daemon=True)
            self._thread.start()

    def wait(self) -> None:
        if self._thread:
            self._thread.join()

    def to_dict(self) -> dict[str, object]:
        return {
            "name": plain(self._name),
            "checking": self.is_checking,
            "problem": self._problem,
            "agents": [agent.to_dict() for agent in self._agents],
        }

    def _check(self, ask: Ask) -> None:
        try:
            profiles = load_catalog(self._dao_dir).profiles
            # A swarm has types for CLIs with no profile. Those are looked for, and asked nothing.
            others = sorted(set(KNOWN_CLIS) - profiles.keys())
            self._agents = ask(profiles | dict.fromkeys(others, Profile(version_args=[])))
            self._problem = None
        except (DaoError, OSError) as error:
            self._problem = plain(str(error))
