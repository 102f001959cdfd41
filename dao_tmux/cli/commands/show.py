import click

from dao_core.overview import get_proposal
from dao_core.workspace import Workspace
from dao_tmux.cli.options import id_argument, json_option
from dao_tmux.cli.output import print_json
from dao_tmux.cli.proposal_text import proposal_text


@click.command("show")
@id_argument()
@json_option
def command(proposal_id: int, as_json: bool) -> None:
    """Show a proposal and its result."""
    root = Workspace.find().root
    view = get_proposal(proposal_id, work_dir=root)
    if as_json:
        print_json(view.to_dict())
    else:
        click.echo(proposal_text(view, root))
