"""Works out what a review starts from, given the earlier reviews of the same change."""

import secrets
from collections.abc import Mapping

from dao_core.council.rules.seats import Seat
from dao_core.council.run.review_scope import excluded_from, most_prompt_bytes
from dao_core.council.state.journals import ProposalJournal, open_proposal, unread_journal
from dao_core.council.state.pushes import Pushes, ReviewIndex, cannot_continue, is_among
from dao_core.council.state.review import ReviewScope
from dao_core.council.state.run import Run
from dao_core.model import digest
from dao_core.review.ledger import Ledger
from dao_core.review.terms import ReviewTerms
from dao_core.review.warnings import listed
from dao_core.settings.schema import Config
from dao_core.turns.launch import Launch
from dao_core.workspace import shown


def pushes_before(journal: ProposalJournal) -> tuple[Pushes, list[str]]:
    """The reviews of this proposal's change, and warnings about those that cannot be continued."""
    review = journal.state.proposal.review
    if not (review and review.change):
        return _verified(Pushes([journal])), []
    index = ReviewIndex(journal.workspace)
    carried = [f for f in index.changes.get(review.change, ()) if is_among(f, review.carried)]
    warnings = []
    if carried:
        warnings.append(
            f"The change itself carries the record of proposal {listed(carried)}, so what that "
            "says of earlier pushes is not used."
        )
    if unreadable := index.unreadable():
        warnings.append(
            f"The log of proposal {listed(unreadable)} cannot be read. If it was a review of this "
            "change, its findings are missing here."
        )
    pushes = index.pushes(journal)
    if review.follows:
        pushes.all += Pushes([open_proposal(journal.workspace, review.follows.name)]).all
    return _verified(pushes), warnings


def _verified(pushes: Pushes) -> Pushes:
    for head in pushes.heads:
        require_verified(head.journal)
    return pushes


def require_verified(journal: ProposalJournal) -> None:
    """Nothing is built on a review whose replies do not give what its log says."""
    # This loads both readers of replies, which a first review does without until its seats run.
    from dao_core.council.reports.recompute import discrepancies_in

    if problems := discrepancies_in(unread_journal(journal.workspace, journal.name)):
        file = shown(journal.workspace.root / problems[0].file)
        raise cannot_continue(file, problems[0].message)


def review_terms(
    journal: ProposalJournal,
    pushes: Pushes,
    config: Config,
    council: tuple[Seat, ...],
    launches: Mapping[str, Launch],
    *,
    fresh: bool,
) -> ReviewTerms | None:
    """None where votes decide."""
    change, settings = journal.state.proposal.review, config.review
    if not (change and settings):
        return None
    heads = pushes.heads
    before = heads[0].run.terms.review if heads else None
    salt = before.salt if before else secrets.token_hex(16)
    fail_on = change.fail_on or settings.fail_on
    shared = (fail_on, *change.rules.items())
    terms = ReviewTerms(
        fail_on=fail_on,
        prove=change.prove or settings.prove,
        max_prompt_bytes=most_prompt_bytes(settings, launches.values()),
        excluded=excluded_from(change, settings),
        salt=salt,
        seat_keys={
            # A built-in role that a later release words better is still the same role.
            s.id: digest(
                s.focus or s.role, s.instruction, launches[s.id].fingerprint(salt), *shared
            )[:16]
            for s in council
        },
        change=change.change,
        dismissals=pushes.dismissals,
        checklists=tuple(s.id for s in council if heads and launches[s.id].is_checklist),
        is_fresh=fresh,
        earlier=Ledger(),
    )
    scope = ReviewScope(council, terms, change)
    sources, going_back = heads, pushes.latest_in_form(scope.form)
    if going_back and all(going_back.run is not head.run for head in heads):
        require_verified(going_back.journal)
        sources = [*heads, going_back]
    named = [source.as_continued() for source in sources]
    links = {"continues": named[0], "beside": tuple(named[1:])} if named else {}
    scope.terms = terms.model_copy(update={"form": scope.form, **links})
    return scope.continuing([source.run for source in sources]) if sources else scope.terms


def why_review_anew(run: Run, wanted: ReviewTerms | None, status: str) -> str | None:
    """A new run of a review pays only for what the one before it lacks."""
    asked = {"fail_on", "prove", "max_prompt_bytes", "excluded"}
    then, now = (terms and terms.model_dump(include=asked) for terms in (run.terms.review, wanted))
    if then != now:
        return "the review's settings changed"
    if not (wanted and run.terms.review):
        return None
    if [source.mark for source in wanted.sources] != [run.mark]:
        return "the change was reviewed in another form since"
    known = {(d.id, d.by, d.reason) for d in (*run.terms.review.dismissals, *run.dismissals)}
    if any((d.id, d.by, d.reason) not in known for d in wanted.dismissals):
        return "a finding was dismissed in another review of the change"
    if run.finished and status == "open" and run.has_failed_turn():
        return "some turns had failed"
    return None
