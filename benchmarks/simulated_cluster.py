"""Stands in for Dask's client, its scheduler and the workers, all in this process.

No agent runs and no socket is used: a turn ends when `end_oldest` is called. Whatever the
coordinator would send or receive is pickled, and its bytes are counted.
"""

import pickle
from collections import deque
from contextlib import nullcontext
from typing import Any

from dao_core.turns.host import Outcome
from dao_tmux.hosts.cluster import scheduler_side, worker_survey
from dao_tmux.hosts.cluster.printed import Chunk

REPLY = b"A line of reasoning.\n" * 100


class SimulatedFuture:
    def __init__(self, cluster: "SimulatedCluster", key: str, turn_key: str) -> None:
        self.cluster, self.key, self.turn_key, self.status = cluster, key, turn_key, "pending"

    def add_done_callback(self, callback: Any) -> None:
        self.callback = callback
        if self.status == "finished":
            callback(self)

    def result(self, timeout: float) -> Outcome:
        name = self.cluster.addresses[self.key]
        return self.cluster.carried(Outcome(self.turn_key, REPLY, duration_ms=1, worker=name))

    def release(self) -> None:
        del self.cluster.addresses[self.key]


class SimulatedCluster:
    """Takes the place of a `Connection`, and of the client that it lends."""

    is_own, is_open, is_lost = False, True, False

    def __init__(self, workers: int) -> None:
        self.liveness = {f"tls://10.0.{n // 250}.{n % 250}:40000": True for n in range(workers)}
        self.running: deque[SimulatedFuture] = deque()
        self.addresses: dict[str, str] = {}
        self.bytes = 0
        self.drained: set[tuple[str, str]] = set()
        """Each worker that was asked for output, with the key of the turn."""
        self._submitted = 0

    def end_oldest(self) -> None:
        future = self.running.popleft()
        future.status = "finished"
        future.callback(future)

    def carried(self, message: Any) -> Any:
        self.bytes += len(sent := pickle.dumps(message))
        return pickle.loads(sent)

    def close(self) -> None:
        self.is_open = False

    def calling(self) -> Any:
        return nullcontext(self)

    def map(self, function: Any, tasks: Any, key: Any, workers: Any, resources: Any) -> Any:
        self.bytes += len(pickle.dumps((function, tasks, key, workers, resources)))
        futures = [SimulatedFuture(self, k, t.spec.key) for k, t in zip(key, tasks, strict=True)]
        for future in futures:
            self.addresses[future.key] = workers[self._submitted % len(workers)]
            self._submitted += 1
        self.running += futures
        return futures

    def on_scheduler(self, function: Any, *arguments: Any) -> Any:
        answers = {
            scheduler_side.dao_id: lambda: "simulated",
            scheduler_side.dao_liveness: lambda: self.liveness,
            scheduler_side.dao_report: lambda _: scheduler_side.Report(
                "simulated", self.liveness, {}
            ),
            scheduler_side.dao_whereabouts: lambda keys: {
                key: at for key in keys if (at := self.addresses.get(key))
            },
            scheduler_side.widen: lambda _: None,
        }
        return self.carried(answers[function](*self.carried(arguments)))

    def on_workers(self, function: Any, context: Any, specs: Any) -> dict[str, Any]:
        assert function is worker_survey.survey
        self.carried((context, specs))
        fit = {setting: [] for setting in specs}
        return self.carried({at: worker_survey.Fitness(at, None, fit) for at in self.liveness})

    async def on_address(self, address: str, function: Any, *arguments: Any, **_: Any) -> Any:
        _context, copied = self.carried(arguments)
        self.drained |= {(address, key) for key in copied}
        return self.carried([Chunk(key, "output.md", b"Thinking.\n", 10) for key in copied])
