"""The commands that add and remove agents, and the templates that they are made from."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from dao_core.errors import UsageError
from dao_core.settings.catalog import load_catalog
from dao_core.swarm.locations import config_path, workspace_of
from dao_core.text import plain
from dao_core.workspace import Workspace
from dao_tmux.cli.commands.swarm import config_option, given_config, split_names, swarm_command
from dao_tmux.cli.commands.swarm.shared import current_instance, print_statuses
from dao_tmux.cli.decorators import together
from dao_tmux.cli.output import json_option, note, one_line, print_json
from dao_tmux.swarm import templates
from dao_tmux.swarm.adding import add_agent, remove_agent
from dao_tmux.swarm.snapshot import read_snapshot

model_options = together(
    click.option("--model", metavar="NAME", help="The model, as the CLI names it."),
    click.option("--effort", metavar="LEVEL", help="How hard it thinks."),
    click.option("--prompt", metavar="TEXT", help="Its first instruction."),
)
edit_options = together(
    click.option("--agent", "--type", "agent", metavar="CLI", help="Such as claude or codex."),
    model_options,
)


def current_workspace() -> Workspace:
    return workspace_of(config_path(given_config(), Path.cwd()))


@swarm_command("add")
@click.argument("name")
@click.option("--type", metavar="TYPE", help="Such as claude, codex or shell. By default, claude.")
@click.option("--template", metavar="NAME", help="A template, in place of a type.")
@model_options
@click.option("--workdir", metavar="DIR", help="Where it works. By default, the project's folder.")
@click.option("--worktree", is_flag=True, help="Give it a git worktree and a branch of its own.")
@click.option("--host", metavar="MACHINE", help="Start it on that machine, where DIR then is.")
@click.option(
    "--can-talk-to",
    metavar="A,B",
    multiple=True,
    callback=split_names,
    help="The agents that it may message, and that may message it.",
)
def add_command(name: str, **options: Any) -> None:
    """Start one more agent. No file is needed, and none is changed."""
    print_statuses([add_agent(name, config=given_config(), tell=note, **options)])


@swarm_command("remove")
@click.argument("name")
def remove_command(name: str) -> None:
    """End an added or spawned agent for good. Its work is kept."""
    click.echo(plain(str(remove_agent(name, config=given_config()))))


@click.group("templates")
@config_option
def templates_command() -> None:
    """Keep templates, and decide on those that agents propose."""


@templates_command.command("list")
@config_option
@json_option
def list_templates(as_json: bool) -> None:
    """Show the templates, and those that wait for a decision, in full."""
    path = config_path(given_config(), Path.cwd())
    has_swarm = given_config() or path.exists() or read_snapshot(path)
    workspace = workspace_of(path)
    for problem in load_catalog(workspace.dao_dir).problems:
        note(f"warning: {problem}")
    stored = [asdict(template) for template in templates.list_templates(workspace)]
    try:
        proposed = [each.to_dict() for each in current_instance().state.proposed.values()]
    except UsageError:
        if has_swarm:
            raise
        proposed = []
    if as_json:
        print_json({"templates": stored, "proposed": proposed})
        return
    if not stored:
        click.echo("No template is stored. Make one with `dao swarm templates add`.")
    for each in stored:
        _print_template(each, f"in {each['source']}{'' if each['editable'] else ' (read-only)'}")
    for each in proposed:
        _print_template(each, f"from {each['by']}")
    if not proposed:
        click.echo("No template is waiting.")


def _print_template(template: Mapping[str, Any], origin: str) -> None:
    keys = (key for key in ("agent", "model", "effort") if template[key])
    said = ", ".join(f"{key} {template[key]}" for key in keys)
    click.echo(one_line(f"{template['name']}, {origin}: {said}", 1000))
    for line in (template["prompt"] or "").splitlines():
        click.echo(f"  {plain(line)}")


@templates_command.command("add")
@config_option
@click.argument("name")
@edit_options
def add_template(name: str, agent: str | None, **values: str | None) -> None:
    """Store a new one in .dao/templates.json."""
    if not agent:
        raise UsageError("A template needs a CLI. Give one, as in --agent claude.")
    templates.save_template(current_workspace(), name, agent, is_new=True, **values)
    click.echo(f"Added {name}.")


@templates_command.command("edit")
@config_option
@click.argument("name")
@edit_options
def edit_template(name: str, **edits: str | None) -> None:
    """Change a stored one. An empty value clears that part."""
    if all(value is None for value in edits.values()):
        raise UsageError("Nothing is to change. Give --agent, --model, --effort or --prompt.")
    templates.edit_template(current_workspace(), name, edits)
    click.echo(f"Changed {name}.")


@templates_command.command("remove")
@config_option
@click.argument("name")
def remove_template(name: str) -> None:
    """Remove a stored one. Agents that were added from it go on."""
    templates.remove_template(current_workspace(), name)
    click.echo(f"Removed {name}.")


@templates_command.command("accept")
@config_option
@click.argument("name")
@edit_options
def accept_template(name: str, **edits: str | None) -> None:
    """Store a proposed one, with any changes."""
    templates.decide(current_instance(), name, accepted=True, edits=edits)
    click.echo(f"Accepted {name}.")


@templates_command.command("decline")
@config_option
@click.argument("name")
def decline_template(name: str) -> None:
    """Refuse a proposed one. Nothing is stored."""
    templates.decide(current_instance(), name, accepted=False)
    click.echo(f"Declined {name}.")
