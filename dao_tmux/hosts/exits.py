"""Sleeps until a process ends, where the system can say so, and for one short poll elsewhere."""

import os
import select
import sys
import time
from collections.abc import Collection

_POLL_S = 0.015
_MAX_WATCHED = 128
"""Each takes a file descriptor."""


def wait_for_exit(pids: Collection[int], timeout_s: float) -> set[int]:
    """Those that were seen to end. It may return early, and with none."""
    if (exited := _watch(pids, timeout_s)) is None:
        time.sleep(min(timeout_s, _POLL_S))
    return exited or set()


def has_exited(pid: int) -> bool:
    if (exited := _watch([pid], 0)) is not None:
        return bool(exited)
    from dao_tmux.hosts.reaper import is_alive

    return not is_alive(pid)


def _watch(pids: Collection[int], timeout_s: float) -> set[int] | None:
    if sys.platform != "linux" or not hasattr(os, "pidfd_open") or len(pids) > _MAX_WATCHED:
        return None
    watched: dict[int, int] = {}
    try:
        poll = select.poll()
        for pid in pids:
            watched[descriptor := os.pidfd_open(pid)] = pid
            poll.register(descriptor, select.POLLIN)
        return {watched[descriptor] for descriptor, _ in poll.poll(timeout_s * 1000)}
    except OSError:
        return None  # One is gone already, or the kernel is too old.
    finally:
        for descriptor in watched:
            os.close(descriptor)
