import click

from dao_core.overview import get_proposal
from dao_core.text import plain
from dao_core.workspace import Workspace
from dao_tmux.cli.options import id_argument, json_option
from dao_tmux.cli.output import one_line, print_json, styled
from dao_tmux.cli.result_text import result_text


@click.command("show")
@id_argument()
@json_option
def command(proposal_id: int, as_json: bool) -> None:
    """Show a proposal and its result."""
    workspace = Workspace.find()
    view = get_proposal(proposal_id, work_dir=workspace.root)
    if as_json:
        print_json(view.to_dict())
        return
    author = f" by {one_line(view.proposed_by)}" if view.proposed_by else ""
    click.echo(styled(f"Proposal {view.id}: {one_line(view.title, 2000)}", bold=True))
    facts = one_line(f"{view.type}; proposed {view.created_at[:10]}")
    click.echo(f"{styled(view.status)}; {facts}{author}")
    if view.description:
        click.echo("\n" + "\n".join(f"  | {line}" for line in plain(view.description).split("\n")))
    if view.result:
        click.echo("\n" + result_text(view.result, workspace.root))
    elif view.status == "open":
        click.echo(f"\nNo verdict yet. Run: dao deliberate {view.id}")
