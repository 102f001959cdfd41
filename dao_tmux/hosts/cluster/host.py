"""The coordinator's side: a Dask task for each turn, and a copy here of what it prints."""

import secrets
import threading
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

from dao_core.errors import DaoError, HostError, UsageError, file_errors_as
from dao_core.settings.schema import Config
from dao_core.turns.host import Checkout, Outcome, TurnSpec
from dao_core.version import __version__
from dao_tmux.hosts.cluster import scheduler_side, worker_side
from dao_tmux.hosts.cluster.connection import TIMEOUTS, Connection
from dao_tmux.hosts.cluster.placement import Placement
from dao_tmux.hosts.cluster.receiving import Delivery
from dao_tmux.hosts.cluster.shipping import Shipping
from dao_tmux.hosts.preflight import command_problems, runs_project_file
from dao_tmux.hosts.process import ProcessHost
from dao_tmux.hosts.turn_folder import TurnFolder
from dao_tmux.system.checkout import keep_trees, read_checkout
from dao_tmux.system.programs import withheld

_NOWHERE = "no worker of the cluster can run it"
_STREAM_S = 0.15
_ROLL_CALL_S = 1
_CANCEL_S = 30
_COMEBACK_S = 30
"""How long a turn waits for a worker that may be restarting."""
_HARVEST_BATCH = 16


@dataclass
class _Turn:
    spec: TurnSpec
    folder: TurnFolder
    is_adopted: bool
    since: float = field(default_factory=time.monotonic)
    workers: list[str] = field(default_factory=list)
    delivery: Delivery | None = None
    future: Any = None
    copied: dict[str, int] = field(default_factory=dict)
    """How many bytes of each of the turn's files have been copied here."""
    outcome: Outcome | None = None
    """Set when no task will give an outcome."""

    @property
    def has_result(self) -> bool:
        return bool(self.outcome or (self.future and self.future.status == "finished"))


