"""The worker's side: it runs a turn on a local host, with its own environment and its own disk."""

import asyncio
import pickle
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, repeat
from typing import Any

from dao_core.council.rules.answer import Form
from dao_core.council.rules.judging import judge
from dao_core.errors import DaoError, Interrupted
from dao_core.limits import MAX_OUTPUT_BYTES
from dao_core.turns.host import Outcome, TurnSpec
from dao_core.turns.redaction import redact_bytes, redactor
from dao_core.workspace import Workspace
from dao_tmux.hosts.cluster import scheduler_side
from dao_tmux.hosts.cluster.context import Context
from dao_tmux.hosts.cluster.polling import unlogged
from dao_tmux.hosts.cluster.printed import STREAMED, Chunk, chunk_of, tail_of
from dao_tmux.hosts.cluster.receiving import PARCELS, Delivery, go_on_unless
from dao_tmux.hosts.cluster.returning import note_checkout, with_changes
from dao_tmux.hosts.turn_folder import TurnFolder

_TAIL_PAUSES_S = (1, 4, 15)
_TAIL_PAUSE_S = 30
"""After those first pauses, how often the end of a turn's output is left with the scheduler."""


@dataclass(frozen=True)
class Task:
    """One object, so that Dask does not search a prompt or an environment for keys of its own."""

    context: Context
    spec: TurnSpec
    delivery: Delivery | None = None


_cancelled: dict[str, set[str]] = {}
"""The cancelled keys of each session. A task may begin after its turn was cancelled."""


def run_turn(task: Task) -> Outcome | None:
    """The Dask task. It holds one of the worker's threads for as long as the agent runs.

    It gives None if the task was begun before, or has been taken back.
    """
    from distributed import get_worker

    context, spec, worker = task.context, task.spec, get_worker()
    name, state = str(worker.name), worker.state.tasks[worker.get_current_task()]
    if not _on_scheduler(worker, scheduler_side.dao_claim, state.key, worker.address, name):
        return None

    def stopped() -> bool:
        """Dask cancels the tasks of a coordinator that is gone, but lets their threads run."""
        return spec.key in _cancelled.get(context.session, ()) or state.state == "cancelled"

    try:
        here, warnings = _made_ready(task, worker, stopped)
    except Interrupted:
        return Outcome(spec.key, exit_status=None, failure="cancelled")
    except DaoError as error:
        detail = " ".join(redactor(spec.env)(str(error)).split())
        return Outcome(spec.key, exit_status=None, failure="launch", detail=detail, worker=name)
    turns_dir = Workspace(context.root).turns_dir
    if not (turns_dir / ".gitignore").exists():
        turns_dir.mkdir(parents=True, exist_ok=True)
        (turns_dir / ".gitignore").write_text("*\n")
    submitted = context.shared_host.submit(here)
    if spec.key in _cancelled.get(context.session, ()):  # That came before the host knew it.
        context.shared_host.cancel(spec.key)
    outcome = _awaited(submitted, context, here, worker)
    if state.state == "cancelled":  # The task that adopts the turn may be at its checkout now.
        return None
    outcome = with_changes(context.root, here, outcome)
    cautions = [outcome.caution, *(f"On worker {name}: {warning}" for warning in warnings)]
    outcome = replace(outcome, caution=" ".join(filter(None, cautions)) or None)
    return _for_the_coordinator(outcome, spec, name)


def _awaited(outcome: Future[Outcome], context: Context, spec: TurnSpec, worker: Any) -> Outcome:
    """Meanwhile the scheduler is sent the end of the output, which then outlives this worker."""
    sent, pauses = (0, b""), chain(_TAIL_PAUSES_S, repeat(_TAIL_PAUSE_S))
    while not wait([outcome], next(pauses)).done:
        if (
            context.shared_host.running([spec.key])
            and (tail := tail_of(context.root, spec)) != sent
        ):
            with suppress(Exception):  # The turn goes on without a scheduler.
                _on_scheduler(worker, scheduler_side.dao_keep_tail, worker.get_current_task(), tail)
                sent = tail
    return outcome.result()


