"""What each seat has found and cost, and what the rounds after the first have changed and cost."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from dao_core.council.reports.finding_stats import Fates, SeatKey, fates_by_seat
from dao_core.council.rules.answer import Answer
from dao_core.council.rules.counting import count_round
from dao_core.council.rules.tally import Count
from dao_core.council.state.folders import proposal_folders
from dao_core.council.state.journals import ProposalJournal, unread_journal
from dao_core.council.state.run import Run
from dao_core.council.state.warnings import is_checklist
from dao_core.errors import OnFault, RecordError, raise_fault
from dao_core.model import Model
from dao_core.turns.usage import Usage, total
from dao_core.workspace import StrPath, Workspace


class SeatStats(Model):
    agent_id: str
    checklist: bool
    """A seat's turns as the checklist are counted apart from its others."""
    turns: int
    """Repairs and retries count as turns."""
    failures: int
    failures_by_kind: dict[str, int]
    verdicts: int
    """The seat took a side in this many decided runs."""
    agreed: int
    """In this many of those, its side was the verdict. That does not say who was right."""
    votes_changed: int
    """In this many runs its last vote or ranking was not its blind one."""
    duration_ms: int
    usage: Usage
    findings: Fates = Fates()
    found_alone: Fates = Fates()
    """Those of its findings that no other seat reported, though another read the change."""


class DebateStats(Model):
    runs: int
    """Only runs that ended are counted."""
    checklist_runs: int
    debated: int
    """This many runs had more than one round."""
    changed_verdict: int
    """In this many runs the seats came to another verdict or winner than they did blind."""
    turns: int
    """The turns, the time and the usage cover the rounds after the first, where votes decide."""
    duration_ms: int
    usage: Usage


class Stats(Model):
    seats: tuple[SeatStats, ...]
    debate: DebateStats
    usage: Usage


@dataclass
class _Sums:
    counts: Counter[str] = field(default_factory=Counter)
    failures: Counter[str] = field(default_factory=Counter)
    usages: list[Usage] = field(default_factory=list)


_Seats = dict[SeatKey, _Sums]


def get_stats(*, work_dir: StrPath = ".", on_fault: OnFault = raise_fault) -> Stats:
    """Superseded and interrupted runs count too, since they were paid for."""
    seats: _Seats = defaultdict(_Sums)
    debate = _Sums()
    reviews: list[ProposalJournal] = []
    for journal in _journals(Workspace.find(work_dir), on_fault):
        for run in journal.state.runs.values():
            _add_run(run, seats, debate)
        if journal.state.runs and journal.state.proposal.review:
            reviews.append(journal)
    found, alone = fates_by_seat(reviews)
    return Stats(
        seats=tuple(
            _seat_stats(seat, sums, found.get(seat, Fates()), alone.get(seat, Fates()))
            for seat, sums in seats.items()
        ),
        debate=DebateStats(
            runs=debate.counts["runs"],
            checklist_runs=debate.counts["checklist"],
            debated=debate.counts["debated"],
            changed_verdict=debate.counts["changed"],
            turns=len(debate.usages),
            duration_ms=debate.counts["ms"],
            usage=total(debate.usages),
        ),
        usage=total(usage for sums in seats.values() for usage in sums.usages),
    )


def _journals(workspace: Workspace, on_fault: OnFault) -> Iterator[ProposalJournal]:
    for folder in proposal_folders(workspace):
        journal = unread_journal(workspace, folder)
        try:
            journal.refresh()
        except RecordError as error:
            on_fault(error)
        else:
            yield journal


def _add_run(run: Run, seats: _Seats, debate: _Sums) -> None:
    _add_turns(run, seats, debate)
    if run.finished:
        debate.counts.update(runs=1, checklist=int(run.finished.checklist))
        if not run.terms.review:  # Its votes decide nothing.
            _add_votes(run, seats, debate)


def _add_turns(run: Run, seats: _Seats, debate: _Sums) -> None:
    for attempt in run.attempts():
        if not (end := attempt.end):
            continue
        seat = seats[SeatKey(end.agent_id, is_checklist(attempt))]
        for sums in (seat, debate) if end.round > 1 and not end.stage else (seat,):
            sums.counts["ms"] += end.duration_ms
            sums.usages.append(end.usage)
        if end.error and end.error.kind != "cancelled":  # That was the user's doing.
            seat.failures[end.error.kind] += 1


def _add_votes(run: Run, seats: _Seats, debate: _Sums) -> None:
    first, last = run.rounds[0].answers(), run.rounds[-1].answers()
    final = count_round(run.terms, last, run.people.values())
    if len(run.rounds) > 1:
        # People's votes are left out, since they are no effect of the debate.
        blind, debated = count_round(run.terms, first), count_round(run.terms, last)
        has_changed = (blind.verdict, blind.winner) != (debated.verdict, debated.winner)
        debate.counts.update(debated=1, changed=int(has_changed))
    for seat, answer in last.items():
        counts = seats[SeatKey(seat, is_checklist(run.rounds[-1].attempts[seat][-1]))].counts
        if final.verdict != "undecided" and answer.vote in ("for", "against"):
            counts.update(verdicts=1, agreed=int(_agrees(answer, final)))
        if answer.vote and (before := first[seat]).vote:
            counts["changed"] += (before.vote, before.ranking) != (answer.vote, answer.ranking)


def _agrees(answer: Answer, count: Count) -> bool:
    if count.winner and answer.ranking:
        return answer.ranking[0] == count.winner
    return (answer.vote == "for") == (count.verdict == "approved")


def _seat_stats(seat: SeatKey, sums: _Sums, findings: Fates, found_alone: Fates) -> SeatStats:
    return SeatStats(
        agent_id=seat.agent_id,
        checklist=seat.checklist,
        turns=len(sums.usages),
        failures=sums.failures.total(),
        failures_by_kind=dict(sums.failures),
        verdicts=sums.counts["verdicts"],
        agreed=sums.counts["agreed"],
        votes_changed=sums.counts["changed"],
        duration_ms=sums.counts["ms"],
        usage=total(sums.usages),
        findings=findings,
        found_alone=found_alone,
    )
