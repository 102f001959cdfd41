from functools import partial
from typing import Any

import click

from dao_tmux.cli.commands.lanes.shared import following, worker_options
from dao_tmux.lanes.building import build


@click.command("build")
@click.argument("task")
@worker_options
def command(task: str, as_json: bool, **options: Any) -> int:
    """Have an agent do TASK on a branch of its own, until your tests pass.

    It starts from HEAD, and changes none of your files: `dao lanes merge` brings the work in.
    With several agents, as in `--agent claude,codex`, each tries, and the council picks the best.
    Exits 0 when the work is green, 1 when it is not, and 2 for wrong usage.
    """
    return following(partial(build, task, **options), options, as_json=as_json)
