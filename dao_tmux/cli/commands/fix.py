from functools import partial
from typing import Any

import click

from dao_core.council.rules.names import ProposalRef
from dao_tmux.cli.commands.lanes.shared import following, worker_options
from dao_tmux.cli.options import id_argument
from dao_tmux.lanes.fixing import fix


@click.command("fix")
@id_argument(required=False)
@worker_options
def command(proposal_id: ProposalRef | None, as_json: bool, **options: Any) -> int:
    """Mend a review's confirmed findings, on a branch of its own.

    Without ID, it is the review that `dao findings` shows. A finding is settled when its proof
    passes, or else when the examiners say so. `dao lanes merge` brings the work in.
    Exits 0 when the work is green, 1 when it is not, and 2 for wrong usage or nothing to fix.
    """
    return following(partial(fix, proposal_id, **options), options, as_json=as_json)
