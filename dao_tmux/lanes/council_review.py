"""Puts a green lane's diff before the council, on the run's own pool."""

import asyncio
from contextlib import suppress
from functools import partial

from dao_core.council.rules.proposal import Draft
from dao_core.council.run.api import record_draft
from dao_core.council.run.prompt_size import size_problems
from dao_core.council.run.start import abandon, deliberating
from dao_core.council.state.folders import stored_target
from dao_core.council.state.journals import ProposalJournal, open_proposal
from dao_core.council.state.result import result_of
from dao_core.council.state.run import Run
from dao_core.errors import UsageError
from dao_core.lanes.events import Judgement, Reviewed, ReviewStarted
from dao_core.lanes.journals import LanesJournal
from dao_core.lanes.prompts import feedback_of
from dao_core.lanes.state import Lane
from dao_core.settings.schema import Config
from dao_core.turns.host import Host
from dao_core.turns.pool import Pool
from dao_tmux.lanes.context import LaneContext
from dao_tmux.review.change import Change, Trees
from dao_tmux.review.repository import Repository
from dao_tmux.review.request import Request


async def review(context: LaneContext, lane: Lane, built: Judgement) -> Reviewed:
    assert built.commit
    if known := lane.reviews.get(built.commit):
        return known
    outcome = partial(Reviewed, lane=lane.target.id, commit=built.commit)
    try:
        journal = _propose(context, lane, built.commit)
    except UsageError as error:  # Such as a diff that is too large.
        reviewed = outcome(proposal_id=None, verdict="undecided", objections=str(error))
    else:
        number, name = journal.state.proposal_id, journal.state.proposal.name
        run = await deliberated(context, lane, journal)
        result = result_of(journal, run)
        said = feedback_of(result)
        reviewed = outcome(
            proposal_id=number, proposal_name=name, verdict=result.verdict, objections=said
        )
    context.journal.emit(reviewed)
    return reviewed


async def deliberated(context: LaneContext, lane: Lane, journal: ProposalJournal) -> Run:
    proposal = journal.state.proposal
    context.journal.emit(
        ReviewStarted(lane=lane.target.id, proposal_id=proposal.id, proposal_name=proposal.name)
    )
    return await sitting(context.pool, journal, context.config)


async def sitting(pool: Pool, journal: ProposalJournal, config: Config) -> Run:
    """The council's run, once it has ended."""
    decided = asyncio.Event()
    with deliberating(pool, journal, config, then=decided.set) as run:
        if not run.finished:
            await decided.wait()
    return run


def abandon_reviews(run: LanesJournal, host: Host) -> None:
    """End the seats that a killed coordinator left running."""
    reviews = [lane.under_review for lane in run.state.lanes.values()]
    for asked in (each for each in (*reviews, run.state.under_ranking) if each):
        name = stored_target(run.workspace, asked.proposal_id, asked.proposal_name)
        journal = open_proposal(run.workspace, name)
        with suppress(UsageError), journal.claim("It is being deliberated"):
            journal.refresh()
            if journal.state.last_run:
                abandon(journal, journal.state.last_run, host, "cancelled")


def _propose(context: LaneContext, lane: Lane, commit: str) -> ProposalJournal:
    run, workspace, target = context.journal.state, context.journal.workspace, lane.target
    repository = Repository.around(context.worktrees.top)
    trees = Trees.between(repository, lane.base, commit)
    change = Change(workspace, trees, salt=run.run_id, name=f"lane {target.id} of {run.run_id}")
    text = (
        f"{run.terms.request.objective}\n\nThis lane's aim: {target.aim}\n\n"
        "Its acceptance test passes."
    )
    if not (draft := change.draft(Request(f"Lane {target.id}", text), context.config)):
        raise UsageError("The lane changed nothing but dao's own record.")
    return recorded(context, draft)


def recorded(context: LaneContext, draft: Draft) -> ProposalJournal:
    workspace = context.journal.workspace
    if problems := size_problems(workspace, context.config, draft):
        raise UsageError(*problems)
    return open_proposal(workspace, record_draft(workspace, context.config, draft).name)
