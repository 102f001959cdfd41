"""`dao eval make`."""

import shlex
from collections import Counter

import click

from dao_core.text import counted, plain
from dao_core.workspace import shown
from dao_tmux.cli.output import json_option, print_json
from dao_tmux.evaluation.making.api import DEFAULT_COUNT, make_cases


@click.command("make")
@click.option(
    "--count",
    metavar="N",
    type=int,
    default=DEFAULT_COUNT,
    show_default=True,
    help="How many cases with a defect. As many clean ones are added.",
)
@click.option("--since", metavar="REV", help="Use only the commits after REV.")
@click.option("-o", "--output", metavar="FILE", help="Instead of .dao/eval/cases.jsonl.")
@click.option("--force", is_flag=True, help="Replace a file that holds other cases.")
@json_option
def command(count: int, since: str | None, output: str | None, force: bool, as_json: bool) -> None:
    """Make cases from the bug fixes in this repository's history."""
    made = make_cases(count=count, since=since, output=output, force=force)
    origins = Counter(case.origin for case in made.cases)
    blamed, reverted, clean = origins["blamed"], origins["reverted"], origins["clean"]
    if as_json:
        counts = {"blamed": blamed, "reverted": reverted, "clean": clean}
        about = {"file": str(made.file), "commits": made.commits, "cases": len(made.cases)}
        print_json(about | counts)
        return
    file = shown(made.file)
    lines = [
        f"Wrote {counted(len(made.cases), 'case')} to {file}, "
        f"from {counted(made.commits, 'commit')}:",
        f"{blamed:5} with a defect, as the commit that brought it in",
        f"{reverted:5} with a defect, as a fix taken back",
        f"{clean:5} presumed clean",
    ]
    if blamed + reverted < count:
        lines.append(f"The history has too few small bug fixes for {count} with a defect.")
    if clean < blamed + reverted:
        lines.append("It has too few small commits that no fix touched for as many clean ones.")
    lines.append("Each case's note names its commit. Delete the lines of those that are no bugs.")
    lines.append(f"Next: dao eval run {shlex.quote(file) if output else ''}".rstrip())
    click.echo(plain("\n".join(lines)))
