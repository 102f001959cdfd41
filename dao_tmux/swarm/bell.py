"""Wakes a swarm's router, and starts one if there is none."""

import fcntl
import os
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress

from dao_tmux.programs import inherited_environment, own_program
from dao_tmux.swarm.site import Site
from dao_tmux.swarm.state import SwarmState

_POLL_S = 0.025
_REVIVE_EVERY_S = 3


def router_argv(site: Site) -> list[str]:
    return [*own_program("dao_tmux.swarm.router"), str(site.config)]


def ring(site: Site) -> None:
    with suppress(OSError):  # A router that is not listening yet looks round when it starts.
        descriptor = os.open(site.bell, os.O_WRONLY | os.O_NONBLOCK)
        try:
            os.write(descriptor, b"\n")
        finally:
            os.close(descriptor)


def wake(site: Site) -> None:
    """To be called after a change to the journal, and by whatever looks at a swarm."""
    with site.reading() as state:
        if site.journal.is_claimed():
            ring(site)
            return
        known = (name for name, agent in state.agents.items() if agent.life != "stopped")
        has_work = state.running() or any(map(site.spooled, known))
    if has_work:
        start_router(site)
    elif state.started:
        from dao_tmux.swarm.mirror import Mirror

        Mirror(site).update()


def start_router(site: Site) -> None:
    site.run.mkdir(parents=True, exist_ok=True)
    with (
        (site.run / "router.log").open("ab") as log,
        (site.run / f"{site.label}.starting").open("ab") as starting,
        suppress(BlockingIOError),
    ):
        # The router holds this, as its stdout, until it has its claim: a crowd starts only one.
        fcntl.flock(starting, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # The shell exits at once, so that ending the caller's descendants spares the router.
        subprocess.run(
            ["/bin/sh", "-c", '"$@" &', "dao", *router_argv(site)],
            cwd=site.workspace.root,
            env=inherited_environment(),
            stdin=subprocess.DEVNULL,
            stdout=starting,
            stderr=log,
            start_new_session=True,
        )


def wait_for(site: Site, condition: Callable[[SwarmState], object], timeout_s: float) -> bool:
    """Keeps a router alive while it waits."""
    began = revived = time.monotonic()
    while True:
        with site.reading() as state:
            if condition(state):
                return True
        if time.monotonic() - began > timeout_s:
            return False
        if time.monotonic() - revived > _REVIVE_EVERY_S:
            wake(site)
            revived = time.monotonic()
        time.sleep(_POLL_S)
