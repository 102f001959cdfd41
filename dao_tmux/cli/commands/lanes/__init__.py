"""The `dao lanes` group. A subcommand's file is imported only when that one is used."""

from importlib import import_module

import click

from dao_core.errors import suggest
from dao_tmux.cli.output import json_option

_FILES = {
    "run": "running",
    "status": "looking",
    "report": "looking",
    "list": "looking",
    "view": "following",
    "attach": "following",
    "cancel": "running",
    "recover": "running",
    "clean": "running",
    "validate": "requests",
    "spec": "requests",
    "example": "requests",
}


class _Lanes(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_FILES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _FILES:
            if ctx.resilient_parsing:
                return None
            ctx.fail(f'No such command "{cmd_name}". {suggest(cmd_name, _FILES)}')
        module = import_module(f"{__name__}.{_FILES[cmd_name]}")
        found: click.Command = getattr(module, f"{cmd_name}_command")
        return found


@click.group("lanes", cls=_Lanes)
@json_option
def command(as_json: bool) -> None:
    """Have agents build in worktrees, and accept what passes its check.

    RUN is a run's id, or a start or an end that only one has. By default, the latest.
    """
