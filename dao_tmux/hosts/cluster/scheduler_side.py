"""The scheduler's side, called with `Client.run_on_scheduler`."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from dao_tmux.hosts.cluster.polling import unlogged

SILENT_S = 10
"""A worker sends a heartbeat every few seconds at most."""
_CLAIM = "dao-claim"


@unlogged
def dao_liveness(dask_scheduler: Any) -> dict[str, bool]:
    """Each worker's address, and whether it has been heard from lately."""
    since = time.time() - SILENT_S
    return {at: worker.last_seen > since for at, worker in dask_scheduler.workers.items()}


@unlogged
def dao_names(dask_scheduler: Any) -> dict[str, str]:
    """The address of each worker that has been heard from lately, by its name."""
    heard = (at for at, is_heard in dao_liveness(dask_scheduler).items() if is_heard)
    return {str(dask_scheduler.workers[at].name): at for at in heard}


def dao_parcel_owners(keys: list[str], dask_scheduler: Any) -> list[str]:
    """Only the names travel."""
    return list(dask_scheduler.get_metadata(keys, default={}))


def forget(keys: list[str], dask_scheduler: Any) -> None:
    """Dask has no call that deletes metadata."""
    dask_scheduler.get_metadata(keys[:-1], default={}).pop(keys[-1], None)


@unlogged
def dao_id(dask_scheduler: Any) -> str:
    return str(dask_scheduler.id)


@dataclass
class Claim:
    """Says who began a turn. It is kept on the task, so Dask forgets the two together."""

    address: str | None
    """None once the coordinator has taken back a task that nobody had begun."""
    name: str | None = None
    tail: tuple[int, bytes] = (0, b"")
    """The end of what the turn had printed when its worker last said, and where that begins."""


@dataclass(frozen=True)
class Report:
    scheduler: str
    liveness: dict[str, bool]
    stranded: dict[str, Claim]
    """The tasks whose worker is silent or gone. None of them can begin any more."""


@unlogged
def dao_claim(key: str, address: str, name: str, dask_scheduler: Any) -> bool:
    """Whether the worker may begin. Dask would run a dead worker's tasks again in silence."""
    task = dask_scheduler.tasks.get(key)
    if not task or _claim_of(task):
        return False
    _set_claim(task, Claim(address, name))
    task.worker_restrictions = {address}  # If the worker goes, the task shows as unrunnable.
    return True


@unlogged
def dao_keep_tail(key: str, tail: tuple[int, bytes], dask_scheduler: Any) -> None:
    if claim := _claim_of(dask_scheduler.tasks.get(key)):
        claim.tail = tail


@unlogged
def dao_whereabouts(keys: list[str], dask_scheduler: Any) -> dict[str, str]:
    """The address of the worker of each task that has begun."""
    claims = ((key, _claim_of(dask_scheduler.tasks.get(key))) for key in keys)
    return {key: claim.address for key, claim in claims if claim and claim.address}


@unlogged
def dao_revoke(keys: list[str], dask_scheduler: Any) -> dict[str, Claim]:
    """Who has begun each task. Nobody else will."""
    claims = {}
    for key in keys:
        task = dask_scheduler.tasks.get(key)
        claims[key] = _claim_of(task) or Claim(None)
        if task:
            _set_claim(task, claims[key])
    return claims


@unlogged
def dao_report(prefix: str, dask_scheduler: Any) -> Report:
    """It looks at no task whose worker is well."""
    liveness = dao_liveness(dask_scheduler)
    tasks = [*dask_scheduler.unrunnable]
    for silent in (dask_scheduler.workers[at] for at, is_heard in liveness.items() if not is_heard):
        tasks += [*silent.processing, *silent.has_what]
    ours = [task.key for task in tasks if str(task.key).startswith(prefix)]
    return Report(dask_scheduler.id, liveness, dao_revoke(ours, dask_scheduler))


def widen(allowed: Mapping[str, list[str]], dask_scheduler: Any) -> None:
    """Gives the tasks that still wait for a slot, by the start of their keys, new workers."""
    for prefix, workers in allowed.items():
        tasks = (task for key, task in dask_scheduler.tasks.items() if str(key).startswith(prefix))
        waiting = [t.key for t in tasks if t.state == "processing" and not _claim_of(t)]
        dask_scheduler.set_restrictions(dict.fromkeys(waiting, workers))


def _claim_of(task: Any) -> Claim | None:
    claim: Claim | None = task.metadata.get(_CLAIM) if task and task.metadata else None
    return claim


def _set_claim(task: Any, claim: Claim) -> None:
    task.metadata = {**(task.metadata or {}), _CLAIM: claim}
