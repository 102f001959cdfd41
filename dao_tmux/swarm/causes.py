"""Says why an agent stopped, in words that can stay in the record."""

from collections.abc import Mapping
from pathlib import Path

from dao_core.swarm.events import AgentExited
from dao_core.text import plain, shorten
from dao_core.turns.redaction import redactor
from dao_tmux.hosts.exits import has_exited
from dao_tmux.hosts.tmux_server import Pane
from dao_tmux.swarm.instance import SwarmInstance
from dao_tmux.swarm.terminal import capture

_CAUSE_LETTERS = 400
_LAST_LINES = 4
_SHELL_STATUS = {126: "cannot be run", 127: "was not found"}


def fit_for_record(instance: SwarmInstance, text: str, env: Mapping[str, str]) -> str:
    """One short line, without keys, and without the place of the project or the home folder."""
    text = redactor(env)(plain(text))
    for folder, short in ((instance.workspace.root, "."), (Path.home(), "~")):
        text = text.replace(f"{folder}/", f"{short}/") if folder.name else text
    return shorten(" ".join(text.split()), _CAUSE_LETTERS)


def has_gone(pane: Pane | None) -> bool:
    return not pane or pane.dead or has_exited(pane.pid)


def record_exits(instance: SwarmInstance) -> None:
    """Must run before a pane is removed, since only the pane knows why its program ended."""
    with instance.writing() as state:
        panes = instance.panes()
        for agent in state.running_here():
            if has_gone(pane := panes.get(agent.name)):
                instance.emit(_exit_of(instance, agent.name, pane))


def _exit_of(instance: SwarmInstance, name: str, pane: Pane | None) -> AgentExited:
    if not pane:
        return AgentExited(agent=name, text="its tmux session is gone")
    # tmux can miss the exit of a pane. The end of any other child makes it collect the status.
    ending = ["display", "-p", "-t", pane.id, "#{pane_dead_status} #{pane_dead_signal}"]
    answer = instance.server.call([["run-shell", "true"], ending, capture(pane.id, 50)])
    first, _, screen = answer.stdout.decode(errors="replace").partition("\n")
    code, _, signal = first.partition(" ")
    status = int(code) if code.isdigit() else None
    how = f"was ended by signal {signal}" if signal else "ended"
    if status is not None:
        how = f"{_SHELL_STATUS.get(status, how)} (status {status})"
    agent = instance.swarm().agents.get(name)
    rows = (row.strip() for row in screen.splitlines() if not row.startswith("Pane is dead"))
    lines = [row for row in rows if any(map(str.isalnum, row))][-_LAST_LINES:]
    shown = [
        shorten(fit_for_record(instance, line, agent.env if agent else {}), 160) for line in lines
    ]
    text = f"its command {how}"
    if shown:  # The last line is the likeliest reason, and tables and cards cut a cause's end.
        text += f". It showed: {shown.pop()}"
    if shown:
        text += f" (after: {' | '.join(shown)})"
    return AgentExited(agent=name, text=text, is_crash=status != 0)
