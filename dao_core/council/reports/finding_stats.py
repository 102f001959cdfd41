"""What became of the findings of each seat. A finding counts once for its change."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from dao_core.council.state.findings import findings_of
from dao_core.council.state.journals import ProposalJournal
from dao_core.council.state.pushes import Pushes, chain_order
from dao_core.council.state.review import ReviewState
from dao_core.council.state.run import Run
from dao_core.council.state.warnings import is_checklist
from dao_core.model import Model
from dao_core.review.findings import Finding, Status
from dao_core.review.ledger import with_dismissals

_HELD_UP: tuple[Status, ...] = ("confirmed", "fixed")


class Fates(Model):
    """Findings, by the latest status of each."""

    total: int = 0
    held_up: int = 0
    """Those that are confirmed and those that are fixed."""
    confirmed: int = 0
    fixed: int = 0
    refuted: int = 0
    dismissed: int = 0
    unsettled: int = 0
    unjudged: int = 0
    """Where votes decide a review, its findings have no status."""


class SeatKey(NamedTuple):
    agent_id: str
    checklist: bool


@dataclass
class Followed:
    """One finding, through all the reviews of its change."""

    status: Status | None = None
    authors: dict[str, SeatKey] = field(default_factory=dict)
    """Whoever has ever reported it, as the seat that they were then."""
    was_missed: bool = False
    """Another seat read the change without reporting it."""


def fates_by_seat(
    reviews: Iterable[ProposalJournal],
) -> tuple[dict[SeatKey, Fates], dict[SeatKey, Fates]]:
    """Of all that each seat found, and of what it alone found."""
    changes: defaultdict[tuple[str, str], list[ProposalJournal]] = defaultdict(list)
    for journal in reviews:
        name = (review := journal.state.proposal.review) and review.change
        changes[("change", name) if name else ("folder", journal.name)].append(journal)
    found: defaultdict[SeatKey, Counter[Status | None]] = defaultdict(Counter)
    alone: defaultdict[SeatKey, Counter[Status | None]] = defaultdict(Counter)
    for finding in (each for journals in changes.values() for each in _followed(journals)):
        for seat in finding.authors.values():
            found[seat][finding.status] += 1
            if finding.was_missed and len(finding.authors) == 1:
                alone[seat][finding.status] += 1
    return _as_fates(found), _as_fates(alone)


def _followed(journals: Sequence[ProposalJournal]) -> Iterable[Followed]:
    """Every run is read, since a finding that ends and is reported again forgets its authors."""
    followed: defaultdict[object, Followed] = defaultdict(Followed)
    for run, findings in _readings(journals):
        seats, readers = _seat_keys(run), _readers(run)
        for finding in findings:
            known = followed[finding.id or (finding.file, finding.text)]
            known.status = _fate(finding, known.status)
            if not known.authors:
                known.was_missed = bool(readers.difference(finding.agents))
            for author in finding.agents:
                known.authors.setdefault(author, seats.get(author, SeatKey(author, False)))
    return followed.values()


def _readings(journals: Sequence[ProposalJournal]) -> Iterator[tuple[Run, Sequence[Finding]]]:
    """Each run of one change with its findings. The one whose word holds comes last."""
    for journal in journals:
        runs = journal.state.runs.values()
        yield from ((run, findings_of(run)) for run in runs if not run.terms.review)
    pushes = Pushes(journals)
    dismissals = pushes.dismissals
    for push in sorted(pushes.all, key=chain_order):
        review = ReviewState(push.run)
        yield push.run, review.findings(with_dismissals(review.ledger(), dismissals))


def _fate(finding: Finding, before: Status | None) -> Status | None:
    """Doubt about whether a push fixed a finding is no doubt that it was right."""
    is_refuted_by_any = any(opinion.stance == "refuted" for opinion in finding.opinions)
    if finding.status == "unsettled" and before in _HELD_UP and not is_refuted_by_any:
        return before
    return finding.status


def _seat_keys(run: Run) -> dict[str, SeatKey]:
    return {
        seat: SeatKey(seat, is_checklist(attempts[-1]))
        for seat, attempts in run.rounds[0].attempts.items()
    }


def _readers(run: Run) -> set[str]:
    """A turn that failed has missed nothing, and a check looks for no findings."""
    answers = run.rounds[0].answers().items()
    return {seat for seat, end in answers if end.vote and not run.terms.seats[seat].check}


def _as_fates(counts: dict[SeatKey, Counter[Status | None]]) -> dict[SeatKey, Fates]:
    return {
        seat: Fates(
            total=own.total(),
            held_up=sum(own[status] for status in _HELD_UP),
            **{status or "unjudged": count for status, count in own.items()},
        )
        for seat, own in counts.items()
    }
