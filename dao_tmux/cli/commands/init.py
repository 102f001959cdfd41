import json
from pathlib import Path

import click

from dao_core.cautions import CHECKLIST_NOTICE
from dao_core.config_file import config_path, load_config
from dao_core.errors import RecordError, UsageError, file_errors_as
from dao_core.launch import CHECKLIST_COMMAND
from dao_core.workspace import Workspace, shown, write_whole
from dao_tmux.cli.output import one_line


@click.command("init")
@click.option("--command", "agent_command", metavar="CMD", help="Your agent's `sh` command line.")
@click.option(
    "--offline", is_flag=True, help="Seat the built-in checklist, which needs no account."
)
@click.option("--force", is_flag=True, help="Replace an existing config.json.")
def command(agent_command: str | None, offline: bool, force: bool) -> None:
    """Set up .dao/ in this folder.

    CMD gets the prompt as $PROMPT, or on stdin if it does not mention that. Put it in single
    quotes: --command 'claude -p "$PROMPT"'.
    """
    if agent_command is not None and (offline or not agent_command.strip()):
        raise UsageError("Give either a command line to --command, or --offline.")
    workspace = Workspace(Path.cwd())
    with file_errors_as(RecordError, "set up .dao/"):
        workspace.dao_dir.mkdir(exist_ok=True)
        path = config_path(workspace.dao_dir)
        config = {"tmux": {"command": agent_command or CHECKLIST_COMMAND}}
        content = (json.dumps(config, indent=2) + "\n").encode()
        is_new = not path.exists() or (force and path.suffix == ".json")
        if is_new:
            write_whole(path, content)
        elif (agent_command or offline or force) and path.read_bytes() != content:
            raise UsageError(
                f"{shown(path)} exists already, and was left as it is. "
                "Edit tmux.command in it, or replace a config.json with --force."
            )
        workspace.tell_git(commit_record=load_config(workspace.dao_dir).record.commit)
    if not is_new:
        click.echo(f"{shown(path)} exists already, and was left as it is.")
    elif agent_command:
        click.echo(f"Wrote {shown(path)}. Seven seats will run: {one_line(agent_command)}")
    else:
        click.echo(f"Wrote {shown(path)}. Its seven seats are {CHECKLIST_NOTICE}.")
        click.echo("For your own agent, set tmux.command there.")
    click.echo('Next: dao deliberate "Your proposal"')
