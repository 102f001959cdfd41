"""Scores a case from the record of its review: once when that ends, and again in `verify`."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from dao_core.council.kind import PROPOSALS
from dao_core.council.state.journals import ProposalJournal
from dao_core.errors import RecordError, UsageError
from dao_core.evaluation.cases import Case, parse_cases
from dao_core.evaluation.events import CASES, CaseBegun, CaseScored
from dao_core.evaluation.journals import EvaluationJournal, unread_review
from dao_core.evaluation.scores import score_case
from dao_core.evaluation.state import EvaluationState
from dao_core.model import sha256
from dao_core.record.events import Event
from dao_core.record.verify import Verifier
from dao_core.text import decode
from dao_core.turns.usage import total


def scored_event(case: Case, key: str, begun: CaseBegun, review: ProposalJournal) -> CaseScored:
    run = review.state.last_run
    assert run and review.log.head, "only a review that has ended is scored"
    attempts = (a for each in review.state.runs.values() for a in each.attempts())
    own = [] if begun.copied_from else [a for a in attempts if not a.start.taken_from]
    return CaseScored(
        score=score_case(case, key, run),
        head=review.log.head,
        has_failed_turn=run.has_failed_turn(),
        paid=total(attempt.end.usage for attempt in own if attempt.end),
    )


def recompute(verifier: Verifier[EvaluationState], event: Event) -> None:
    """Each review is verified as any other, and its score is worked out again."""
    journal = verifier.journal
    match event.payload:
        case CaseBegun(review=name):
            review = unread_review(journal, name)
            found = PROPOSALS.verify(review.workspace, name)
            verifier.take_in(found, review.log.path.relative_to(journal.folder).as_posix())
        case CaseScored() as scored:
            if problem := _difference(journal, scored):
                verifier.fault_in_log(f"event {event.seq}: {problem}")


def recorded_cases(journal: EvaluationJournal) -> dict[str, Case]:
    """Empty if their file is not as it was, which `verify` says."""
    return _cases_in(journal.path(CASES), journal.state.terms.files.get(CASES))


@lru_cache(maxsize=1)
def _cases_in(path: Path, expected_hash: str | None) -> dict[str, Case]:
    with suppress(OSError, UsageError):
        if sha256(content := path.read_bytes()) == expected_hash:
            return {case.id: case for case in parse_cases(decode(content), CASES)}
    return {}


def _difference(journal: EvaluationJournal, scored: CaseScored) -> str | None:
    begun, cases = journal.state.begun[scored.score.case], recorded_cases(journal)
    review = unread_review(journal, begun.review)
    try:
        review.refresh()
    except RecordError:  # Its own verification has said what is wrong.
        return None
    run, case = review.state.last_run, cases.get(begun.case)
    if not (run and run.finished and run.terms.review and review.log.head == scored.head):
        return f"proposal/{review.name} is not the review that was scored"
    if cases and not (case and scored_event(case, scored.score.key, begun, review) == scored):
        return f"the review of case {begun.case} does not give its score"
    return None
