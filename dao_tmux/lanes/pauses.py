"""Measures the time for which this process did not run: after Ctrl-Z, or with the lid shut."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_BEAT_S = 0.2
_PAUSE_S = 2
"""A shorter silence may be only a busy machine."""


class Pauses:
    """A thread reads the clocks often, so that a long gap between two readings is a pause.

    A signal would not do: SIGSTOP cannot be caught, and a library call may be on any thread.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last: tuple[float, float] | None = None
        self._monotonic_s = self._unrecorded_s = 0.0

    @contextmanager
    def watched(self) -> Iterator[None]:
        done = threading.Event()

        def beat() -> None:
            while not done.wait(_BEAT_S):
                self.monotonic()

        self._last = time.monotonic(), time.time()
        thread = threading.Thread(target=beat, daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()
            self._last = None

    def monotonic(self) -> float:
        """The monotonic clock, less every pause."""
        with self._lock:
            now, wall = time.monotonic(), time.time()
            if self._last:
                # Only the wall clock, by which events are dated, runs while a machine sleeps.
                gap, wall_gap = now - self._last[0], wall - self._last[1]
                self._monotonic_s += gap if gap > _PAUSE_S else 0
                self._unrecorded_s += wall_gap if wall_gap > _PAUSE_S else 0
                self._last = now, wall
            return now - self._monotonic_s

    def take_unrecorded(self) -> float:
        """The seconds of pause since the last call."""
        self.monotonic()
        with self._lock:
            seconds, self._unrecorded_s = self._unrecorded_s, 0
        return seconds
