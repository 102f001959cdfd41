"""`dao eval show`."""

import click

from dao_core.evaluation.reading import get_evaluation
from dao_tmux.cli.evaluation_text import evaluation_text
from dao_tmux.cli.output import json_option, print_json


@click.command("show")
@click.argument("id", required=False)
@json_option
def command(id: str | None, as_json: bool) -> None:
    """Print the report of an evaluation, by default the latest.

    ID is such as eval-2-9c1f, eval-2 or 2. `dao view ID` adds charts.
    """
    evaluation = get_evaluation(id)
    if as_json:
        print_json(evaluation.to_dict())
    else:
        click.echo(evaluation_text(evaluation))
