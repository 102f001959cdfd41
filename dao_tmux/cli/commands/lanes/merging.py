import sys

import click

from dao_core.lanes.journals import open_run
from dao_core.text import counted, plain
from dao_tmux.cli.commands.lanes.shared import check_ending, common_options, run_argument
from dao_tmux.cli.output import columns, note, one_line, paragraphs, print_json
from dao_tmux.cli.signals import stop_on_signals
from dao_tmux.lanes.diffing import diff_lanes
from dao_tmux.lanes.locations import workspace_of
from dao_tmux.lanes.merging import MergeResult, merge_lanes


@click.command("merge")
@run_argument
@click.option("--branch", metavar="NAME", help="Make this branch, and leave the current one alone.")
@click.option(
    "--lane",
    "lanes",
    metavar="ID",
    multiple=True,
    help="Take only this green lane. Repeat it for more, which are checked together.",
)
@common_options
def merge_command(
    run: str | None, branch: str | None, lanes: tuple[str, ...], work_dir: str, as_json: bool
) -> int:
    """Commit a run's checked work on the current branch, as you.

    If the branch has moved, the checks run again. Nothing is pushed. Exits 1 after a conflict or a
    red check, which leave all as it was.
    """
    with stop_on_signals() as stop:
        result = merge_lanes(
            run,
            branch=branch,
            lanes=lanes,
            work_dir=work_dir,
            on_event=lambda event: note(str(event)),
            stop=stop,
        )
    for line in result.notes:
        note(line)
    if as_json:
        print_json(result.to_dict())
    else:
        shipped = [f"Proposal {result.shipped} is marked as shipped."] if result.shipped else []
        click.echo(paragraphs(*_outcome(result), shipped))
    return int(not result.ok)


def _outcome(result: MergeResult) -> list[list[str]]:
    branch = result.branch or "HEAD"
    if result.status == "already-merged":
        return [[f"Run {result.run_id} is merged already: {branch} has its work."]]
    if not result.ok:
        return [
            [f"Not merged into {branch}: {one_line(result.reason, 1000)}."],
            check_ending("The check", result.output),
            ["All is as it was. Mend the clash on your branch, or start a new run from it."],
        ]
    checked = "The checks passed there" if result.checked_again else "It is what was checked"
    rows = [[f"  {commit[:10]}", lane] for lane, commit in result.commits.items()]
    heading = f"Merged {counted(len(rows), 'lane')} into {branch}. {checked}. Nothing was pushed."
    return [[heading, *columns(rows)]]


@click.command("diff")
@run_argument
@click.argument("lane", required=False)
@common_options
def diff_command(run: str | None, lane: str | None, work_dir: str, as_json: bool) -> None:
    """Print what each lane changed, as it was judged.

    LANE alone means the latest run's.
    """
    if lane is None and run in open_run(workspace_of(work_dir)).state.lanes:
        run, lane = None, run
    found = diff_lanes(run, lane, work_dir=work_dir)
    if as_json:
        print_json(found.to_dict())
        return
    if not found.lanes:
        note("No change has been judged.")
    text = "".join(
        f"# {each.id}: {each.status}{', winner' * each.winner}\n{each.diff}" for each in found.lanes
    )
    # An agent wrote it, so it may not steer a terminal. A pipe gets it whole, for `git apply`.
    click.echo(plain(text) if sys.stdout.isatty() else text.encode(), nl=False)
