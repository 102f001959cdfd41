"""The coordinator's side of `dao clean`. Its caller says which runs have ended.

No list is kept of what is to be removed, so a worker that is away is simply asked next time.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from dao_core.errors import DaoError
from dao_core.settings.schema import Config
from dao_tmux.hosts.cluster import scheduler_side, worker_sweep
from dao_tmux.hosts.cluster.host import ClusterHost
from dao_tmux.hosts.cluster.receiving import PARCELS
from dao_tmux.hosts.cluster.used_machines import forget_machine, used_machines
from dao_tmux.hosts.cluster.worker_sweep import Holdings, Traces
from dao_tmux.hosts.hub_address import cluster_of


class Sweeper:
    def __init__(self, host: ClusterHost, *, has_cluster: bool) -> None:
        self._connection, self._context = host.connection, host.context
        self._root, self._has_cluster = host.root, has_cluster
        self._here = replace(host.context, work_dir=str(host.root))
        """A cluster on loopback has left its files on this machine."""
        self._parcels = [PARCELS, host.context.origin]
        self._reached: set[str] | None = None
        self._known = used_machines(host.root)
        self.problem: str | None = None
        """Why the cluster could not be reached."""

    @property
    def away(self) -> list[str]:
        """The machines that may still hold something."""
        return sorted(self._known - (self._reached or set()))

    def holdings(self) -> list[Holdings]:
        sent = Holdings((), (), tuple(self._parcel_owners()))
        there = self._ask(worker_sweep.dao_holdings, self._context)
        return [worker_sweep.holdings(self._here), sent, *there.values()]

    def sweep(self, traces: Traces) -> int:
        """Returns how many sessions it ended."""
        sessions = sum(self._ask(worker_sweep.dao_sweep, self._context, traces).values())
        for owner in filter(traces.owns, self._parcel_owners()):
            with self._trying():
                self._connection.on_scheduler(scheduler_side.forget, [*self._parcels, owner])
        return int(sessions + worker_sweep.sweep(self._here, traces))

    def forget_clean_machines(self) -> None:
        """One that holds nothing of the project is not missed when it is next away."""
        if self._known:
            for name, held in self._ask(worker_sweep.dao_holdings, self._context).items():
                if not (held.folders or held.labels or held.owners):
                    forget_machine(self._root, name)

    def _parcel_owners(self) -> list[str]:
        if self._has_cluster:
            with self._trying():
                ask = self._connection.on_scheduler
                return list(ask(scheduler_side.dao_parcel_owners, self._parcels))
        return []

    def _ask(self, function: Callable[..., Any], *arguments: Any) -> dict[str, Any]:
        """The answers, by the names of the machines that gave them."""
        answers = {}
        if self._has_cluster:
            with self._trying():
                names = self._connection.machines()
                said = self._connection.on_workers(function, *arguments)
                self._known |= {name for name, at in names.items() if at not in said}
                answers = {
                    name: said[at]
                    for name, at in names.items()
                    if at in said and not isinstance(said[at], Exception)
                }
        self._reached = {*answers} if self._reached is None else self._reached & {*answers}
        return answers

    @contextmanager
    def _trying(self) -> Iterator[None]:
        """A cluster that is out of reach keeps nothing here from being cleaned."""
        try:
            yield
        except DaoError as error:
            self.problem, self._has_cluster = str(error), False


@contextmanager
def sweeper_of(root: Path, config: Config) -> Iterator[Sweeper]:
    """It starts no cluster."""
    with ClusterHost(root, config) as host:
        yield (sweeper := Sweeper(host, has_cluster=bool(cluster_of(root, config.cluster))))
        sweeper.forget_clean_machines()
