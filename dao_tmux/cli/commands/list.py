import click

from dao_core.errors import RecordError
from dao_core.overview import summaries
from dao_core.workspace import Workspace
from dao_tmux.cli.options import json_option
from dao_tmux.cli.output import columns, note, one_line, print_json, styled


@click.command("list")
@json_option
def command(as_json: bool) -> None:
    """List the proposals."""
    faults: list[RecordError] = []
    found = list(summaries(Workspace.find(), faults.append))
    if as_json:
        print_json([summary.to_dict() for summary in found])
    elif found:
        rows = [["id", "status", "type", "title"]]
        for summary in found:
            status = styled(summary.status) + (" (checklist)" if summary.checklist else "")
            rows.append([str(summary.id), status, one_line(summary.type), one_line(summary.title)])
        click.echo("\n".join(columns(rows)))
    elif not faults:
        note('No proposals yet. Try: dao deliberate "Your proposal"')
    if faults:
        raise RecordError("\n".join(map(str, faults)))
