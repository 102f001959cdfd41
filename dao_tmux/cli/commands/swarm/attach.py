import sys
from typing import TYPE_CHECKING

import click

from dao_core.errors import UsageError
from dao_tmux.cli.commands.swarm.shared import config_option, current_site

if TYPE_CHECKING:
    from dao_tmux.swarm.site import Site


@click.command("attach")
@config_option
@click.argument("agent")
def command(agent: str) -> None:
    """Open an agent's terminal. Leave with Ctrl-b d."""
    attach_to(current_site(), agent)


def attach_to(site: "Site", agent: str) -> None:
    label = f"{site.label}/{site.resident(agent).name}"
    session = next((pane.session for pane in site.server.panes() if pane.label == label), None)
    if not session:
        raise UsageError(f"{agent} has no session. Start it with `dao swarm up --only {agent}`.")
    if not sys.stdin.isatty():
        line = site.server.attach_line(session)
        raise UsageError(f"Attaching needs a terminal. In one, run: {line}")
    site.server.become_client(session)
