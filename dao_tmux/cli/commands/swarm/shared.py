"""What the swarm's commands have in common."""

import os
import time

import click

from dao_core.errors import UsageError
from dao_core.swarm.status import AgentStatus
from dao_tmux.cli.commands.swarm import given_config
from dao_tmux.cli.output import columns, note, one_line
from dao_tmux.swarm.instance import SwarmInstance, open_instance
from dao_tmux.swarm.name_clashes import refuse_other_files_swarm
from dao_tmux.swarm.outposts import outpost_of
from dao_tmux.swarm.outposts.attaching import way_to
from dao_tmux.swarm.router_control import wake

_AT_AN_OUTPOST = ("send", "broadcast", "status", "inbox")


def current_instance(*, woken: bool = True) -> SwarmInstance:
    context = click.get_current_context()
    instance = open_instance(given_config())
    if context.command.name not in _AT_AN_OUTPOST:
        instance.refuse_at_outpost("run this command")
    refuse_other_files_swarm(instance)
    if woken:
        wake(instance)
    return instance


def warn_if_moved(instance: SwarmInstance) -> None:
    if names := instance.started_elsewhere():
        note(
            f"warning: this folder has moved since {', '.join(names)} started. Mail still arrives, "
            "but hooks and tools point at the old place, so replies may not be heard. "
            "`dao swarm up --restart --resume` mends that."
        )


def own_name(instance: SwarmInstance) -> str | None:
    """Returns the agent of this swarm that the command runs in, if there is one."""
    is_ours = os.path.realpath(os.environ.get("SWARM_CONFIG", "")) == str(instance.config)
    return os.environ.get("SWARM_AGENT") or None if is_ours else None


def print_statuses(agents: list[AgentStatus]) -> None:
    if not agents:
        click.echo("The swarm has no agents. Start one with `dao swarm add NAME`.")
        return
    rows = [["AGENT", "TYPE", "STATE", "QUEUED", "CAPTURE", "SESSION", "TALKS TO", "FOR", "NOTE"]]
    for a in agents:
        peers = ",".join(a.can_talk_to) or "-"
        session = f"{a.session} on {a.host}" if a.host else a.session
        cells = [a.name, a.type, a.state, str(a.queued), a.capture, session, peers]
        cells += [a.lasted(time.time()) or "-", a.remark]
        rows.append([one_line(cell) for cell in cells])
    click.echo("\n".join(columns(rows)))
    if needy := [a.name for a in agents if a.needs_you]:
        click.echo(f"Needs you: {', '.join(needy)}. Look with `dao swarm attach {needy[0]}`.")


def attach_to(instance: SwarmInstance, agent: str) -> None:
    state = instance.agent_state(agent)
    if outpost := outpost_of(instance, agent):
        raise UsageError(way_to(instance, outpost))
    if not (pane := instance.panes().get(agent)):
        raise UsageError(f"{agent} has no session. Start it with `{state.start_command}`.")
    instance.server.become_client(pane.session)
