"""The commands that start and end a swarm."""

import signal
import time
from typing import Any

import click

from dao_core.swarm.config import Swarm, find_config, first_prompt, load_swarm, resume_command
from dao_core.swarm.status import statuses
from dao_core.text import counted, plain
from dao_tmux.cli.commands.swarm import given_config, only_option, swarm_command
from dao_tmux.cli.commands.swarm.shared import attach_to, current_instance, print_statuses
from dao_tmux.cli.decorators import together
from dao_tmux.cli.output import columns, note, one_line
from dao_tmux.swarm.lifecycle import down, up


@swarm_command("validate")
@click.option("--show-prompts", is_flag=True, help="Print each agent's whole first prompt.")
def validate_command(show_prompts: bool) -> None:
    """Check the swarm's file, and start nothing."""
    swarm = loaded_swarm()
    click.echo(one_line(f"{swarm.name}: ok, {counted(len(swarm.agents), 'agent')}"))
    rows = [["AGENT", "TYPE", "CAPTURE", "TALKS TO", "FORWARDS TO", "WORKDIR", "COMMAND"]]
    for agent in swarm.agents.values():
        routes = (
            ",".join(names) or "-" for names in (agent.can_talk_to, agent.forward_responses_to)
        )
        cells = [agent.name, agent.type, agent.capture, *routes, agent.place, agent.command]
        rows.append([one_line(cell) for cell in cells])
    click.echo("\n".join(columns(rows)))
    for agent in swarm.agents.values() if show_prompts else ():
        click.echo(plain(f"\n--- {agent.name} ---\n{first_prompt(swarm, agent) or '(nothing)'}"))


def loaded_swarm() -> Swarm:
    """Reads the file itself rather than the snapshot, and prints its warnings."""
    swarm = load_swarm(find_config(given_config()))
    for warning in swarm.warnings:
        note(f"warning: {warning}")
    return swarm


def outlive_own_pane() -> None:
    """The command may run in an agent that it ends."""
    signal.signal(signal.SIGHUP, lambda *_: None)  # SIG_IGN would pass to what it starts.


start_options = together(
    only_option,
    click.option(
        "--resume/--no-resume",
        default=None,
        help="Go on with the recorded conversations. By default, as the file's `resume` says.",
    ),
    click.option("--no-prompt", is_flag=True, help="Type no first prompt."),
    click.option("--attach", is_flag=True, help="Then attach to the first agent."),
)


@swarm_command("up")
@start_options
@click.option("--restart", is_flag=True, help="Start running agents anew.")
def up_command(
    only: list[str], resume: bool | None, no_prompt: bool, attach: bool, restart: bool
) -> None:
    """Start the agents, and give each its first prompt."""
    outlive_own_pane()
    swarm = loaded_swarm()
    instance = up(swarm, only, restart=restart, resume=resume, prompt=not no_prompt, tell=note)
    print_statuses(statuses(instance.state, time.time()))
    if attach:
        attach_to(instance, next(iter(only or instance.swarm().agents), ""))


@swarm_command("down")
@only_option
@click.option("--abandon", is_flag=True, help="Give up those whose machine will not come back.")
def down_command(only: list[str], abandon: bool) -> None:
    """End the agents, with their sessions and processes. Queued mail stays."""
    outlive_own_pane()
    instance = current_instance(woken=False)
    ended = down(instance, only, abandon=abandon)
    awaited = {a.name: a.machine for a in instance.state.afar() if a.name in ended}
    if done := [name for name in ended if name not in awaited]:
        click.echo(f"Ended {', '.join(done)}.")
    elif not ended:
        click.echo("Nothing was running.")
    for name, machine in awaited.items():
        click.echo(one_line(f"{name} is ended when {machine} is back. --abandon gives it up."))
    for name, agent in instance.state.agents.items():
        if name in ended and (mail := agent.queued_mail):
            click.echo(f"{name} keeps {mail} queued. `dao swarm queue {name} --clear` drops that.")
        if name in ended and agent.has_unfinished_turn:
            note(f"{name} has not finished its turn. `{agent.start_command}` goes on with it.")


@swarm_command("restart")
@start_options
def restart_command(**options: Any) -> None:
    """End the agents and start them again. Queued mail stays."""
    click.get_current_context().invoke(up_command, restart=True, **options)


@swarm_command("sessions")
def sessions_command() -> None:
    """Show the recorded conversations, and the command that resumes each."""
    instance = current_instance()
    rows = [["AGENT", "CONVERSATION", "RESUMED BY"]]
    for name, agent in instance.swarm().agents.items():
        agent_state = instance.state.agents.get(name)
        conversation = (agent_state and agent_state.conversation) or ""
        line = resume_command(agent, conversation) or "(starts afresh)"
        rows.append([name, one_line(conversation) or "-", one_line(line, 4000)])
        former = (agent_state and agent_state.former_conversation) or ""
        if former != conversation and (reopens := resume_command(agent, former)):
            rows.append([f"{name} (earlier)", one_line(former), one_line(reopens, 4000)])
    click.echo("\n".join(columns(rows)))
