from typing import Any

import click

from dao_tmux.cli.commands.swarm.up import bring_up, start_options


@click.command("restart")
@start_options
def command(**options: Any) -> None:
    """End the agents and start them again. Queued mail stays."""
    bring_up(restart=True, **options)
