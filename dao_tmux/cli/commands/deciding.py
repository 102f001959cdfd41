"""The steps by which a person takes a proposal from its vote to its end."""

import click

from dao_core.council.rules.names import ProposalRef
from dao_core.council.run.gate_checks import check_proposal
from dao_core.council.run.manual_steps import cast_vote, ship_proposal
from dao_core.council.state.warnings import CHECKLIST_NOTICE
from dao_core.workspace import Workspace
from dao_tmux.cli.options import id_argument
from dao_tmux.cli.output import json_option, print_json
from dao_tmux.cli.proposal_text import gate_lines
from dao_tmux.cli.result_text import result_text
from dao_tmux.cli.signals import stop_on_signals
from dao_tmux.hosts.factory import create_process_host_adapter
from dao_tmux.review.settings import base_config


@click.command("vote")
@id_argument()
@click.option(
    "--position",
    required=True,
    type=click.Choice(["for", "against", "abstain"], case_sensitive=False),
    help="How you vote.",
)
@click.option("--reasoning", metavar="TEXT", required=True, help="Why.")
@click.option("--by", metavar="NAME", required=True, help="One of the config's `people`.")
@json_option
def vote_command(
    proposal_id: ProposalRef, position: str, reasoning: str, by: str, as_json: bool
) -> None:
    """Cast a person's vote, and count again.

    It counts toward approval, not quorum, and cannot lift a veto. A second vote by the same name
    replaces the first. Names are not authenticated.
    """
    config = base_config(proposal_id)
    view = cast_vote(proposal_id, position=position, reasoning=reasoning, by=by, config=config)
    if as_json:
        print_json(view.to_dict())
    elif view.result:
        click.echo(result_text(view.result, Workspace.find().root))
    else:
        click.echo(f"Recorded. It will count once the council has sat on proposal {view.id}.")


@click.command("check")
@id_argument()
@json_option
def check_command(proposal_id: ProposalRef, as_json: bool) -> int:
    """Check that an approved proposal may be carried out.

    The conditions for that are called gates. Exits 0 if all pass, and the proposal's status is
    then "controlled"; 1 if one blocks.
    """
    host, config = create_process_host_adapter(), base_config(proposal_id)
    with stop_on_signals() as stop:
        view = check_proposal(proposal_id, adapter=host, config=config, stop=stop)
    passed = view.status == "controlled"
    if as_json:
        print_json(view.to_dict() | {"passed": passed})
        return int(not passed)
    click.echo("\n".join(gate_lines(view.gates)))
    if view.result and any(turn.checklist for turn in view.result.ballots):
        click.echo(f"Note: votes came from {CHECKLIST_NOTICE}.")
    if passed:
        ship = f"dao ship {proposal_id}"
        click.echo(f"Proposal {view.id} is controlled. Once it is carried out: {ship}")
    else:
        click.echo(f"Proposal {view.id} stays approved, and is blocked.")
    return int(not passed)


@click.command("ship")
@id_argument()
@click.option("--failed", is_flag=True, help="Record that carrying it out failed.")
@click.option("--note", metavar="TEXT", default="", help="Such as the commit, or what went wrong.")
@json_option
def ship_command(proposal_id: ProposalRef, failed: bool, note: str, as_json: bool) -> None:
    """Record that a checked proposal was carried out. It changes no code."""
    view = ship_proposal(proposal_id, failed=failed, note=note)
    if as_json:
        print_json(view.to_dict())
    else:
        click.echo(f"Proposal {view.id} is {view.status}.")
