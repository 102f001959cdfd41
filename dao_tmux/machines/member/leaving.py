"""Ends all that a membership has started on this machine."""

import os
import re
from contextlib import suppress
from pathlib import Path

import psutil

from dao_core.errors import DaoError
from dao_tmux.hosts.reaper import Reaper
from dao_tmux.hosts.tmux_server import OWNER_OPTION
from dao_tmux.machines.member import at_boot
from dao_tmux.machines.member.membership import Membership
from dao_tmux.system.programs import MACHINE_VARIABLE, TURN_VARIABLE, run_program


def tear_down(membership: Membership) -> None:
    """The worker must have ended, or it could start another agent."""
    reaper, tokens = Reaper(), set(filter(None, _started(membership).values()))
    agents = reaper.members(tokens)
    sockets = Path(os.environ.get("TMUX_TMPDIR") or "/tmp", f"tmux-{os.getuid()}").glob("*")
    panes = [(socket, pane) for socket in sockets for pane in _panes(socket, membership, agents)]
    reaper.end(tokens, grace=True)
    for socket, pane in panes:
        run_program("tmux", ["-S", str(socket), "kill-pane", "-t", pane])
    for helper in _started(membership):  # Such as a swarm's router, or a checkout's setup.
        with suppress(psutil.Error):
            helper.kill()
    at_boot.unregister(membership)
    membership.forget()


def _started(membership: Membership) -> dict[psutil.Process, str | None]:
    """Each process, with its turn's token if it has one."""
    found = {}
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            environment = process.environ()
            if environment.get(MACHINE_VARIABLE) == str(membership.folder):
                found[process] = environment.get(TURN_VARIABLE)
    return found


def _panes(socket: Path, membership: Membership, agents: set[int]) -> list[str]:
    """The panes of its agents, and those that ended ones have left. The user's own are spared."""
    fields = f"#{{pane_id}} #{{pane_pid}} #{{{OWNER_OPTION}}} #{{pane_start_command}}"
    with suppress(DaoError):
        listing = run_program("tmux", ["-S", str(socket), "list-panes", "-aF", fields]).stdout
        rows = re.findall(r"^(%\d+) (\d+) (\S*) (.*)$", os.fsdecode(listing), re.MULTILINE)
        return [
            pane
            for pane, pid, mark, command in rows
            if int(pid) in agents or (mark and membership.folder.name in command)
        ]
    return []
