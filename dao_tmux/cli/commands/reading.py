"""The commands that print what councils decided."""

import click

from dao_core.council.reports.adr import render_adr, write_adr
from dao_core.council.reports.proposal_view import get_proposal
from dao_core.council.reports.stats import get_stats
from dao_core.council.rules.names import ProposalRef, number_of
from dao_core.text import plain
from dao_core.workspace import Workspace, shown
from dao_tmux.cli.listing import faults_last
from dao_tmux.cli.options import given_or_latest, id_argument
from dao_tmux.cli.output import json_option, note, print_json
from dao_tmux.cli.proposal_text import proposal_text
from dao_tmux.cli.stats_text import stats_text


@click.command("show")
@id_argument(required=False)
@json_option
def show_command(proposal_id: ProposalRef | None, as_json: bool) -> None:
    """Show a proposal and its result. By default, the latest."""
    root = Workspace.find().root
    view = get_proposal(given_or_latest(proposal_id), work_dir=root)
    if as_json:
        print_json(view.to_dict())
    else:
        click.echo(proposal_text(view, root))


@click.command("adr")
@id_argument()
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    type=click.Path(allow_dash=True, dir_okay=False, readable=False),
    help="Write to FILE, or - for stdout. The default is docs/decisions/NNNN-title.md.",
)
@json_option
def adr_command(proposal_id: ProposalRef, output: str | None, as_json: bool) -> None:
    """Write a decision, with its dissent, as a MADR file.

    A file that you have edited is never replaced.
    """
    page = render_adr(proposal_id)
    path = None if output == "-" else shown(write_adr(proposal_id, output))
    if as_json:
        print_json({"proposalId": number_of(str(proposal_id)), "path": path, "markdown": page})
    else:
        click.echo(plain(f"{path}\n") if path else page, nl=False)


@click.command("stats")
@json_option
def stats_command(as_json: bool) -> None:
    """Show how each seat's findings held up, and what seats and debate cost."""
    with faults_last() as on_fault:
        stats = get_stats(on_fault=on_fault)
        if as_json:
            print_json(stats.to_dict())
        elif stats.seats:
            click.echo(stats_text(stats))
        else:
            note('No seat has had a turn yet. Try: dao deliberate "Your proposal"')
