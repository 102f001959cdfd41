"""The coordinator's CPU time for a turn, with 1,000 turns at once and with 10,000.

The pool, the recorder with its files and flushes, and `ClusterHost` are the real ones. Dask and
the workers are those of simulated_cluster.py. Turns end one at a time, which is the dearest way:
whatever is done for each event is then done for each turn.
"""

import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count, islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

from harness import print_table, require
from simulated_cluster import REPLY, SimulatedCluster

from dao_core.record.events import EventTable
from dao_core.record.journal import Journal
from dao_core.settings.schema import Config
from dao_core.turns.events import TurnEnded, TurnStarted
from dao_core.turns.launch import Launch
from dao_core.turns.pool import Pool
from dao_core.turns.recorder import RecordedTurn, recorded_job
from dao_core.turns.requests import OutputRequests
from dao_core.workspace import Workspace
from dao_tmux.hosts.cluster.host import ClusterHost

SIZES = (1_000, 10_000)
SLOTS = 16
WATCHED = 16
PASSES, TURNS_A_PASS = 5, 120
_LAUNCH = Launch(argv=("agent",), timeout_ms=600_000)
_PROMPT = "A line of the proposal.\n" * 200


class _NoState:
    events = EventTable(TurnStarted, TurnEnded)

    def apply(self, event: Any) -> None:
        pass


class Coordinator:
    """Keeps `at_once` turns running."""

    def __init__(self, root: Path, host: ClusterHost, cluster: SimulatedCluster, at_once: int):
        self.cluster, self.replies = cluster, 0
        self._workspace, self._at_once = Workspace(root), at_once
        self._journal = Journal(self._workspace, "scale", "1", _NoState())
        self._pool, self._numbers = Pool(host, at_once), count()

    def fill(self) -> None:
        for _ in range(self._at_once):
            self._submit()
        self._pool.step()
        require(len(self.cluster.running) == self._at_once, "Not every slot was filled.")

    def watch(self) -> list[str]:
        """Asks for the newest turns' output, as a viewer does."""
        keys = [future.turn_key for future in islice(reversed(self.cluster.running), WATCHED)]
        for key in keys:
            OutputRequests(self._workspace).make(key)
        return keys

    def turn_over(self, turns: int) -> None:
        """Each turn that ends is recorded, and another takes its slot."""
        expected = self.replies + turns
        for _ in range(turns):
            self.cluster.end_oldest()
            self._pool.step()
        require(self.replies == expected, "A reply is missing.")

    def _submit(self) -> None:
        self._pool.submit(recorded_job(self._attempt, self._ended))

    def _attempt(self) -> RecordedTurn:
        name = f"turn-{next(self._numbers)}"
        return RecordedTurn(
            journal=self._journal,
            name=name,
            seed="seed",
            launch=_LAUNCH,
            label=name,
            live_folder=self._workspace.turns_dir / name,
            prompt=_PROMPT,
        )

    def _ended(self, outcome: Any) -> None:
        self.replies += outcome.output == REPLY
        self._submit()


@contextmanager
def coordinator(at_once: int) -> Iterator[Coordinator]:
    cluster = SimulatedCluster(workers=-(-at_once // SLOTS))
    with tempfile.TemporaryDirectory(prefix="dao-bench-") as folder:
        with patch("dao_tmux.hosts.cluster.host.Connection", return_value=cluster):
            host = ClusterHost(Path(folder), Config())
        with host:
            yield Coordinator(Path(folder), host, cluster, at_once)


def main() -> None:
    fill_ms, turn_ms, sent = {}, dict.fromkeys(SIZES, 0.0), {}
    with ExitStack() as stack:
        runs = {size: stack.enter_context(coordinator(size)) for size in SIZES}
        for size, run in runs.items():
            began = time.process_time()
            run.fill()
            fill_ms[size], sent[size] = (
                (time.process_time() - began) * 1000 / size,
                run.cluster.bytes,
            )
        for _ in range(PASSES):  # They take turns, so that drift hits both alike.
            for size, run in runs.items():
                began = time.process_time()
                for _ in range(TURNS_A_PASS // 30):
                    run.watch()
                    run.turn_over(30)
                turn_ms[size] += (time.process_time() - began) * 1000 / (PASSES * TURNS_A_PASS)
        require(all(run.cluster.drained for run in runs.values()), "No output was copied.")
        rows = [
            (
                f"{size:,}",
                len(run.cluster.liveness),
                f"{turn_ms[size]:.2f}",
                f"{turn_ms[size] / turn_ms[SIZES[0]]:.2f}",
                f"{(run.cluster.bytes - sent[size]) / run.replies / 1000:.0f}",
                f"{fill_ms[size]:.2f}",
            )
            for size, run in runs.items()
        ]
        header = (
            "At once",
            "Workers",
            "CPU a turn, ms",
            "Ratio",
            "KB a turn",
            "First start, ms a turn",
        )
        print_table(header, rows)


if __name__ == "__main__":
    main()
