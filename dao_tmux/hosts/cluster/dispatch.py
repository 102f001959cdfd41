"""Gets each turn a task on a worker, and its outcome back, while workers come and go.

A turn has a task, or waits for a fit worker, or is stranded: it has begun on a worker that is now
silent or gone. Nothing here looks at a turn whose task is running well.
"""

import itertools
import threading
import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

from dao_core.errors import HostError, file_errors_as
from dao_core.turns.host import Outcome
from dao_tmux.hosts.cluster import scheduler_side, worker_side
from dao_tmux.hosts.cluster.connection import TIMEOUTS, Connection
from dao_tmux.hosts.cluster.context import Context
from dao_tmux.hosts.cluster.placement import Placement, needs_of
from dao_tmux.hosts.cluster.remote_turn import RemoteTurn
from dao_tmux.hosts.cluster.scheduler_side import SILENT_S, Claim

POLL_S = 1
_NOWHERE = "no worker of the cluster can run it"
_CANCEL_S = 30
_FETCHING_S = 2
"""After this no further result of a batch is fetched: a frozen worker may hold them all."""


class Dispatch:
    def __init__(
        self,
        connection: Connection,
        placement: Placement,
        context: Context,
        comeback_s: float,
    ) -> None:
        self._connection, self._placement, self._context = connection, placement, context
        self._comeback_s = comeback_s
        self._prefix = f"dao-turn-{context.session}-"
        self._numbers = itertools.count()
        self._tasks: dict[str, RemoteTurn] = {}
        self._unplaced: list[RemoteTurn] = []
        self._stranded: dict[RemoteTurn, set[str]] = {}
        """For each, the workers that have said that they do not have it."""
        self._orphans: dict[str, list[str]] = {}
        """For each worker's name, the turns that were given up while it was away."""
        self._ended: dict[str, RemoteTurn] = {}
        self._news = threading.Condition()
        self._liveness: dict[str, bool] = {}
        self._polled_at = time.monotonic()
        self._scheduler: str | None = None

    def add(self, turns: Sequence[RemoteTurn]) -> None:
        if not self._scheduler:
            self._scheduler = self._connection.on_scheduler(scheduler_side.dao_id)
            self._placement.poll_workers()
        for turn in turns:
            if turn.outcome:
                self._announce(turn)
            elif turn.has_begun:
                self._stranded[turn] = set()
        if any(turn.has_begun for turn in turns):
            self._seek_stranded()
        self._place(turn for turn in turns if not turn.has_begun)

    def ended(self, keys: Collection[str], most: int, timeout: float) -> list[RemoteTurn]:
        """Turns that may have an outcome by now. Each is handed out once."""

        def wanted() -> list[str]:
            return list(itertools.islice((key for key in self._ended if key in keys), most))

        with self._news:
            return [self._ended.pop(key) for key in self._news.wait_for(wanted, timeout)]

    def collect(self, turns: Sequence[RemoteTurn]) -> list[tuple[RemoteTurn, Outcome]]:
        """A turn that is not over after all will be announced again."""
        give_up = time.monotonic() + _FETCHING_S
        for turn in turns:
            is_done = turn.future and turn.future.status != "pending"
            if not turn.outcome and is_done and time.monotonic() < give_up:
                turn.outcome = self._result(turn)
        for turn in turns:
            if turn.outcome:
                self._drop_task(turn)
            elif turn.future:
                turn.future.add_done_callback(self._on_done)
        return [(turn, turn.outcome) for turn in turns if turn.outcome]

    def cancel(self, turn: RemoteTurn) -> None:
        """With the scheduler lost, this raises. The turn stays open in the record, for adoption."""
        if not turn.outcome:
            self._refuse_other_scheduler(self._connection.on_scheduler(scheduler_side.dao_id))
            turn.outcome = self._stop(turn) or Outcome(
                turn.spec.key, turn.lost().output, exit_status=None, failure="cancelled"
            )
        self._announce(turn)

    def poll_workers(self) -> None:
        """Dask would let a task wait for minutes on a silent worker, and for ever on a gone one."""
        if time.monotonic() - self._polled_at < POLL_S:
            return
        report = self._connection.on_scheduler(scheduler_side.dao_report, self._prefix)
        self._refuse_other_scheduler(report.scheduler)
        self._placement.set_liveness(report.liveness)
        for task, claim in report.stranded.items():
            if (turn := self._tasks.get(task)) and not turn.outcome:
                self._strand(turn, claim)
        was, self._liveness = self._liveness, report.liveness
        if was != self._liveness:
            fit = {f"{self._prefix}{needs}-": at for needs, at in self._placement.all_fit().items()}
            self._connection.on_scheduler(scheduler_side.widen, fit)
        self._end_orphans()
        self._seek_stranded()
        unplaced, self._unplaced = self._unplaced, []
        self._place(unplaced)
        self._polled_at = time.monotonic()

    def _refuse_other_scheduler(self, scheduler: str) -> None:
        """Dask's client goes over to a restarted scheduler in silence, which knows no turn."""
        if scheduler != self._scheduler:
            raise self._connection.lost()

    def _place(self, turns: Iterable[RemoteTurn]) -> None:
        alike: dict[str, list[RemoteTurn]] = {}
        for turn in turns:
            if turn.outcome:
                continue
            if self._placement.fit_for(turn.spec):
                alike.setdefault(needs_of(turn.spec), []).append(turn)
            elif self._placement.is_awaited(turn.spec, self._comeback_s):
                self._unplaced.append(turn)
            else:
                turn.outcome = Outcome(turn.spec.key, b"", b"", None, "launch", _NOWHERE)
                self._announce(turn)
        for needs, batch in alike.items():
            self._submit(batch, needs, self._placement.fit_for(batch[0].spec))

    def _submit(self, turns: Sequence[RemoteTurn], group: str, workers: list[str]) -> None:
        with self._connection.calling() as client:
            futures = client.map(
                worker_side.run_turn,
                [worker_side.Task(self._context, turn.spec, turn.delivery) for turn in turns],
                key=[f"{self._prefix}{group}-{next(self._numbers)}" for _ in turns],
                workers=workers,
                resources=dict(turns[0].spec.resources) or None,
            )
            for turn, future in zip(turns, futures, strict=True):
                turn.future, self._tasks[future.key] = future, turn
                future.add_done_callback(self._on_done)

    def _on_done(self, future: Any) -> None:
        if turn := self._tasks.get(future.key):
            self._announce(turn)

    def _announce(self, turn: RemoteTurn) -> None:
        with self._news:
            self._ended[turn.spec.key] = turn
            self._news.notify_all()

    def _drop_task(self, turn: RemoteTurn) -> None:
        """Whatever that task gives later is never read, so no turn can have two outcomes."""
        future, turn.future, turn.address = turn.future, None, None
        if future:
            del self._tasks[future.key]
            if not self._connection.is_lost:
                future.release()

    def _result(self, turn: RemoteTurn) -> Outcome | None:
        from distributed import KilledWorker

        future = turn.future
        outcome: Outcome | None = None
        with self._connection.calling():
            if future.status != "error":
                try:
                    outcome = future.result(timeout=turn.fetch_s)
                except TIMEOUTS:  # The link is slow, or the next poll will strand the turn.
                    turn.fetch_s *= 2
                    return None
            elif not isinstance(error := future.exception(), KilledWorker):
                detail = f"the worker could not run it: {type(error).__name__}"
                return Outcome(turn.spec.key, exit_status=None, failure="launch", detail=detail)
        if not outcome:
            self._strand(turn, self._revoke(future))
            return None
        return replace(outcome, found_ended=outcome.found_ended and turn.is_inherited)

    def _revoke(self, future: Any) -> Claim:
        claims = self._connection.on_scheduler(scheduler_side.dao_revoke, [future.key])
        if future.status == "cancelled":  # The client lost its link, and the claim went with it.
            raise self._connection.lost()
        claim: Claim = claims[future.key]
        return claim

    def _strand(self, turn: RemoteTurn, claim: Claim) -> None:
        """A turn that nobody had begun has cost nothing, and simply goes to another worker."""
        self._drop_task(turn)
        is_silent = self._placement.liveness.get(claim.address or "") is False
        turn.since = time.monotonic() - SILENT_S * is_silent
        turn.has_begun |= bool(claim.address)
        turn.worker, turn.tail = claim.name or turn.worker, max(turn.tail, claim.tail)
        if turn.has_begun:
            self._stranded[turn] = set()
        else:
            self._unplaced.append(turn)

    def _seek_stranded(self) -> None:
        """A machine that is back is known by the turn's files, whatever its name and address."""
        self._stranded = {turn: no for turn, no in self._stranded.items() if not turn.outcome}
        if not self._stranded:
            return
        heard = self._placement.heard()
        unasked = {turn: at for turn, no in self._stranded.items() if (at := heard - no)}
        specs, workers = [turn.spec for turn in unasked], set().union(*unasked.values())
        answered, holders = self._placement.holders(specs, workers)
        for turn in list(self._stranded):
            self._stranded[turn] |= answered if turn in unasked else set()
            if turn.spec.key in holders:
                self._adopt(turn, holders[turn.spec.key])
            elif self._is_given_up(turn):
                self._orphans.setdefault(turn.worker or "", []).append(turn.spec.key)
                turn.outcome = turn.lost()
                self._announce(turn)

    def _adopt(self, turn: RemoteTurn, holders: list[str]) -> None:
        del self._stranded[turn]
        if turn.is_inherited and not turn.holders:  # How far it had been copied is not known.
            with file_errors_as(HostError, "prepare a turn"):
                turn.folder.reset(turn.spec.key, turn.spec.prompt)
        turn.holders = holders
        self._submit([turn], "adopted", holders)

    def _is_given_up(self, turn: RemoteTurn) -> bool:
        if time.monotonic() - turn.since < self._comeback_s:
            return False
        if self._placement.fit_for(turn.spec):
            return not self._placement.is_recovering(turn.spec, self._comeback_s)
        return not self._placement.is_awaited(turn.spec, self._comeback_s)

    def _end_orphans(self) -> None:
        """Their replies can no longer count, so a machine that is back stops paying for them."""
        for name in [name for name in self._orphans if name in self._placement.workers]:
            if address := self._connection.machines().get(name):
                keys = self._orphans.pop(name)
                self._connection.on_workers(worker_side.cancel, self._context, keys, only={address})

    def _stop(self, turn: RemoteTurn) -> Outcome | None:
        """What the turn had given by then. Only a worker that has it is asked."""
        future, ask = turn.future, self._connection.on_workers
        claim = self._revoke(future) if future else Claim(None)
        turn.tail = max(turn.tail, claim.tail)
        if not (address := claim.address) or future.status == "error":
            only = [address] if address else turn.holders
            answers = ask(worker_side.salvage, self._context, turn.spec, only=only) if only else {}
            return next((each for each in answers.values() if isinstance(each, Outcome)), None)
        if future.status != "finished":
            arguments = (self._context, [turn.spec.key])
            if not ask(worker_side.cancel, *arguments, patience_s=_CANCEL_S, only={address}):
                return None
        with self._connection.calling():
            try:
                outcome: Outcome | None = future.result(timeout=_CANCEL_S)
            except TIMEOUTS:
                return None
        return outcome
