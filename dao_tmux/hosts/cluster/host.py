"""The coordinator's side: a Dask task for each turn, and a copy here of what it prints."""

import secrets
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from dao_core.errors import DaoError, HostError, UsageError, file_errors_as
from dao_core.settings.schema import Config
from dao_core.turns.host import Checkout, Outcome, TurnSpec
from dao_core.version import __version__
from dao_tmux.hosts.cluster import worker_side
from dao_tmux.hosts.cluster.connection import Connection
from dao_tmux.hosts.cluster.context import PACKAGE, PACKAGE_HERE, Context, origin_of
from dao_tmux.hosts.cluster.dispatch import POLL_S, Dispatch
from dao_tmux.hosts.cluster.live_copy import LiveCopy
from dao_tmux.hosts.cluster.placement import Placement
from dao_tmux.hosts.cluster.remote_turn import RemoteTurn
from dao_tmux.hosts.cluster.shipping import Shipping
from dao_tmux.hosts.cluster.used_machines import remember_machine
from dao_tmux.hosts.preflight import command_problems, runs_project_file
from dao_tmux.hosts.process import ProcessHost
from dao_tmux.hosts.turn_folder import TurnFolder
from dao_tmux.system.checkout import keep_trees, read_checkout
from dao_tmux.system.programs import withheld

_HARVEST_BATCH = 16


class ClusterHost:
    screen = "none"

    def __init__(self, root: Path, config: Config, command: str | None = None) -> None:
        self.root = root
        self.command = command
        settings = config.cluster
        self.connection = Connection(root, settings, config.deliberation.max_concurrent)
        self.context = Context(
            origin=origin_of(root),
            session=secrets.token_hex(8),
            work_dir=settings.work_dir or (str(root) if self.connection.is_own else None),
            tmux=config.tmux.to_dict() | {"command": None},
            version=__version__,
        )
        self._placement = Placement(self.connection, self.context)
        self._shipping = Shipping(root, self.connection, self.context)
        self._turns: dict[str, RemoteTurn] = {}
        self._commit: str | None = None
        comeback_s = 0 if self.connection.is_own else settings.comeback_ms / 1000
        self._dispatch = Dispatch(self.connection, self._placement, self.context, comeback_s)
        self._live = LiveCopy(root, self.connection, self.context, self._turns)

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
        new = [self._turn(_portable(spec)) for spec in specs if spec.key not in self._turns]
        self._turns.update((turn.spec.key, turn) for turn in new)
        self._dispatch.add(new)
        self._live.start()

    def wait_any(self, keys: Collection[str], timeout: float | None) -> list[Outcome]:
        give_up = float("inf") if timeout is None else time.monotonic() + timeout
        wait_s = 0.0
        while True:
            if timeout != 0:  # A pool that winds down must get the outcomes that are here.
                self._dispatch.poll_workers()
            if outcomes := self._collect(keys, wait_s):
                return outcomes
            wait_s = min(give_up - time.monotonic(), POLL_S)
            if wait_s <= 0 or not any(key in self._turns for key in keys):
                return []

    def cancel(self, key: str) -> None:
        if turn := self._turns.get(key):
            self._dispatch.cancel(turn)
        else:  # An earlier process started it, on whichever worker or host.
            self.connection.on_workers(worker_side.cancel, self.context, [key])
            ProcessHost(self.root).cancel(key)

    def salvage(self, spec: TurnSpec) -> Outcome | None:
        for answer in self.connection.on_workers(worker_side.salvage, self.context, spec).values():
            if isinstance(answer, Outcome):
                with file_errors_as(HostError, "keep a turn's files"):
                    TurnFolder(self.root / spec.output_dir).keep_work(answer)
                return answer
        return ProcessHost(self.root).salvage(spec)

    def _turn(self, spec: TurnSpec) -> RemoteTurn:
        turn = RemoteTurn(spec, TurnFolder(self.root / spec.output_dir))
        turn.is_inherited = turn.has_begun = turn.folder.key() == spec.key
        if not turn.is_inherited:
            with file_errors_as(HostError, "prepare a turn"):
                turn.folder.reset(spec.key, spec.prompt)
        elif turn.folder.is_done():
            turn.outcome = turn.folder.outcome(spec.key, found_ended=True)
        elif turn.folder.pid():  # It began on another host.
            ProcessHost(self.root).cancel(spec.key)
            turn.outcome = turn.lost()
        try:
            turn.delivery = None if turn.outcome else self._shipping.delivery_for(spec)
        except UsageError as refusal:
            turn.outcome = Outcome(spec.key, b"", b"", None, "launch", str(refusal))
        return turn

    def _collect(self, keys: Collection[str], wait_s: float) -> list[Outcome]:
        """All are fetched before any is let go of, in case the scheduler is lost meanwhile."""
        ended = self._dispatch.ended(keys, _HARVEST_BATCH, wait_s)
        turns = [turn for turn in ended if self._turns.get(turn.spec.key) is turn]
        return [self._harvest(turn, outcome) for turn, outcome in self._dispatch.collect(turns)]

    def _harvest(self, turn: RemoteTurn, outcome: Outcome) -> Outcome:
        with self._live.files, file_errors_as(HostError, "keep a turn's files"):
            del self._turns[outcome.key]
            outcome = turn.folder.settle(outcome)
        self._live.requests.close(outcome.key)
        if outcome.worker and not self.connection.is_own:
            remember_machine(self.root, outcome.worker)
        if turn.spec.checkout:
            return outcome
        said = self._placement.workers.get(outcome.worker or "")
        if said and said.commit and self._commit and said.commit != self._commit:
            caution = (
                f"The checkout of worker {said.name} is at commit {said.commit[:12]}, "
                f"and this one at {self._commit[:12]}."
            )
            return replace(outcome, caution=" ".join(filter(None, [outcome.caution, caution])))
        return outcome


def _portable(spec: TurnSpec) -> TurnSpec:
    """The spec without this machine's paths to our data files or to a program in its home."""
    spec = replace(spec, withheld=(*spec.withheld, *withheld()))  # A worker may have its own.
    if not spec.argv:
        return spec
    program, *arguments = (word.replace(PACKAGE_HERE, PACKAGE) for word in spec.argv)
    if program.startswith(home := f"{Path.home()}/"):
        program = "~/" + program.removeprefix(home)
    return replace(spec, argv=(program, *arguments))
