"""Finds the runs of one kind that are live or recent, without reading a log."""

import os
import time
from contextlib import suppress
from typing import Any

from dao_core.limits import MAX_RECENT_RUNS
from dao_core.record.journal import run_lock
from dao_core.record.kind import Kind
from dao_core.record.locks import is_claimed
from dao_core.workspace import LOG, Workspace

_LEAST_REST_S = 1.0
_REST_PER_WORK = 100
_HURRIED_REST_PER_WORK = 5
_SETTLING_S = 2
"""A new run's folder is there a moment before its log is."""


class Survey:
    """A survey of 10,000 runs takes a while, so it rests in proportion until a run is added."""

    def __init__(self, workspace: Workspace, kind: Kind[Any]) -> None:
        self._workspace, self._kind = workspace, kind
        self._folder = str(workspace.record_dir(kind.name))
        self._written: dict[str, float] = {}
        self._claimed: set[str] = set()
        self._found: list[str] = []
        self._ended_at, self._work_s = float("-inf"), 0.0
        self._settled_folder: float | None = None

    def names(self, *, hurry: bool = False) -> list[str]:
        changed_at = _written_at(self._folder)
        if hurry or changed_at != self._settled_folder:
            rest_s = self._work_s * _HURRIED_REST_PER_WORK
        else:
            rest_s = max(_LEAST_REST_S, self._work_s * _REST_PER_WORK)
        if time.monotonic() - self._ended_at >= rest_s:
            is_settled = abs(time.time() - changed_at) > _SETTLING_S
            began = time.thread_time()
            self._found = self._look()
            self._settled_folder = changed_at if is_settled else None
            self._ended_at, self._work_s = time.monotonic(), time.thread_time() - began
        return self._found

    def _look(self) -> list[str]:
        names = self._kind.names(self._workspace)
        written = {name: _written_at(f"{self._folder}/{name}/{LOG}") for name in names}
        # A run that starts writes its log, so only these can have been claimed since.
        stirred = {name for name, at in written.items() if at != self._written.get(name)}
        self._claimed = set(filter(self._is_claimed, stirred | (self._claimed & written.keys())))
        self._written = written
        ended = [name for name in names if written[name] and name not in self._claimed]
        shown = self._claimed.union(sorted(ended, key=written.__getitem__)[-MAX_RECENT_RUNS:])
        return [name for name in names if name in shown]

    def _is_claimed(self, name: str) -> bool:
        return is_claimed(run_lock(self._workspace, self._kind.name, name))


def _written_at(path: str) -> float:
    with suppress(OSError):
        return os.stat(path).st_mtime
    return 0
