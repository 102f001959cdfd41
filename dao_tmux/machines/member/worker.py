"""One life of a machine's Dask worker. It ends with its connection, and its agents go on."""

import asyncio
import os
import sys
from pathlib import Path
from typing import Any

from distributed import Security, Worker

from dao_tmux.hosts.cluster.no_pages import without_pages
from dao_tmux.machines.dask_process import set_up_dask_process
from dao_tmux.machines.link import host_and_port
from dao_tmux.machines.member.membership import Membership
from dao_tmux.system.checkouts.locations import remove_tree

_REGISTERING_S = 20


class _Worker(without_pages(Worker)):  # type: ignore[misc]
    async def close(self, *arguments: Any, reason: str = "", **options: Any) -> None:
        """Dask would wait for the running turns, and for a hub that may be gone."""
        print(f"The worker has ended: {reason}.", file=sys.stderr, flush=True)
        os._exit(0)


async def _work(membership: Membership, own_address: str, port: int) -> None:
    settings, scratch = membership.settings(), membership.folder / "dask"
    remove_tree(scratch)
    worker = await _Worker(
        f"tls://{host_and_port(settings.host, port)}",
        name=settings.name,
        nthreads=settings.slots,
        host=f"tls://{host_and_port(own_address, 0)}",
        security=Security(
            tls_ca_file=str(membership.hub_certificate),
            tls_worker_cert=str(membership.certificate),
            tls_worker_key=str(membership.key),
            require_encryption=True,
        ),
        local_directory=str(scratch),
        memory_limit=None,
        death_timeout=_REGISTERING_S,
    )
    await worker.finished()


def main() -> None:
    set_up_dask_process()
    folder, own_address, port = sys.argv[1:]
    asyncio.run(_work(Membership(Path(folder)), own_address, int(port)))
