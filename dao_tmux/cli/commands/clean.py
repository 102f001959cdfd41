import click

from dao_core.council.rules.names import ProposalRef
from dao_core.text import counted
from dao_core.workspace import Workspace
from dao_tmux.cli.options import id_argument
from dao_tmux.cli.output import note, note_unreached
from dao_tmux.hosts.cleanup import clean


@click.command("clean")
@id_argument(required=False)
@click.option("--address", metavar="URL", help="A Dask scheduler whose workers are cleaned too.")
def command(proposal_id: ProposalRef | None, address: str | None) -> None:
    """End this checkout's kept sessions, and remove scratch files.

    It reaches the workers of the configured cluster, or of the running hub.
    The record stays, and a run in progress is left alone.
    """
    cleaned = clean(Workspace.find(), proposal_id, address)
    for refusal in cleaned.skipped:
        note(f"Left alone: {refusal}")
    note_unreached(cleaned.away, cleaned.cluster_problem)
    click.echo(
        f"Ended {counted(cleaned.sessions, 'session')}, and removed the scratch files of "
        f"{counted(cleaned.proposals, 'proposal')}."
    )
