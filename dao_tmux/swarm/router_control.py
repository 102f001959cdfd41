"""Wakes a swarm's router, and starts one if there is none."""

import os
import time
from collections.abc import Callable
from contextlib import suppress

from dao_core.swarm.state import SwarmState
from dao_core.version import __version__
from dao_tmux.swarm.instance import SwarmInstance
from dao_tmux.swarm.mailbox_files import MailboxFiles
from dao_tmux.swarm.snapshot import read_snapshot
from dao_tmux.system.background import stop_holder
from dao_tmux.system.programs import own_program, start_in_background

_POLL_S = 0.025
_REVIVE_EVERY_S = 3


def router_argv(instance: SwarmInstance) -> list[str]:
    """The relative path lets a router follow a project that is renamed before it has started."""
    paths = [str(instance.config), instance.workspace.relative(instance.config)]
    return [*own_program("dao_tmux.swarm.router"), *paths]


def notify_router(instance: SwarmInstance) -> None:
    """A router that is not listening yet looks round when it starts."""
    flags = os.O_WRONLY | os.O_NONBLOCK
    with suppress(OSError), open(os.open(instance.wake_pipe, flags), "wb", 0) as pipe:
        pipe.write(b"\n")


def wake(instance: SwarmInstance) -> None:
    """To be called after a change to the journal, and by whatever looks at a swarm."""
    with instance.reading() as state:
        if instance.journal.is_claimed():
            notify_router(instance)
            return
        has_work = state.needs_router or any(instance.spooled(a.name) for a in state.current())
    if has_work:
        # The router holds the lock until it has its claim, so a crowd of callers starts only one.
        lock, log = instance.run / f"{instance.label}.starting", instance.run / "router.log"
        start_in_background(router_argv(instance), cwd=instance.workspace.root, lock=lock, log=log)
    elif state.started:
        MailboxFiles(instance).update()


def replace_outdated_router(instance: SwarmInstance) -> None:
    """To be called before a snapshot is saved: another release's router could not read it."""
    saved = read_snapshot(instance.config)
    if saved and saved.version != __version__:
        stop_holder(instance.journal)
        wake(instance)


def wait_for(
    instance: SwarmInstance, condition: Callable[[SwarmState], object], timeout_s: float
) -> bool:
    """Keeps a router alive while it waits."""
    began = revived = time.monotonic()
    while True:
        with instance.reading() as state:
            if condition(state):
                return True
        if time.monotonic() - began > timeout_s:
            return False
        if time.monotonic() - revived > _REVIVE_EVERY_S:
            wake(instance)
            revived = time.monotonic()
        time.sleep(_POLL_S)
