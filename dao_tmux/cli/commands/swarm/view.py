from typing import Any

import click

from dao_tmux.cli.commands.swarm.shared import config_option, current_site
from dao_tmux.cli.commands.view import page_options, serve_page


@click.command("view")
@config_option
@page_options
def command(**options: Any) -> None:
    """Follow the swarm on a live page, as `dao view` does."""
    from dao_tmux.watch.swarm_reader import SwarmReader

    site = current_site(woken=False)
    serve_page(site.workspace, SwarmReader(site.workspace, site.name).read().folder, **options)
