"""Lets a worker's task threads share one local host, which starts and harvests turns in batches."""

import threading
from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace

from dao_core.turns.host import Outcome, TurnSpec
from dao_tmux.hosts.local import LocalHost

_LOOK_S = 0.025
"""How long a new turn may wait to be started."""


class SharedHost:
    def __init__(self, host: LocalHost) -> None:
        self.host = host
        self._lock = threading.Lock()
        self._turns: dict[str, tuple[TurnSpec, Future[Outcome]]] = {}
        self._started: set[str] = set()
        self._cancelled: set[str] = set()
        self._is_working = False

    def submit(self, spec: TurnSpec) -> Future[Outcome]:
        """A killed coordinator's task may be waiting for the same turn. Both get its outcome."""
        with self._lock:
            _, outcome = self._turns.setdefault(spec.key, (spec, Future()))
            if not self._is_working:
                self._is_working = True
                threading.Thread(target=self._work, daemon=True).start()
        return outcome

    def running(self, keys: Iterable[str]) -> list[TurnSpec]:
        """Leaves out turns that are yet to start: their folders hold an earlier turn's files."""
        with self._lock:
            return [self._turns[key][0] for key in keys if key in self._started]

    def cancel(self, key: str) -> None:
        with self._lock:
            if key in self._turns:
                self._cancelled.add(key)
        self.host.cancel(key)

    def _work(self) -> None:
        while True:
            with self._lock:
                if not self._turns:
                    self._is_working = False
                    return
                new = [spec for key, (spec, _) in self._turns.items() if key not in self._started]
                cancelled, self._cancelled = self._cancelled, set()
            failed = self._start(new) if new else []
            self._settle(failed)
            with self._lock:
                self._started |= {spec.key for spec in new} - {each.key for each in failed}
                at_stake = set(self._started)
            try:
                for key in cancelled & at_stake:  # The host may not have known it then.
                    self.host.cancel(key)
                outcomes = self.host.wait_any(at_stake, _LOOK_S)
            except Exception as error:  # Whatever it is, no task may be left waiting.
                outcomes = [self._after_error(self._turns[key][0], error) for key in at_stake]
            self._settle(outcomes)

    def _start(self, specs: list[TurnSpec]) -> list[Outcome]:
        """Returns the outcomes of those that cannot start. The host starts no turn twice."""
        try:
            self.host.start(specs)
        except Exception as error:
            if len(specs) == 1:
                return [self._after_error(specs[0], error)]
            return [outcome for spec in specs for outcome in self._start([spec])]
        return []

    def _settle(self, outcomes: list[Outcome]) -> None:
        with self._lock:
            for outcome in outcomes:
                self._started.discard(outcome.key)
                self._turns.pop(outcome.key)[1].set_result(outcome)

    def _after_error(self, spec: TurnSpec, error: Exception) -> Outcome:
        """The error may be another turn's. One that has ended counts, and the rest keep output."""
        left = None
        with suppress(Exception):
            self.host.cancel(spec.key)
            left = self.host.salvage(spec)
        if left and not left.failure:
            return left
        detail = str(error).replace(str(self.host.root), "…")
        return replace(left or Outcome(spec.key), exit_status=None, failure="launch", detail=detail)
