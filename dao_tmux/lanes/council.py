"""Puts a green lane's diff before the council, on the run's own pool."""

from contextlib import ExitStack, suppress

from dao_core.api import record_draft
from dao_core.convene import abandon, in_session
from dao_core.errors import UsageError
from dao_core.host import Host
from dao_core.proposal import Review, draft_proposal
from dao_core.record.proposals import ProposalJournal, open_proposal
from dao_core.result import result_of
from dao_tmux.lanes.briefs import counsel_of
from dao_tmux.lanes.site import Site
from dao_tmux.lanes.state import Judgement, Lane, LanesJournal, Reviewed, ReviewStarted
from dao_tmux.lanes.tasks import Resume, Task
from dao_tmux.review.diffs import diff_between
from dao_tmux.review.repository import Repository


def review(site: Site, lane: Lane, built: Judgement) -> Task[Reviewed]:
    assert built.commit
    if known := lane.reviews.get(built.commit):
        return known
    unheard = Reviewed(
        lane=lane.target.id,
        commit=built.commit,
        proposal_id=None,
        verdict="undecided",
        objections="",
    )
    try:
        journal = _propose(site, lane, built.commit)
    except UsageError as error:  # Such as a diff that is too large.
        reviewed = unheard.model_copy(update={"objections": str(error)})
    else:
        started = ReviewStarted(lane=lane.target.id, proposal_id=journal.state.proposal_id)
        site.journal.emit("review.started", started)
        yield from _deliberate(site, journal)
        assert journal.state.current_run
        result = result_of(journal, journal.state.current_run)
        said = {"verdict": result.verdict, "objections": counsel_of(result)}
        reviewed = unheard.model_copy(update=said | {"proposal_id": result.proposal_id})
    site.journal.emit("lane.reviewed", reviewed)
    return reviewed


def abandon_reviews(run: LanesJournal, host: Host) -> None:
    """End the seats that a killed coordinator left sitting."""
    for proposal_id in filter(None, (lane.under_review for lane in run.state.lanes.values())):
        journal = open_proposal(run.workspace, proposal_id)
        with suppress(UsageError), journal.claim("It is being deliberated"):
            journal.refresh()
            if journal.state.last_run:
                abandon(journal, journal.state.last_run, host, "cancelled")


def _propose(site: Site, lane: Lane, commit: str) -> ProposalJournal:
    run, workspace, target = site.journal.state, site.journal.workspace, lane.target
    diff = diff_between(Repository.around(site.worktrees.top), run.terms.base, commit)
    text = (
        f"{run.terms.request.objective}\n\nThis lane's aim: {target.aim}\n\n"
        "Its acceptance test passes. The diff is not applied to the files in the current folder."
    )
    change = Review(diff=diff, salt=run.run_id)
    draft = draft_proposal(f"Lane {target.id}", text, "technical-change", None, review=change)
    return open_proposal(workspace, record_draft(workspace, site.config, draft).id)


def _deliberate(site: Site, journal: ProposalJournal) -> Task[None]:
    held = site.councils.enter_context(ExitStack())
    waiting: list[Resume] = []

    def then() -> None:
        for resume in waiting:
            resume(None)

    if not held.enter_context(in_session(site.pool, journal, site.config, then=then)).finished:
        yield waiting.append
    held.close()
