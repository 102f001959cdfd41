"""The `dao lanes` group. A subcommand's file is imported only when that one is used."""

import click

from dao_tmux.cli.group import LazyGroup
from dao_tmux.cli.output import json_option


class _Lanes(LazyGroup):
    package = __name__
    sections = {  # noqa: RUF012
        "Run": ("run", "retry", "merge", "cancel", "recover", "clean"),
        "Look": ("status", "diff", "report", "list", "view", "attach"),
        "Write a request": ("validate", "spec", "example"),
    }
    shared_files = {  # noqa: RUF012
        "running": ("run", "retry", "cancel", "recover", "clean"),
        "looking": ("status", "report", "list", "validate", "spec", "example"),
        "merging": ("merge", "diff"),
        "following": ("view", "attach"),
    }


@click.group("lanes", cls=_Lanes)
@json_option
def command(as_json: bool) -> None:
    """Have agents build in worktrees, and accept what passes its check.

    A request is a file that lists tasks, called targets. Each is built in a lane: a branch and a
    worktree of its own. `dao lanes example` prints a request. For one task, use `dao build`.

    RUN is a run's id, or enough of its start or end to tell it apart. By default, the latest.
    """
