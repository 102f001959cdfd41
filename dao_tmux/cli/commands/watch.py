import os
import shutil
import sys

import click

from dao_core.errors import UsageError
from dao_core.workspace import Workspace
from dao_tmux.cli.options import complete_ids
from dao_tmux.cli.output import colour_of


@click.command("watch")
@click.argument("id", required=False, shell_complete=complete_ids)
def command(id: str | None) -> None:
    """Watch every seat at once, in one tmux window.

    ID is a proposal or a lane run: by default, one that is running, or else the latest.
    The tiles are read-only. Turn pages with n and p. Leave with q: the run goes on.
    """
    from dao_tmux.watch.kinds import open_subject
    from dao_tmux.watch.viewer import watch

    subject = open_subject(Workspace.find(), id)
    instead = f"`dao logs {f'{id} ' if id else ''}-f` prints the same as lines."
    if not shutil.which("tmux"):
        raise UsageError(f"Watching needs tmux, which is not on PATH. {instead}")
    if not sys.stdin.isatty():
        raise UsageError(f"Watching needs a terminal. {instead}")
    watch(subject, (lambda word: None) if os.environ.get("NO_COLOR") else colour_of)
