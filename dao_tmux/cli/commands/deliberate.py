import click

from dao_core.api import record_draft
from dao_core.errors import UsageError
from dao_core.record.proposals import open_proposal
from dao_tmux.cli.council_run import CouncilRun, run_options
from dao_tmux.cli.options import as_id, complete_ids, draft_from, draft_options


@click.command("deliberate")
@click.argument("subject", metavar="[ID | TITLE]", required=False, shell_complete=complete_ids)
@draft_options
@run_options
def command(
    subject: str | None,
    rounds: int | None,
    host: str | None,
    keep_sessions: bool,
    fresh: bool,
    as_json: bool,
    **wording: str | None,
) -> int:
    """Put a proposal before the council.

    Give an ID, or a TITLE or --file to propose and deliberate at once. The same command is
    always safe to run again: it resumes an unfinished run, and replays a decided one.

    Exits 0 if approved, 1 if rejected, 3 if undecided; 2 for wrong usage or configuration, 4 for
    any other failure, 130 if interrupted.
    """
    run = CouncilRun(rounds=rounds, host=host, keep_sessions=keep_sessions)
    proposal_id = as_id(subject or "")
    with run.gathering_problems():
        if proposal_id is None:
            if subject is None and wording["title"] is None and wording["file"] is None:
                raise UsageError('Say what to decide: an ID, a "TITLE", or --file FILE.')
            draft = draft_from(subject, **wording)
        elif any(value is not None for value in wording.values()):
            raise UsageError(
                f"Proposal {proposal_id} has its text already. Leave out the options that word "
                "one, or use --title if the number is a title."
            )
        else:
            open_proposal(run.workspace, proposal_id)
    run.refuse_if_problems()
    if proposal_id is None:
        proposal_id = record_draft(run.workspace, run.config, draft).id
    return run.report(run.deliberate(proposal_id, fresh=fresh), as_json=as_json)
