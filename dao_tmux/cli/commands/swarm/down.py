import signal

import click

from dao_tmux.cli.commands.swarm.shared import config_option, current_site, only_option


@click.command("down")
@config_option
@only_option
def command(only: list[str]) -> None:
    """End the agents, with their sessions and processes. Queued mail stays."""
    from dao_tmux.swarm.lifecycle import down

    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # It may run in a pane that it ends.
    site = current_site(woken=False)
    ended = down(site, only)
    click.echo(f"Ended {', '.join(ended)}." if ended else "Nothing was running.")
    for name, agent in site.state.agents.items():
        if name in ended and (mail := sum(not m.is_instruction for m in agent.queue)):
            click.echo(f"{name} keeps {mail} queued. `dao swarm queue {name} --clear` drops that.")