class ClusterHost:
    screen = "none"

    def __init__(self, root: Path, config: Config, command: str | None = None) -> None:
        self.root = root
        self.command = command
        settings = config.cluster
        self.connection = Connection(root, settings, config.deliberation.max_concurrent)
        self.order = worker_side.Order(
            origin=worker_side.origin_of(root),
            session=secrets.token_hex(8),
            work_dir=settings.work_dir or (str(root) if self.connection.is_own else None),
            tmux=config.tmux.to_dict() | {"command": None},
            version=__version__,
        )
        self._placement = Placement(self.connection, self.order)
        self._shipping = Shipping(root, self.connection, self.order)
        self._turns: dict[str, _Turn] = {}
        self._commit: str | None = None
        self._news = threading.Event()
        self._files = threading.Lock()
        self._streamer: threading.Thread | None = None
        self._roll: dict[str, bool] = {}
        self._roll_called = time.monotonic()

    def __enter__(self) -> "ClusterHost":
        return self

    def __exit__(self, *error: object) -> None:
        self.connection.close()

    def attach_command(self, label: str) -> str | None:
        return None

    def slots(self) -> int:
        with self.connection.calling() as client:
            return int(sum(client.nthreads().values()))

    def confines(self, spec: TurnSpec) -> bool:
        """Whether the turn is certain to be sandboxed. Under `auto` it depends on the worker."""
        return spec.sandbox == "required"

    def problems(self, specs: Mapping[str, TurnSpec]) -> list[str]:
        sent = {k: spec for k, spec in specs.items() if spec.checkout and runs_project_file(spec)}
        try:
            there = self._placement.problems({k: _portable(spec) for k, spec in specs.items()})
        except UsageError as error:
            return list(error.problems)
        return there + command_problems(self.root, sent)

    def proof_problem(self) -> str | None:
        """A scheduler that is lost during a run stops the run, which then keeps its proofs."""
        try:
            return self._placement.proof_problem()
        except DaoError as error:
            if self.connection.is_open:
                raise
            return str(error)

    def prepare_checkouts(
        self, specs: Sequence[TurnSpec], stopped: Callable[[], bool]
    ) -> list[str]:
        """Only sends the trees. A worker makes its checkouts when it first runs a turn in one."""
        return self._shipping.send([_portable(spec) for spec in specs])

    def remove_checkouts(self, owner: str) -> None:
        self._shipping.recall(owner)

    def keep_trees(self, repository: str, refs: Mapping[str, str | None]) -> None:
        keep_trees(self.root / repository, refs)

    def checkout(self, earlier: Checkout | None, *, untracked: bool = False) -> Checkout | None:
        checkout = read_checkout(self.root, None)
        self._commit = checkout.commit if checkout else None
        return (
            read_checkout(self.root, earlier, untracked=untracked)
            if earlier or untracked
            else checkout
        )

    def snapshot(self, specs: Sequence[TurnSpec]) -> Mapping[str, str] | None:
        return None

    def start(self, specs: Sequence[TurnSpec]) -> None:
        new = [_portable(spec) for spec in specs if spec.key not in self._turns]
        known = {s.key: s for s in new if TurnFolder(self.root / s.output_dir).key() == s.key}
        holders = self._placement.holders(list(known.values()))
        for spec in new:
            turn = _Turn(spec, TurnFolder(self.root / spec.output_dir), spec.key in holders)
            if spec.key in known and turn.folder.is_done():
                turn.outcome = turn.folder.outcome(spec.key, found_ended=True)
            elif spec.key in known and spec.key not in holders:
                ProcessHost(self.root).cancel(spec.key)  # It may have begun on another host.
                turn.outcome = worker_side.died(spec.key, None)
            else:
                with file_errors_as(HostError, "prepare a turn"):
                    turn.folder.reset(spec.key, spec.prompt)
                turn.workers = holders.get(spec.key, [])
                try:
                    turn.delivery = self._shipping.delivery_for(spec)
                except UsageError as refusal:
                    turn.outcome = Outcome(spec.key, b"", b"", None, "launch", str(refusal))
            self._turns[spec.key] = turn
        self._place([self._turns[spec.key] for spec in new])
        if not self._streamer:
            self._streamer = threading.Thread(target=self._stream, daemon=True)
            self._streamer.start()

    def wait_any(self, keys: Collection[str], timeout: float | None) -> list[Outcome]:
        turns = {key: self._turns[key] for key in keys if key in self._turns}
        give_up = float("inf") if timeout is None else time.monotonic() + timeout
        while turns:
            self._news.clear()
            ended = [key for key, turn in turns.items() if turn.has_result]
            if ended := ended or [k for k, t in turns.items() if t.future and t.future.done()]:
                return [self._harvest(key) for key in ended[:_HARVEST_BATCH]]
            if (left := give_up - time.monotonic()) <= 0:
                break
            self._call_the_roll()
            self._news.wait(min(left, _ROLL_CALL_S))
        return []

    def cancel(self, key: str) -> None:
        turn = self._turns.get(key)
        if turn and not turn.future:  # It was never submitted.
            turn.outcome = turn.outcome or Outcome(key, exit_status=None, failure="cancelled")
        if turn and turn.has_result:
            return
        # Out of reach, this raises. The turn then stays open in the record, to be adopted later.
        answers = self.connection.on_workers(
            worker_side.cancel, self.order, key, patience_s=_CANCEL_S
        )
        if not turn:
            ProcessHost(self.root).cancel(key)
        elif True in answers.values() or turn.has_result:
            turn.outcome = self._result(key, turn.future)
        else:
            turn.outcome = Outcome(key, exit_status=None, failure="cancelled")

    def salvage(self, spec: TurnSpec) -> Outcome | None:
        for answer in self.connection.on_workers(worker_side.salvage, self.order, spec).values():
            if isinstance(answer, Outcome):
                with file_errors_as(HostError, "keep a turn's files"):
                    TurnFolder(self.root / spec.output_dir).keep_work(answer)
                return answer
        return ProcessHost(self.root).salvage(spec)

    def _place(self, turns: Sequence[_Turn]) -> None:
        """Submit the turns that have no task yet."""
        alike: dict[tuple[str, ...], list[_Turn]] = {}
        for turn in turns:
            if turn.outcome or turn.future:
                continue
            turn.workers = turn.workers or self._placement.fit_for(turn.spec)
            is_overdue = time.monotonic() - turn.since > _COMEBACK_S
            if turn.workers:
                alike.setdefault((repr(turn.spec.resources), *turn.workers), []).append(turn)
            elif is_overdue or not self._placement.may_come_back(turn.spec):
                turn.outcome = Outcome(turn.spec.key, b"", b"", None, "launch", _NOWHERE)
        for batch in alike.values():
            self._submit(batch)

    def _submit(self, turns: Sequence[_Turn]) -> None:
        """The turns must all be able to run on the same workers."""
        with self.connection.calling() as client:
            futures = client.map(
                worker_side.run_turn,
                [worker_side.Task(self.order, turn.spec, turn.delivery) for turn in turns],
                key=[f"dao-turn-{self.order.session}{turn.spec.key}" for turn in turns],
                workers=turns[0].workers,
                resources=dict(turns[0].spec.resources) or None,
            )
            for turn, future in zip(turns, futures, strict=True):
                turn.future = future
                future.add_done_callback(lambda _: self._news.set())

    def _harvest(self, key: str) -> Outcome:
        turn = self._turns[key]
        outcome = turn.outcome or self._result(key, turn.future)
        with self._files, file_errors_as(HostError, "keep a turn's files"):
            del self._turns[key]
            outcome = turn.folder.settle(outcome)
        if turn.future and not self.connection.is_lost:
            turn.future.release()
        if turn.spec.checkout:
            return outcome
        said = next((w for w in self._placement.workers.values() if w.name == outcome.worker), None)
        if said and said.commit and self._commit and said.commit != self._commit:
            caution = (
                f"The checkout of worker {said.name} is at commit {said.commit[:12]}, "
                f"and this one at {self._commit[:12]}."
            )
            return replace(outcome, caution=" ".join(filter(None, [outcome.caution, caution])))
        return outcome

    def _result(self, key: str, future: Any) -> Outcome:
        from distributed import KilledWorker

        with self.connection.calling():
            if future.status == "error":
                if isinstance(error := future.exception(), KilledWorker):
                    return worker_side.died(key, None)
                detail = f"the worker could not run it: {type(error).__name__}"
                return Outcome(key, exit_status=None, failure="launch", detail=detail)
            try:
                outcome: Outcome = future.result(timeout=60)
            except TIMEOUTS:  # Its worker died with the result, and no other can say so.
                return worker_side.died(key, None)
            return outcome

    def _call_the_roll(self) -> None:
        """Dask would let a task wait for ever for a worker that is gone."""
        if time.monotonic() - self._roll_called < _ROLL_CALL_S:
            return
        self._roll_called = time.monotonic()
        self._placement.call_the_roll()
        was, self._roll = self._roll, self._placement.present
        turns = [turn for turn in self._turns.values() if not turn.outcome]
        for turn in turns:
            if turn.future and self._roll.keys().isdisjoint(turn.workers):
                turn.outcome = worker_side.died(turn.spec.key, None)
        self._place(turns)
        if was != self._roll:
            self._let_newcomers_help([t for t in turns if t.future and not t.has_result])
        if any(turn.outcome for turn in turns):
            self._news.set()

    def _let_newcomers_help(self, turns: Sequence[_Turn]) -> None:
        """Let the turns run on new workers too. Dask moves those that still wait for a slot."""
        movable = {turn.future.key: turn for turn in turns if not turn.is_adopted}
        allowed = {
            task: sorted({*turn.workers, *self._placement.fit_for(turn.spec)})
            for task, turn in movable.items()
        }
        for task in self.connection.on_scheduler(scheduler_side.widen, allowed):
            movable[task].workers = allowed[task]

    def _stream(self) -> None:
        while self.connection.is_open and not self.connection.is_lost:
            with suppress(DaoError, OSError):  # The whole output still comes with the outcome.
                if self._turns:
                    self._copy_output()
            time.sleep(_STREAM_S)
        self._streamer = None

    def _copy_output(self) -> None:
        sizes = {key: turn.copied for key, turn in list(self._turns.items()) if turn.copied}
        answers = self.connection.on_workers(worker_side.dao_drain, self.order, sizes).values()
        with self._files:
            for key, name, offset, content in chain(*(a for a in answers if isinstance(a, list))):
                if turn := self._turns.get(key):
                    turn.folder.extend(name, offset, content)
                    turn.copied[name] = offset + len(content)


def _portable(spec: TurnSpec) -> TurnSpec:
    """The spec without this machine's paths to our data files or to a program in its home."""
    spec = replace(spec, withheld=(*spec.withheld, *withheld()))  # A worker may have its own.
    if not spec.argv:
        return spec
    program, *arguments = (
        word.replace(worker_side.PACKAGE_HERE, worker_side.PACKAGE) for word in spec.argv
    )
    if program.startswith(home := f"{Path.home()}/"):
        program = "~/" + program.removeprefix(home)
    return replace(spec, argv=(program, *arguments))
