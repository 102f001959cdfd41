"""Checks what a review says that it started from, and that each seat was asked what was due."""

from copy import deepcopy

from dao_core.council.rules.proposal import Review
from dao_core.council.state.folders import folders_called
from dao_core.council.state.history import History
from dao_core.council.state.journals import ProposalJournal, unread_journal
from dao_core.council.state.review import FIND, ReviewScope, ReviewState
from dao_core.council.state.run import Round, Run
from dao_core.errors import RecordError
from dao_core.record.events import Event
from dao_core.record.verify import Verifier
from dao_core.review.ledger import Ledger
from dao_core.review.terms import Continued, Dismissed


def check_start(verifier: Verifier[History], run: Run) -> str | None:
    """An earlier review's own replies are checked when that review is verified."""
    terms, change = run.terms.review, run.proposal.review
    if not (terms and change):
        return "findings decide a proposal that is no review"
    try:
        before = [_as_it_stood(verifier, source, change) for source in terms.sources]
        for dismissal in terms.dismissals:
            _check_recorded(verifier, dismissal)
    except RecordError as error:
        return f"what it starts from is not borne out. {error}"
    if None in before:
        return None
    taken_over = {"earlier": Ledger(), "earlier_trials": {}, "is_same_diff": False, "depth": 0}
    scope = ReviewScope(run.terms.council, terms, change)
    scope.terms = terms.model_copy(update=taken_over | {"form": scope.form})
    due = scope.continuing([each for each in before if each]) if before else scope.terms
    return None if terms == due else "what it starts from is not what the reviews before it came to"


def check_what_was_due(review: ReviewState, round: Round) -> str | None:
    due = review.due(round.number)
    for seat in review.run.terms.seats:
        asked = {item for items in round.tasks(seat) for item in items}
        is_missing = seat in review.checks and round.number == FIND and seat not in round.attempts
        if is_missing or (asked != set(due.get(seat, ())) and not review.has_failed_check()):
            return f"in round {round.number}, {seat} was not asked what was due"
    return None


def _as_it_stood(verifier: Verifier[History], source: Continued, change: Review) -> Run | None:
    """None if its record is absent."""
    found: list[Run] = []

    def look(journal: ProposalJournal, event: Event) -> None:
        run = journal.state.runs.get(event.run or 0)
        if run and run.mark == source.mark and not found:
            found.append(deepcopy(run))

    own = verifier.journal
    if source.name == own.state.proposal.name:
        found += [run for run in own.state.runs.values() if run.mark == source.mark]
    if not found:
        if not (journal := _journal_called(verifier, source.name)):
            return None
        journal.on_event = lambda event: look(journal, event)
        journal.refresh()
    its = found[0].proposal.review if found else None
    is_followed = change.follows and change.follows.name == source.name
    if not (its and (its.change == change.change or is_followed)):
        raise RecordError(f"Proposal {source.name} has no such run of this change as it names.")
    return found[0]


def _check_recorded(verifier: Verifier[History], dismissal: Dismissed) -> None:
    is_own = dismissal.name == verifier.journal.state.proposal.name
    if not (journal := verifier.journal if is_own else _journal_called(verifier, dismissal.name)):
        return
    if not is_own:
        journal.refresh()
    recorded = (each for run in journal.state.runs.values() for each in run.dismissals)
    if dismissal not in (Dismissed(**dict(each), name=dismissal.name) for each in recorded):
        raise RecordError(f"Proposal {dismissal.name} has no such dismissal of {dismissal.id}.")


def _journal_called(verifier: Verifier[History], name: str) -> ProposalJournal | None:
    workspace = verifier.journal.workspace
    if folders := folders_called(workspace, name):
        return unread_journal(workspace, folders[0])
    verifier.unchecked.append(
        f"what it took over from proposal {name}, whose record is not here. That is taken as "
        "recorded."
    )
    return None
