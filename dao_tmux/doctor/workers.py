"""Lists a cluster's workers, each with the agents that it has."""

import asyncio
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import Field

from dao_core.model import Model
from dao_core.settings.catalog import Catalog
from dao_core.settings.profiles import Profile
from dao_core.version import __version__
from dao_tmux.doctor.inventory import TIMEOUT_MS, InstalledAgent, inventory
from dao_tmux.hosts.cluster import scheduler_side
from dao_tmux.hosts.cluster.connection import Connection
from dao_tmux.hosts.cluster.host import ClusterHost


class Worker(Model):
    name: str
    address: str
    slots: int = 0
    dao: str | None = None
    tmux: bool = False
    resources: dict[str, float] = Field(default_factory=dict)
    agents: dict[str, str | None] = Field(default_factory=dict)
    """The version of each agent that the worker has."""
    problem: str | None = None


def list_workers(host: ClusterHost, catalog: Catalog, timeout_ms: int) -> list[Worker]:
    answers = host.connection.on_workers(
        _describe, catalog.profiles, timeout_ms, patience_s=timeout_ms / 1000 + 60
    )
    return [
        _worker(address, answers.get(address))
        for address in host.connection.on_scheduler(scheduler_side.dao_liveness)
    ]


def inventory_on(
    connection: Connection, machine: str, profiles: Mapping[str, Profile]
) -> list[InstalledAgent]:
    return list(connection.on_machine(machine, _take_inventory, profiles, TIMEOUT_MS))


def _worker(address: str, said: object) -> Worker:
    if isinstance(said, dict):
        return Worker.model_validate(said)
    problem = f"it cannot run dao ({said}). Install this version there."
    return Worker(name=address, address=address, problem=problem if said else "it does not answer.")


async def _take_inventory(profiles: Mapping[str, Profile], timeout_ms: int) -> list[InstalledAgent]:
    """Runs on the worker."""
    return await asyncio.to_thread(inventory, profiles, Path.cwd(), timeout_ms=timeout_ms)


async def _describe(
    profiles: Mapping[str, Profile], timeout_ms: int, dask_worker: Any
) -> dict[str, Any]:
    """Runs on the worker."""
    agents = await _take_inventory(profiles, timeout_ms)
    return {
        "name": str(dask_worker.name),
        "address": dask_worker.address,
        "slots": dask_worker.state.nthreads,
        "dao": __version__,
        "tmux": bool(shutil.which("tmux")),
        "resources": dict(dask_worker.state.total_resources),
        "agents": {agent.name: agent.version for agent in agents if agent.installed},
    }
