"""The control room's part: it runs the hub once that is needed, and for as long as it lives."""

import subprocess
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from dao_core.errors import DaoError
from dao_core.record.locks import claimed, is_claimed
from dao_tmux.machines.hub.roster import HubFolder
from dao_tmux.machines.keys import make_private_folder
from dao_tmux.system.extras import CLUSTER_MODULES, is_importable
from dao_tmux.system.programs import inherited_environment, own_program

_TICK_S = 0.2
_RESTART_S = 2


class _Supervisor:
    def __init__(self, root: Path, listen: str | None) -> None:
        self._root, self._listen = root, listen
        self._files = HubFolder(root)
        self._held = ExitStack()
        self._is_holding = False
        self._process: subprocess.Popen[bytes] | None = None
        self.stopping = threading.Event()

    def run(self) -> None:
        with self._held:
            while not self.stopping.wait(_TICK_S):
                self.tend()
            if self._process:
                self._process.kill()
                self._clear_up(self._process)

    def tend(self) -> None:
        # The room goes on without a hub, and `dao machines` meets the same error and reports it.
        with suppress(DaoError, OSError):
            if not self._is_holding and not is_claimed(self._files.lock):
                self._take_over()
            if self._process and self._process.poll() is not None:
                self._clear_up(self._process)
                self.stopping.wait(_RESTART_S)
            elif self._is_holding and not self._process and self._files.roster().needs_hub:
                self._start()

    def _take_over(self) -> None:
        """Of several rooms for one project, one has the hub."""
        make_private_folder(self._files.folder)
        self._held.enter_context(claimed(self._files.lock, "The hub is run"))
        self._is_holding = True
        self._files.status_file.unlink(missing_ok=True)
        with self._files.changing() as roster:
            if not roster.needs_hub:  # Nobody counts on its addresses any longer.
                roster.listen = []
            roster.room_listen = [self._listen] if self._listen else []

    def _start(self) -> None:
        with self._files.log.open("wb") as log:
            self._process = subprocess.Popen(
                [*own_program("dao_tmux.machines.hub.scheduler"), str(self._root)],
                cwd=self._files.folder,
                env=inherited_environment(),
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def _clear_up(self, process: "subprocess.Popen[bytes]") -> None:
        self._process = None
        process.communicate()
        self._files.status_file.unlink(missing_ok=True)


@contextmanager
def supervising_hub(root: Path, listen: str | None) -> Iterator[None]:
    if not all(map(is_importable, CLUSTER_MODULES)):
        yield
        return
    supervisor = _Supervisor(root, listen and listen.strip("[]"))
    supervisor.tend()
    thread = threading.Thread(target=supervisor.run, daemon=True)
    thread.start()
    try:
        yield
    finally:
        supervisor.stopping.set()
        thread.join()
