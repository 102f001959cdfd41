"""The commands with which a person reads a review's findings, and overrules one."""

from pathlib import Path

import click

from dao_core.council.reports.open_findings import ReviewFindings, review_called, review_findings
from dao_core.council.rules.names import ProposalRef
from dao_core.council.run.dismissing import dismiss_finding
from dao_core.text import counted
from dao_core.workspace import Workspace
from dao_tmux.cli.findings_text import findings_text
from dao_tmux.cli.options import id_argument
from dao_tmux.cli.output import json_option, one_line, paragraphs, print_json, styled
from dao_tmux.cli.result_text import result_text
from dao_tmux.review.current import current_change, git_user

_change_option = click.option(
    "--change", metavar="NAME", help="The change, as it was named to `dao review`."
)


@click.command("findings")
@id_argument(required=False)
@click.option("--all", "ended_too", is_flag=True, help="Also the refuted, fixed and dismissed.")
@_change_option
@json_option
def findings_command(
    proposal_id: ProposalRef | None, ended_too: bool, change: str | None, as_json: bool
) -> None:
    """List a review's standing findings, with their evidence and fixes.

    Without ID, it is the latest review of the current branch's change, or else the latest of all.
    """
    is_wanted = current_change(Path(), change)
    journal = review_called(Workspace.find(), proposal_id, is_wanted, or_latest=change is None)
    review = review_findings(journal, ended_too=ended_too)
    if as_json:
        print_json(review.to_dict())
    else:
        click.echo(_text(review))


def _text(review: ReviewFindings) -> str:
    state = styled((review.verdict or "unfinished").upper(), bold=True)
    heading = [f"{state}  proposal {review.proposal_id}: {one_line(review.title)}"]
    heading += [f"Change: {one_line(review.change)}"] if review.change else []
    heading += [one_line(note, 2000) for note in review.notes]
    listed = findings_text(review.findings, unfold=True)
    footer = [f"Next: {review.next}"] if review.next else []
    if review.ended:
        footer.insert(0, f"Not shown: {counted(review.ended, 'finding')} that ended. Add --all.")
    return paragraphs(heading, [listed or "No finding stands."], footer)


@click.command("dismiss")
@click.argument("finding")
@click.option("--reason", metavar="TEXT", required=True, help="Why it need not be mended.")
@click.option("--by", metavar="NAME", help="Who says so. By default it is git's user.")
@_change_option
@json_option
def dismiss_command(
    finding: str, reason: str, by: str | None, change: str | None, as_json: bool
) -> None:
    """Overrule a finding, and count its review again.

    FINDING is its id, or the start of it. It stays dismissed on later pushes, until its line
    changes or it is reported as worse. Names are not authenticated.
    """
    who = git_user(Path()) if by is None else by
    view = dismiss_finding(finding, reason=reason, by=who, prefer=current_change(Path(), change))
    if as_json:
        print_json(view.to_dict())
    elif view.result:
        click.echo(result_text(view.result, Workspace.find().root))
    else:
        click.echo(f"Recorded. It will count once `dao deliberate {view.id}` has ended the review.")
