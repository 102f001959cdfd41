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
from dao_tmux.machines.member.membership import MACHINE_VARIABLE, Membership
from dao_tmux.system.programs import TURN_VARIABLE, run_program


def wind_up(membership: Membership) -> None:
    """The worker must have ended, or it could start another agent."""
    reaper, tokens = Reaper(), _tokens(membership)
    agents = reaper.members(tokens)
    sockets = Path(os.environ.get("TMUX_TMPDIR") or "/tmp", f"tmux-{os.getuid()}").glob("*")
    panes = [(socket, pane) for socket in sockets for pane in _panes(socket, membership, agents)]
    reaper.end(tokens, grace=True)
    for socket, pane in panes:
        run_program("tmux", ["-S", str(socket), "kill-pane", "-t", pane])
    at_boot.unregister(membership)
    membership.forget()


def _tokens(membership: Membership) -> set[str]:
    tokens = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError, KeyError):
            environment = process.environ()
            if environment[MACHINE_VARIABLE] == str(membership.folder):
                tokens.add(environment[TURN_VARIABLE])
    return tokens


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
