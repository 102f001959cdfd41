"""The hub's own process: a Dask scheduler and the join server, which both follow the roster."""

import asyncio
import logging
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from distributed import Scheduler, Security

from dao_core.errors import UsageError
from dao_tmux.hosts.cluster.no_pages import without_pages
from dao_tmux.hosts.cluster.scheduler_side import dao_names
from dao_tmux.machines.dask_process import set_up_dask_process
from dao_tmux.machines.hub.addresses import (
    address_for_link,
    covering,
    free_port_pair,
    is_free,
    own_address,
)
from dao_tmux.machines.hub.join_server import JoinServer
from dao_tmux.machines.hub.roster import LOOPBACK, HubFolder, Presence, Roster, Status
from dao_tmux.machines.hub.trust import Trust
from dao_tmux.machines.keys import new_identity, write_private
from dao_tmux.machines.link import host_and_port
from dao_tmux.machines.protocol import MemberStatus

_TICK_S = 0.1
_CALL_BACK_S = 5
_RETRY_S = 2


class _Security(Security):  # type: ignore[misc]
    def __init__(self, trust: Trust) -> None:
        super().__init__(require_encryption=True)
        self._trust = trust

    def get_listen_args(self, role: str) -> dict[str, Any]:
        return {"ssl_context": self._trust.listening, "require_encryption": True}

    def get_connection_args(self, role: str) -> dict[str, Any]:
        return {"ssl_context": self._trust.calling, "require_encryption": True}


class _Hub:
    def __init__(self, files: HubFolder) -> None:
        self._files = files
        self._trust = Trust(files.certificate, files.key)
        self._join_server = JoinServer(files, self._member_status)
        self._scheduler = without_pages(Scheduler)(
            host=LOOPBACK, port=0, protocol="tls", security=_Security(self._trust), dashboard=False
        )
        self._roster = Roster(revision=-1)
        self._closers: dict[str, Callable[[], None]] = {}
        self._problems: dict[str, str] = {}
        self._status = Status()
        self._following = asyncio.Lock()
        self._retry_at = 0.0

    async def run(self) -> None:
        await self._scheduler
        self._scheduler.listener.stop()  # Dask insists on one. Ours come and go with the roster.
        while self._scheduler.status.name == "running":
            await self._follow()
            await asyncio.sleep(_TICK_S)

    async def _follow(self) -> None:
        async with self._following:
            roster, now = self._files.roster(), asyncio.get_running_loop().time()
            if roster != self._roster or (self._problems and now > self._retry_at):
                self._roster, self._retry_at = roster, now + _RETRY_S
                self._trust.admit_only(member.certificate for member in roster.members.values())
                await self._listen(roster.hosts)
            status = Status(
                revision=roster.revision,
                listening=tuple(self._closers),
                problems=self._problems,
                connected={
                    name: Presence(address=at, slots=self._scheduler.workers[at].nthreads)
                    for name, at in dao_names(self._scheduler).items()
                },
            )
            if status != self._status:
                self._status = status
                write_private(self._files.status_file, status.model_dump_json())

    async def _listen(self, hosts: list[str]) -> None:
        """An address that is away, such as a VPN's, keeps no other from being served."""
        self._problems, addresses = {}, {}
        for host in hosts:
            try:
                addresses[host] = await asyncio.to_thread(own_address, host)
            except UsageError as error:
                self._problems[host] = str(error)
        wanted = {host: covering(at, addresses.values()) for host, at in addresses.items()}
        for address in self._closers.keys() - wanted.values():
            self._closers.pop(address)()
        for host, address in wanted.items():
            try:
                if address not in self._closers:
                    self._closers[address] = await self._open(address)
            except OSError as error:
                self._problems[host] = (
                    f"The hub cannot listen on {address}, ports {self._roster.join_port} and "
                    f"{self._roster.scheduler_port}: {error.strerror}. Free those ports."
                )

    async def _open(self, address: str) -> Callable[[], None]:
        with ExitStack() as opened:
            server = self._join_server.server()
            server.listen(self._roster.join_port, address)
            opened.callback(server.stop)
            await self._scheduler.listen(
                f"tls://{host_and_port(address, self._roster.scheduler_port)}",
                # On every address, Dask would look up its route to a public server to name itself.
                default_host=address_for_link(address),
                allow_offload=False,  # These two are what the scheduler gives its own listener.
                handshake_overrides={"pickle-protocol": 4, "compression": None},
                **self._scheduler.security.get_listen_args("scheduler"),
            )
            opened.callback(self._scheduler.listeners[-1].stop)
            return opened.pop_all().close

    async def _member_status(self, name: str) -> MemberStatus:
        await self._follow()
        presence, unreachable_at = self._status.connected.get(name), None
        if presence:
            try:
                await asyncio.wait_for(self._scheduler.rpc(presence.address).ping(), _CALL_BACK_S)
            except (OSError, asyncio.TimeoutError):
                unreachable_at = presence.address
        return MemberStatus(
            is_member=True,
            scheduler_port=self._roster.scheduler_port,
            is_connected=bool(presence) and not unreachable_at,
            unreachable_at=unreachable_at,
        )


def _prepare(files: HubFolder) -> None:
    if not files.certificate.exists():
        key, certificate = new_identity()
        write_private(files.key, key)
        write_private(files.certificate, certificate)
    with files.changing() as roster:
        ports = (roster.join_port, roster.scheduler_port)
        if not (roster.members or (roster.join_port and all(map(is_free, ports)))):
            roster.join_port, roster.scheduler_port = free_port_pair()


async def _serve(files: HubFolder) -> None:
    await _Hub(files).run()


def main() -> None:
    set_up_dask_process()
    os.umask(0o077)
    # Whoever can reach the ports must not be able to fill the disk with complaints.
    for name in ("tornado.access", "tornado.general", "distributed.comm.tcp"):
        logging.getLogger(name).setLevel(logging.ERROR)
    files = HubFolder(Path(sys.argv[1]))
    _prepare(files)
    asyncio.run(_serve(files))
