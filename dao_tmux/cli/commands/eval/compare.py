"""`dao eval compare`."""

import click

from dao_core.evaluation.reading import compare_evaluations
from dao_tmux.cli.evaluation_text import comparison_text
from dao_tmux.cli.output import json_option, print_json


@click.command("compare")
@click.argument("a")
@click.argument("b")
@json_option
def command(a: str, b: str, as_json: bool) -> None:
    """Compare two evaluations, case by case.

    A and B are such as eval-2-9c1f, eval-2 or 2. `dao status` shows the ids.
    """
    comparison = compare_evaluations(a, b)
    if as_json:
        print_json(comparison.to_dict())
    else:
        click.echo(comparison_text(comparison))
