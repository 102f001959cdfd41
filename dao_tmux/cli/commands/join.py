"""`dao join`: makes this machine a worker of another's hub."""

import sys

import click

from dao_core.errors import DaoError, HostError, UsageError
from dao_core.limits import MAX_MACHINE_SLOTS
from dao_core.record.locks import is_claimed
from dao_core.turns.nesting import refuse_inside_turn
from dao_tmux.cli.decorators import together
from dao_tmux.cli.output import note
from dao_tmux.machines.link import read_link
from dao_tmux.machines.member import at_boot, joining, service
from dao_tmux.machines.member.membership import Membership
from dao_tmux.system.extras import CLUSTER_MODULES, require_extra

machine_options = together(
    click.option(
        "--name", metavar="NAME", help="What the hub calls the machine. By default, its host name."
    ),
    click.option(
        "--slots",
        metavar="N",
        type=click.IntRange(1, MAX_MACHINE_SLOTS),
        help=f"How many turns it runs at once. By default, {joining.DEFAULT_SLOTS}.",
    ),
)


@click.command("join")
@click.argument("link", required=False)
@machine_options
@click.option("--foreground", is_flag=True, help="Run the service here, as under a supervisor.")
@click.option("--leave", is_flag=True, help="Leave the hub, and end the service and its agents.")
def command(
    link: str | None, name: str | None, slots: int | None, foreground: bool, leave: bool
) -> None:
    """Lend this machine to a hub, by its link.

    LINK is what `dao machines invite` printed, or - to read it from stdin. A service stays in the
    background, and reconnects by itself. Without LINK, that service is started again.

    The hub, and every machine that has joined it, can then run any command here as you.
    """
    refuse_inside_turn("join a hub", people_only=True)
    require_extra("cluster", *CLUSTER_MODULES)
    if leave and (link or foreground):
        raise UsageError("--leave takes no link and no --foreground. Give it alone, or --name.")
    if slots and link is None:
        raise UsageError("--slots goes with a link. To change it, leave and join again.")
    if link is None:
        chosen = joining.joined(name)
    else:
        text = sys.stdin.readline(1000) if link == "-" else link
        chosen = [joining.enrol(read_link(text), name, slots)]
    if foreground and len(chosen) > 1:
        raise UsageError("This machine has joined more than once. Choose one with --name.")
    for membership in chosen:
        settings = membership.settings()
        if foreground:
            service.serve(membership)
        elif leave:
            if not joining.leave(membership):
                note(f"The hub was not reached. Run `dao machines remove {settings.name}` there.")
            click.echo(f"{settings.name} has left. Its agents' files stay in {membership.work}.")
        else:
            _start(membership, is_new=link is not None)


def _start(membership: Membership, *, is_new: bool) -> None:
    """A first join that fails leaves nothing behind. A later start waits for a hub that is away."""
    settings = membership.settings()
    try:
        joining.start(membership)
        joining.wait_until_connected(membership)
    except DaoError as error:
        if is_new:
            joining.leave(membership)
            raise HostError(f"{error} Then join again, with a new link.") from error
        if isinstance(error, UsageError) or not is_claimed(membership.lock):
            raise
        note(f"{error} The service of {settings.name} runs, and goes on trying.")
        return
    click.echo(
        f"Joined the hub at {settings.host} as {settings.name}, with {settings.slots} slots."
    )
    if is_new:
        note("A service keeps it joined, until `dao join --leave`.")
        note(at_boot.register(membership))