def _made_ready(task: Task, worker: Any, stopped: Callable[[], bool]) -> tuple[TurnSpec, list[str]]:
    """The turn as it runs here, and warnings. Its checkout is made on the task's own thread."""
    from distributed.utils import sync

    context, delivery = task.context, task.delivery
    spec, warnings = context.localised(task.spec), []
    go_on_unless(stopped)
    if delivery:
        checkouts = context.checkouts(delivery.wanted.owner)
        spec = checkouts.localised(replace(spec, checkout=delivery.wanted), delivery)
        keys = [PARCELS, context.origin, delivery.wanted.owner, delivery.parcel]

        def fetch() -> Any:
            return sync(worker.loop, worker.scheduler.get_metadata, keys=keys, default=None)

        if not held(context, [task.spec]):  # A turn that is adopted needs nothing more.
            delivery = replace(
                delivery,
                siblings=tuple(map(context.localised, delivery.siblings)),
            )
            warnings = checkouts.prepare(context.host(), delivery, context.session, fetch, stopped)
            spec = note_checkout(context.host(), spec)
            go_on_unless(stopped)
    return spec, warnings


def _for_the_coordinator(outcome: Outcome, spec: TurnSpec, worker: str) -> Outcome:
    """Only here is it known what this worker's keys are, so they are hidden here.

    A reply that gave a ballot stays as it was written, as on any host.
    """
    redact = redactor(spec.env)
    output, stderr = (redact_bytes(raw, redact) for raw in (outcome.output, outcome.stderr))
    if len(outcome.output) > MAX_OUTPUT_BYTES:  # Shortened, it would pass for a whole reply.
        outcome = replace(outcome, failure="too-large", exit_status=None)
    form = Form(stamp=spec.env.get("DAO_STAMP"))
    if output != outcome.output and (
        spec.is_check or judge(outcome, spec.prompt, spec.timeout_ms, spec.format, form=form).error
    ):
        outcome = replace(outcome, output=output)
    return replace(outcome, stderr=stderr, worker=worker)


def _on_scheduler(worker: Any, function: Callable[..., Any], *arguments: Any) -> Any:
    """As `Client.run_on_scheduler`, over the link that the worker has already."""
    from distributed.utils import sync

    call = {"function": pickle.dumps(function), "args": pickle.dumps(arguments)}
    answer = sync(worker.loop, worker.scheduler.run_function, callback_timeout=60, **call)
    return answer["result"]


# What follows is called with `Client.run`, on the worker's event loop, which must not be blocked.


async def remove_checkouts(context: Context, owner: str) -> None:
    await asyncio.to_thread(context.checkouts(owner).remove)


def held(context: Context, specs: Sequence[TurnSpec]) -> list[str]:
    """The keys of the turns that were begun on this disk, and so can be adopted."""
    folders = {spec.key: context.root / context.localised(spec).output_dir for spec in specs}
    return [key for key, folder in folders.items() if TurnFolder(folder).key() == key]


@unlogged
async def dao_drain(context: Context, copied: Mapping[str, Mapping[str, int]]) -> list[Chunk]:
    """What the files of these turns hold beyond what the coordinator has copied."""

    def read() -> list[Chunk]:
        root = context.root
        chunks = (
            chunk_of(root, spec, name, copied[spec.key].get(name, 0))
            for spec in context.shared_host.running(copied)
            for name in STREAMED
        )
        return list(filter(None, chunks))

    return await asyncio.to_thread(read)


async def cancel(context: Context, keys: Sequence[str]) -> None:
    _cancelled.setdefault(context.session, set()).update(keys)
    await asyncio.gather(*(asyncio.to_thread(context.shared_host.cancel, key) for key in keys))


async def salvage(context: Context, spec: TurnSpec, dask_worker: Any) -> Outcome | None:
    here = context.localised(spec)
    if outcome := await asyncio.to_thread(context.host().salvage, here):
        outcome = await asyncio.to_thread(with_changes, context.root, here, outcome)
    return _for_the_coordinator(outcome, spec, str(dask_worker.name)) if outcome else None
