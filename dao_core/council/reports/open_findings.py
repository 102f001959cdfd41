"""The findings of one review, as they stand. Nothing here runs an agent."""

from collections.abc import Callable
from itertools import islice

from dao_core.council.reports.evidence import stands
from dao_core.council.reports.proposal_view import view_of
from dao_core.council.reports.verdict_words import people_of
from dao_core.council.rules.lifecycle import Status
from dao_core.council.rules.names import ProposalRef, number_of
from dao_core.council.state.findings import findings_of
from dao_core.council.state.journals import ProposalJournal, open_proposal
from dao_core.council.state.pushes import ReviewIndex, read_push
from dao_core.errors import UsageError
from dao_core.model import Model, Verdict
from dao_core.review.findings import Finding
from dao_core.workspace import Workspace


class ReviewFindings(Model):
    proposal_id: int
    name: str
    title: str
    change: str | None
    status: Status
    verdict: Verdict | None
    """None until its run has ended."""
    notes: tuple[str, ...]
    """What people did to the verdict, such as a dismissal, and why."""
    next: str | None
    findings: tuple[Finding, ...]
    ended: int
    """How many that were refuted, fixed or dismissed are left out."""


def review_findings(journal: ProposalJournal, *, ended_too: bool) -> ReviewFindings:
    view, run = view_of(journal), journal.state.current_run
    if not view.review:
        raise UsageError(f"Proposal {view.id} is no review. `dao show {view.id}` has its result.")
    findings = view.result.findings if view.result else ()
    if run and run.terms.review and not view.result:
        findings = findings_of(run)
    shown = [f for f in findings if ended_too or stands(f)]
    return ReviewFindings(
        proposal_id=view.id,
        name=view.name,
        title=view.title,
        change=view.review.change,
        status=view.status,
        verdict=view.result.verdict if view.result else None,
        notes=tuple(people_of(view.result)) if view.result else (),
        next=view.result.next if view.result else None,
        findings=tuple(shown),
        ended=len(findings) - len(shown),
    )


def review_called(
    workspace: Workspace,
    ref: ProposalRef | None,
    is_wanted: Callable[[str], bool],
    *,
    or_latest: bool = True,
) -> ProposalJournal:
    """Without `ref`, the latest review of a change whose name `is_wanted`, or else of any."""
    if ref is not None:
        return open_proposal(workspace, ref)
    index = ReviewIndex(workspace)
    if not (folders := index.folders_of(is_wanted)) and or_latest:
        newest_first = sorted(index.reviews, key=number_of, reverse=True)
        folders = list(islice((f for f in newest_first if not _is_of_a_fix(workspace, f)), 1))
    if not folders:
        which = "yet" if or_latest else "of that change"
        raise UsageError(f"There is no review {which}. Start one with `dao review`.")
    newest = read_push(workspace, max(folders, key=number_of))
    return latest.journal if (latest := index.pushes(newest).latest) else newest


def _is_of_a_fix(workspace: Workspace, folder: str) -> bool:
    """Such a review is of work that is not merged yet."""
    review = read_push(workspace, folder).state.proposal.review
    return bool(review and review.follows)
