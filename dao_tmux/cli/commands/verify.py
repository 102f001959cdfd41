import click

from dao_core.narration import counted
from dao_core.verification import verify
from dao_tmux.cli.options import id_argument, json_option
from dao_tmux.cli.output import one_line, print_json
from dao_tmux.lanes.verification import LanesVerification, verify_lanes


@click.command("verify")
@id_argument(required=False)
@json_option
def command(proposal_id: int | None, as_json: bool) -> int:
    """Recompute the record from the raw replies.

    Checks every ballot, routed message, tally and verdict of one proposal, or of all, and runs no
    agent. Exits 0 when all agree, and 1, naming the file, when one was edited or removed.
    Without ID, it also checks each lane run against the output of its kill checks.
    """
    checked = verify(proposal_id)
    runs = verify_lanes() if proposal_id is None else []
    ok = all(each.ok for each in checked) and all(run.ok for run in runs)
    if as_json:
        lanes = [run.to_dict() for run in runs]
        print_json({"ok": ok, "proposals": [each.to_dict() for each in checked], "lanes": lanes})
        return int(not ok)
    for each in checked:
        if each.ok:
            seen = f"{counted(each.replies, 'turn')} and {counted(each.verdicts, 'verdict')} agree"
            click.echo(f"proposal {each.proposal_id}: ok, {seen}; head {each.head}")
        else:
            click.echo(f"proposal {each.proposal_id}: FAILED")
        for problem in each.problems:
            click.echo("  " + one_line(f"{problem.file}: {problem.message}", 2000))
        for other in each.reader_differences:
            click.echo(
                "  " + one_line(f"another reader, no edit: {other.file} {other.message}", 2000)
            )
    for run in runs:
        _print_run(run)
    if not (checked or runs):
        click.echo("The record is empty: there is nothing to verify.")
    return int(not ok)


def _print_run(run: LanesVerification) -> None:
    seen = f"{counted(run.turns, 'turn')} and {counted(run.judgements, 'judgement')} agree"
    click.echo(
        f"lane run {run.run_id}: " + (f"ok, {seen}; head {run.head}" if run.ok else "FAILED")
    )
    for problem in run.problems:
        click.echo("  " + one_line(f"{problem.file}: {problem.message}", 2000))
