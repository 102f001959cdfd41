"""How the review of one case did, against what is known to be wrong with it."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal

from dao_core.council.state.review import FIND, ReviewState
from dao_core.council.state.run import Attempt, Run
from dao_core.evaluation.cases import Case, Origin
from dao_core.model import Model
from dao_core.review.findings import Finding, ReportedFinding, is_at_least
from dao_core.review.gate import has_quorum
from dao_core.review.ledger import Ledger
from dao_core.turns.usage import Usage, total

Stage = Literal["reported", "agreed", "proved"]
"""The steps to the council's word: what any seat reported, what the blind round alone confirmed,
and that with the proofs. Examining comes last, and gives the council's own score."""


class Score(Model):
    answered: bool
    """Without an answer, a defect that was not caught is no miss, and silence is no all-clear."""
    caught: tuple[int, ...]
    """The positions in the case's `defects`."""
    false_alarm: bool


class Spending(Model):
    turns: int
    usage: Usage
    duration_ms: int
    """The sum over the turns, whether or not they ran side by side."""


class SeatScore(Score):
    """What it reported before it had heard from any other seat."""

    blind: Spending
    later: Spending
    """For examining, and for answering a refutation."""


class CaseScore(Model):
    case: str
    key: str
    """The same wherever the same change is scored against the same defects, under any id."""
    origin: Origin | None
    defects: int
    seats: dict[str, SeatScore]
    stages: dict[Stage, Score]
    council: Score
    proofs: int
    """How many runs of proofs there were."""
    duration_ms: int
    """How long it takes with a slot for every seat: the slowest of each round, and the proofs."""


def score_case(case: Case, key: str, run: Run) -> CaseScore:
    review = ReviewState(run)
    ledger, fail_on = review.ledger(), review.terms.fail_on

    def score(findings: Iterable[Finding | ReportedFinding], *, answered: bool) -> Score:
        found = list(findings)
        caught = (
            number
            for number, defect in enumerate(case.defects)
            if any(defect.is_caught_at(each.file, each.line) for each in found)
        )
        alarms = not case.defects and any(is_at_least(each.severity, fail_on) for each in found)
        return Score(answered=answered, caught=tuple(caught), false_alarm=alarms)

    quorum = run.terms.rules.quorum_percent
    was_read = all(has_quorum(ledger, piece, review.panel, quorum) for piece in review.pieces)
    reports = [report for finding in ledger.findings for report in finding.reports]
    reports = [report for report in reports if report.agent_id]

    def confirmed(ledger: Ledger) -> Score:
        findings = review.findings(ledger)
        return score((f for f in findings if f.status == "confirmed"), answered=was_read)

    attempts_of: dict[str, list[Attempt]] = defaultdict(list)
    for attempt in run.attempts():
        attempts_of[attempt.start.agent_id].append(attempt)
    seats = {}
    for seat in run.terms.seats:
        has_read = all(seat in ledger.readers_of(piece) for piece in review.pieces)
        own = attempts_of[seat]
        seats[seat] = SeatScore(
            **dict(score((r for r in reports if r.agent_id == seat), answered=has_read)),
            blind=spending(attempt for attempt in own if attempt.start.round == FIND),
            later=spending(attempt for attempt in own if attempt.start.round > FIND),
        )
    proved = review.ledger(FIND)
    agreed = proved.changed(f.model_copy(update={"proof": None}) for f in proved.findings)
    slowest = (
        max((spending(attempts).duration_ms for attempts in round.attempts.values()), default=0)
        for round in run.rounds
    )
    return CaseScore(
        case=case.id,
        key=key,
        origin=case.origin,
        defects=len(case.defects),
        seats=seats,
        stages={
            "reported": score(reports, answered=was_read),
            "agreed": confirmed(agreed),
            "proved": confirmed(proved),
        },
        council=confirmed(ledger),
        proofs=len(run.proofs),
        duration_ms=sum(slowest) + sum(proof.duration_ms for proof in run.proofs.values()),
    )


def spending(attempts: Iterable[Attempt]) -> Spending:
    """A turn that the user cut short says nothing of what the seat costs."""
    ends = [attempt.end for attempt in attempts if attempt.end]
    ends = [end for end in ends if not (end.error and end.error.kind == "cancelled")]
    return Spending(
        turns=len(ends),
        usage=total(end.usage for end in ends),
        duration_ms=sum(end.duration_ms for end in ends),
    )
