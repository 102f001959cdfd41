import click

from dao_core.narration import counted
from dao_core.verification import verify
from dao_tmux.cli.options import id_argument, json_option
from dao_tmux.cli.output import one_line, print_json


@click.command("verify")
@id_argument(required=False)
@json_option
def command(proposal_id: int | None, as_json: bool) -> int:
    """Recompute the record from the raw replies.

    Checks every ballot, routed message, tally and verdict of one proposal, or of all, and runs no
    agent. Exits 0 when all agree, and 1, naming the file, when one was edited or removed.
    """
    checked = verify(proposal_id)
    ok = all(each.ok for each in checked)
    if as_json:
        print_json({"ok": ok, "proposals": [each.to_dict() for each in checked]})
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
    if not checked:
        click.echo("The record is empty: there is nothing to verify.")
    return int(not ok)
