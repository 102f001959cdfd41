"""Tells a person how to reach the terminal of an agent on another machine."""

from contextlib import closing, suppress

from dao_core.errors import HostError
from dao_core.text import plain
from dao_tmux.swarm.instance import SwarmInstance
from dao_tmux.swarm.machines import cluster_for, connect
from dao_tmux.swarm.outposts.outpost import Outpost


def way_to(instance: SwarmInstance, outpost: Outpost) -> str:
    line = "tmux attach"
    if cluster := cluster_for(instance):
        with suppress(HostError), closing(connect(instance, cluster)) as connection:
            line = connection.on_machine(outpost.machine, _attach_line, outpost, patience_s=10)
    return plain(
        f"{outpost.agent} lives on {outpost.machine}. Open its window in `dao view --control`, "
        f"or run this on that machine: {line}"
    )


def _attach_line(outpost: Outpost) -> str:
    found = outpost.pane()
    return found[0].attach_line(found[1].session) if found else "tmux attach"
