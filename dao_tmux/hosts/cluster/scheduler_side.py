"""The scheduler's side, called with `Client.run_on_scheduler`."""

import time
from collections.abc import Mapping
from typing import Any

from dao_tmux.hosts.cluster.polling import unlogged

_SILENT_S = 10
"""A worker sends a heartbeat every few seconds at most."""


@unlogged
def dao_roll(dask_scheduler: Any) -> dict[str, bool]:
    """Each worker's address, and whether it has been heard from lately."""
    since = time.time() - _SILENT_S
    return {at: worker.last_seen > since for at, worker in dask_scheduler.workers.items()}


@unlogged
def dao_names(dask_scheduler: Any) -> dict[str, str]:
    """The address of each worker that has been heard from lately, by its name."""
    heard = (at for at, is_heard in dao_roll(dask_scheduler).items() if is_heard)
    return {str(dask_scheduler.workers[at].name): at for at in heard}


def forget(keys: list[str], dask_scheduler: Any) -> None:
    """Dask has no call that deletes metadata."""
    dask_scheduler.get_metadata(keys[:-1], default={}).pop(keys[-1], None)


def widen(allowed: Mapping[str, list[str]], dask_scheduler: Any) -> list[str]:
    """Let tasks move to these workers. Returns the tasks that still have a worker to leave."""
    tasks = dask_scheduler.tasks
    movable = {k: at for k, at in allowed.items() if k in tasks and tasks[k].state == "processing"}
    dask_scheduler.set_restrictions(movable)
    return list(movable)
