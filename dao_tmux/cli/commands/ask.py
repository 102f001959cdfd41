import click

from dao_core.council.rules.names import ProposalRef
from dao_core.council.run.asking import ask_seat
from dao_core.text import plain
from dao_tmux.cli.council_run import CouncilRun
from dao_tmux.cli.options import id_argument
from dao_tmux.cli.output import json_option, note, print_json
from dao_tmux.cli.signals import stop_on_signals
from dao_tmux.hosts.factory import HOSTS
from dao_tmux.review.settings import base_config

_FAILED = 4


@click.command("ask")
@id_argument()
@click.argument("seat")
@click.argument("question")
@click.option(
    "--host", type=click.Choice([*HOSTS], case_sensitive=False), help="Where the agent runs."
)
@json_option
def command(
    proposal_id: ProposalRef, seat: str, question: str, host: str | None, as_json: bool
) -> int:
    """Ask a seat about a verdict, in a turn that casts no vote.

    The question and the answer go into the record. Exits 0 if the seat answered, and 4 if its
    turn failed.
    """
    run = CouncilRun(
        rounds=None,
        address=None,
        budget=None,
        host=host,
        keep_sessions=False,
        settings=base_config(proposal_id),
    )
    run.refuse_bad_settings()
    with stop_on_signals() as stop:
        asked = ask_seat(
            proposal_id, seat, question, adapter=run.host, config=run.config, stop=stop
        )
    if as_json:
        print_json(asked.to_dict())
    elif asked.answer:
        click.echo(plain(asked.answer))
    if asked.caution:
        note(f"Warning: {asked.caution}")
    if asked.error:
        note(f"{asked.agent_id} gave no answer ({asked.error.kind}): {asked.error.message}")
    note(f"{asked.cost}. The reply is in {asked.output}")
    return _FAILED if asked.error else 0
