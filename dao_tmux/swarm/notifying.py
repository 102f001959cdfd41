"""Runs the swarm's `notify` command, once each time that an agent comes to need a person."""

import sys
import threading
import time

from dao_core.errors import HostError
from dao_core.swarm.config import Swarm
from dao_core.swarm.events import NeedNotified
from dao_core.swarm.state import SwarmState
from dao_core.swarm.status import AgentStatus, statuses
from dao_core.text import plain
from dao_tmux.swarm.instance import SwarmInstance
from dao_tmux.system.programs import run_program

_TIMEOUT_S = 30


def notify_needs(instance: SwarmInstance, swarm: Swarm) -> None:
    """The need is recorded first, so that a router that takes over does not tell it again."""
    if not swarm.notify:
        return
    with instance.reading() as state:
        if not _untold(state):
            return
    with instance.writing() as state:
        for need in _untold(state):
            instance.emit(NeedNotified(agent=need.name, text=need.state, since=need.since))
            threading.Thread(target=_run, args=(swarm, swarm.notify, need)).start()


def _untold(state: SwarmState) -> list[AgentStatus]:
    needs = (status for status in statuses(state, time.time()) if status.needs_you)
    return [need for need in needs if state.agents[need.name].notified_since != need.since]


def _run(swarm: Swarm, command: str, need: AgentStatus) -> None:
    """What an agent wrote reaches the command only in variables, so no shell reads it as code."""
    variables = {
        "SWARM_NAME": swarm.name,
        "SWARM_CONFIG": swarm.path,
        "SWARM_NEED_AGENT": need.name,
        "SWARM_NEED_STATE": need.state,
        "SWARM_NEED_CAUSE": plain(need.cause or ""),
    }
    # A router that a hook started has that agent's variables.
    arguments = ["-u", "SWARM_AGENT", "-u", "SWARM_TOKEN"]
    arguments += [*(f"{name}={value}" for name, value in variables.items()), "sh", "-c", command]
    try:
        ran = run_program("env", arguments, cwd=swarm.path.parent, timeout_s=_TIMEOUT_S)
        if ran.status:
            print(f"notify ended with status {ran.status}: {ran.stderr}", file=sys.stderr)
    except HostError as error:
        print(f"notify failed: {error}", file=sys.stderr)
