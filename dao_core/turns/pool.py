"""Gives turns their slots on a host. Several runs can share one pool."""

import heapq
import itertools
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from dao_core.errors import DaoError
from dao_core.limits import MAX_STATED_WAIT_S
from dao_core.turns.host import Host, Outcome, TurnSpec

_STOP_CHECK_S = 0.1
_WORKER_DEATHS = 3
"""A turn that has outlived so many of a cluster's workers may be what kills them."""


@dataclass(frozen=True)
class Job:
    begin: Callable[[], TurnSpec | Outcome]
    """Called once the job has a slot, so that a waiting job holds no prompt and uses no time.

    An outcome ends the job at once, and the host never hears of it.
    """
    finish: Callable[[Outcome], float | None]
    """May submit further jobs. If it returns seconds, the job waits so long and begins again."""


def back_off_s(retries_so_far: int) -> float:
    """2, 8 and 32 seconds, and then a minute each time."""
    return float(min(2 * 4**retries_so_far, 60))


@dataclass
class Retries:
    """How often a turn may be run again after a failure that was not the agent's own."""

    left: int
    deadline: float = math.inf
    """On the monotonic clock. A retry must have at least as long to run as it has waited."""
    _taken: int = 0
    _deaths: int = 0

    def take(self, *, is_busy: bool, died: bool, stated_wait_s: float = 0) -> float | None:
        """The seconds to wait before the next try, or None if there is to be none."""
        self._deaths += died
        if died and self._deaths <= _WORKER_DEATHS:
            return 0
        if not (is_busy and self.left) or stated_wait_s > MAX_STATED_WAIT_S:
            return None
        delay_s = max(back_off_s(self._taken), stated_wait_s)
        self.left, self._taken = self.left - 1, self._taken + 1
        return delay_s if time.monotonic() + 2 * delay_s < self.deadline else None


class Pool:
    """On leaving it as a context, no turn is left running, come what may."""

    def __init__(self, host: Host, slots: int) -> None:
        self.host = host
        self._slots = slots
        self._has_started = False
        self._waiting: deque[Job] = deque()
        self._delayed: list[tuple[float, int, Job]] = []
        """A heap, by when each is due. The number keeps jobs from being compared."""
        self._numbers = itertools.count()
        self._running: dict[str, tuple[Job, float]] = {}

    def __enter__(self) -> None:
        pass

    def __exit__(self, error_type: object, *_: object) -> None:
        with suppress(*[DaoError] if error_type else []):  # The first error is the one to report.
            self._wind_down()

    def submit(self, job: Job) -> None:
        self._waiting.append(job)

    def run(self, stop: threading.Event, meanwhile: Callable[[], object] = lambda: None) -> None:
        """Work until no job is left or `stop` is set, and end the turns that still run."""
        with self:
            while (self._waiting or self._running or self._delayed) and not stop.is_set():
                self.step(meanwhile)

    def step(self, meanwhile: Callable[[], object] = lambda: None) -> None:
        """Fill the free slots, and wait a moment for turns to end.

        `meanwhile` is called once, when the pool's first agents have had a moment to start.
        """
        self._fill()
        if self._running:
            self._finish(self.host.wait_any(self._running.keys(), _STOP_CHECK_S))
            if not self._has_started:
                self._has_started = True
                meanwhile()
        elif self._delayed:
            time.sleep(_STOP_CHECK_S)

    def _fill(self) -> None:
        while self._delayed and self._delayed[0][0] <= time.monotonic():
            self._waiting.append(heapq.heappop(self._delayed)[-1])
        specs = []
        while self._waiting and len(self._running) < self._slots:
            job = self._waiting.popleft()
            begun = job.begin()
            self._running[begun.key] = (job, time.monotonic())
            if isinstance(begun, Outcome):
                self._finish([begun])
            else:
                specs.append(begun)
        if specs:
            self.host.start(specs)

    def _finish(self, outcomes: Iterable[Outcome]) -> bool:
        """Returns whether any turn had ended."""
        before = len(self._running)
        for outcome in list(outcomes):
            job, began = self._running.pop(outcome.key)
            if outcome.duration_ms is None:
                outcome = replace(outcome, duration_ms=round((time.monotonic() - began) * 1000))
            if (delay_s := job.finish(outcome)) is not None:
                due = time.monotonic() + delay_s
                heapq.heappush(self._delayed, (due, next(self._numbers), job))
        return len(self._running) < before

    def _wind_down(self) -> None:
        """End what runs, and hand over what each turn had written by then."""
        if not self._running:
            return
        from concurrent.futures import ThreadPoolExecutor

        # Together, because each agent is given a moment to exit by itself.
        with ThreadPoolExecutor(max_workers=32) as threads:
            list(threads.map(self.host.cancel, list(self._running)))
        while self._running and self._finish(self.host.wait_any(self._running.keys(), 0)):
            pass
