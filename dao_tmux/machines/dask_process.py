"""What the hub's scheduler and a machine's worker have in common as processes."""

import logging
import os
import threading

import dask.config

_SETTINGS = {
    "distributed.comm.timeouts.tcp": "20s",
    "distributed.comm.timeouts.connect": "10s",
    "distributed.scheduler.worker-ttl": "20s",
    "distributed.scheduler.idle-timeout": None,
    # Without it, each key of a remote terminal would wait for a TLS handshake of its own.
    "distributed.scheduler.reuse-broadcast-comm": True,
    "distributed.worker.profile.enabled": False,
}
"""Both sides give up on a silent link within half a minute."""


def set_up_dask_process() -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    dask.config.set(_SETTINGS)
    logging.getLogger("distributed").setLevel(logging.WARNING)


def _end_with_parent() -> None:
    """The parent holds the other end of stdin, which closes however it ends."""
    os.read(0, 1)
    os._exit(0)
