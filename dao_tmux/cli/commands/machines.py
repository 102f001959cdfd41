"""`dao machines`: the other machines that work for this project's hub."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from dao_core.errors import UsageError
from dao_core.limits import INVITE_LIFETIME_S
from dao_core.text import plain
from dao_core.turns.nesting import refuse_inside_turn
from dao_core.workspace import Workspace
from dao_tmux.cli.commands.join import machine_options
from dao_tmux.cli.output import columns, json_option, note, print_json, styled
from dao_tmux.machines.adding.over_ssh import add
from dao_tmux.machines.hub.managing import invite, listing, remove


def _root() -> Path:
    """As for the control room, a folder needs no `.dao/`."""
    with suppress(UsageError):
        return Workspace.find().root
    return Path.cwd().resolve()


@click.group("machines")
def command() -> None:
    """Invite, add, list and remove other machines.

    They join the hub that `dao view --control` runs for this project, and `--host cluster` then
    sends turns to them.
    """


@command.command("invite")
@click.option(
    "--listen",
    metavar="ADDRESS",
    help="An address of this machine that the other can reach. The hub listens there from now "
    "on, and the page stays where it is.",
)
@json_option
def invite_command(listen: str | None, as_json: bool) -> None:
    """Print a link by which one machine can join.

    Whoever uses it can run any command as you, here and on the other machines.
    """
    refuse_inside_turn("invite a machine", people_only=True)
    invitation = invite(_root(), listen)
    if as_json:
        print_json(invitation.to_dict())
    else:
        click.echo(invitation.link)
        note(
            f"On the other machine, run `dao join LINK` within {INVITE_LIFETIME_S // 60} minutes. "
            "The link works once, and whoever uses it can run any command as you."
        )
    if invitation.is_loopback:
        note(
            "This link is for loopback, so only this machine can use it. For another, run "
            "`dao machines invite --listen ADDRESS` with an address of this one that it can reach."
        )


@command.command("add")
@click.argument("destination", metavar="USER@HOST")
@machine_options
@click.option(
    "-p", "--port", metavar="N", type=click.IntRange(1, 65535), help="The port of its ssh server."
)
@click.option(
    "--listen",
    metavar="ADDRESS",
    help="The address at which it reaches this machine. By default, the one that ssh comes from.",
)
def add_command(destination: str, **options: Any) -> None:
    """Install this dao on a machine over ssh, and join it.

    It needs the same minor version of Python, and pip must work there. Your ssh config applies.
    The machine can then run any command as you, here and on the other machines.
    """
    refuse_inside_turn("add a machine", people_only=True)
    click.echo(plain(add(_root(), destination, **options)))


@command.command("list")
@json_option
def list_command(as_json: bool) -> None:
    """List the machines, and say which are connected."""
    found = listing(_root())
    if as_json:
        print_json(found.to_dict())
        return
    rows = [
        [
            machine.name,
            styled(machine.state, "good" if machine.address else "warning"),
            str(machine.slots or ""),
            machine.address or "",
        ]
        for machine in found.machines
    ]
    if rows:
        click.echo("\n".join(columns([["Machine", "State", "Slots", "Address"], *rows])))
    else:
        note("No machine has joined. `dao machines invite` prints a link for one.")
    if not found.hub_running:
        note("The hub is not running. `dao view --control` runs it.")
    elif found.listening:
        ports = " and ".join(map(str, found.ports))
        note(f"The hub listens on {', '.join(found.listening)}, at ports {ports}.")
    for problem in found.problems:
        note(problem)


@command.command("remove")
@click.argument("name")
def remove_command(name: str) -> None:
    """End a machine's access at once.

    When the machine hears of it, its service ends, and its agents with it.
    """
    refuse_inside_turn("remove a machine", people_only=True)
    remove(_root(), name)
    click.echo(f"Removed {name}.")
