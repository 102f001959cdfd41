"""The machines that the panel lists: this one, then the hub's or the configured cluster's."""

import socket
import threading
from functools import partial

from dao_core.errors import DaoError
from dao_core.text import plain
from dao_core.workspace import Workspace
from dao_tmux.doctor.inventory import inventory
from dao_tmux.doctor.workers import inventory_on
from dao_tmux.hosts.cluster.connection import Connection
from dao_tmux.machines.hub.managing import listing
from dao_tmux.views.control.cluster_link import ClusterLink
from dao_tmux.views.control.machine import Machine
from dao_tmux.views.control.machine_requests import INVITE, removal_of

_POLL_REST_S = 2


class Machines:
    def __init__(self, workspace: Workspace, link: ClusterLink) -> None:
        self._workspace, self._link = workspace, link
        self._own = Machine(socket.gethostname(), workspace.dao_dir)
        self._others: dict[str, Machine] = {}
        self._connection: Connection | None = None
        self._addresses: dict[str, str] = {}
        """Of those that answer."""
        self._joined: set[str] = set()
        self._problem: str | None = None
        self._stop, self._is_wanted = threading.Event(), threading.Event()

    def entries(self) -> list[dict[str, object]]:
        """Nothing is asked before the first call, so a room that nobody opens starts no CLI."""
        if not self._own.was_asked:
            self.check()
            threading.Thread(target=self._keep_polling, name="machines", daemon=True).start()
        self._is_wanted.set()
        own = self._own.to_dict() | {"state": "this", "actions": [INVITE.to_dict()]}
        return [
            own | {"problem": own["problem"] or self._problem},
            *(self._entry(name, machine) for name, machine in self._others.items()),
        ]

    def check(self) -> None:
        self._own.check(partial(inventory, root=self._workspace.root, stop=self._stop))
        for name in self._addresses:
            self._check_other(name)

    def close(self) -> None:
        self._stop.set()
        self._is_wanted.set()
        self._own.wait()

    def _entry(self, name: str, machine: Machine) -> dict[str, object]:
        state = "connected" if name in self._addresses else "away"
        actions = [removal_of(name).to_dict()] if name in self._joined else []
        return machine.to_dict() | {"state": state, "actions": actions}

    def _check_other(self, name: str) -> None:
        if (connection := self._connection) and (machine := self._others.get(name)):
            machine.check(partial(inventory_on, connection, name))

    def _keep_polling(self) -> None:
        """A scheduler can take long to answer, so no page waits for it."""
        while self._is_wanted.wait() and not self._stop.is_set():
            self._is_wanted.clear()
            self._poll()
            self._stop.wait(_POLL_REST_S)

    def _poll(self) -> None:
        try:
            self._joined = {joined.name for joined in listing(self._workspace.root).machines}
            (self._connection, addresses), self._problem = self._link.connected(), None
        except (DaoError, OSError) as error:
            addresses, self._problem = {}, plain(str(error))
        names = sorted(self._joined | addresses.keys())
        dao_dir = self._workspace.dao_dir
        self._others = {name: self._others.get(name) or Machine(name, dao_dir) for name in names}
        for name, address in addresses.items():
            if self._addresses.get(name) != address:  # It is new, or has come back.
                self._check_other(name)
        self._addresses = addresses
