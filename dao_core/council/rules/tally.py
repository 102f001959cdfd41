"""Counts weighted votes, exactly. A failure is never a vote, and never decides."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from math import floor

from dao_core.council.rules.schulze import Election
from dao_core.council.rules.seats import Rules, Seat
from dao_core.model import Model, Number, Verdict, Vote, as_number, exact


class Tally(Model):
    """Percentages are rounded to be shown. The verdict came from the exact weights."""

    quorum_met: bool
    quorum_percent: int
    approval_score: int
    weighted_for: Number
    weighted_against: Number
    weighted_abstain: Number
    weighted_absent: Number
    quorum_required: Number
    approval_required: Number


class PersonVote(Model):
    """It counts toward approval, and not toward quorum."""

    by: str
    position: Vote
    reasoning: str
    weight: Number


@dataclass(frozen=True)
class Count:
    tally: Tally
    verdict: Verdict
    reason: str
    warnings: tuple[str, ...]
    election: Election | None = None

    @property
    def winner(self) -> str | None:
        """An option that leads has not won while the verdict is anything but approved."""
        return self.election.leader if self.election and self.verdict == "approved" else None


@dataclass(frozen=True)
class _Weights:
    in_favour: Fraction
    against: Fraction
    abstaining: Fraction
    absent: Fraction
    total: Fraction
    """Of the seats alone."""

    @property
    def turnout(self) -> Fraction:
        return 100 * (self.total - self.absent) / self.total

    @property
    def approval(self) -> Fraction:
        sides = self.in_favour + self.against
        return 100 * self.in_favour / sides if sides else Fraction(0)


def count_votes(
    seats: Sequence[Seat],
    votes: Mapping[str, Vote | None],
    rules: Rules,
    people: Iterable[PersonVote] = (),
    election: Election | None = None,
) -> Count:
    """With an `election`, it decides in place of the approval threshold."""
    cast = [(votes.get(seat.id), exact(seat.weight)) for seat in seats]
    total = sum((weight for _, weight in cast), Fraction(0))
    cast += [(person.position, exact(person.weight)) for person in people]

    def weight_of(side: Vote | None) -> Fraction:
        return sum((weight for vote, weight in cast if vote == side), Fraction(0))

    weights = _Weights(
        weight_of("for"), weight_of("against"), weight_of("abstain"), weight_of(None), total
    )
    tally = Tally(
        quorum_met=weights.turnout >= exact(rules.quorum_percent),
        quorum_percent=_half_up(weights.turnout),
        approval_score=_half_up(weights.approval),
        weighted_for=as_number(weights.in_favour),
        weighted_against=as_number(weights.against),
        weighted_abstain=as_number(weights.abstaining),
        weighted_absent=as_number(weights.absent),
        quorum_required=rules.quorum_percent,
        approval_required=rules.approval_threshold,
    )
    warnings = []
    if weights.abstaining * 2 > sum(weight for _, weight in cast):
        warnings.append("Most of the weight abstained.")
    verdict, reason = _decide(weights, tally, rules, election)
    vetoes = {seat.id: votes.get(seat.id) for seat in seats if seat.veto}
    if vetoing := [seat for seat, vote in vetoes.items() if vote == "against"]:
        verdict, reason = "rejected", f"a veto was cast by {', '.join(vetoing)}"
    elif missing := [seat for seat, vote in vetoes.items() if vote is None]:
        verdict, reason = "undecided", f"a seat with a veto is absent: {', '.join(missing)}"
    elif verdict != "undecided" and _absent_weight_matters(weights, rules, election):
        if rules.absent_seats == "block":
            verdict, reason = "undecided", "the absent seats could have changed the verdict"
        else:
            warnings.append(
                'The absent seats could have changed the verdict, but absentSeats is "ignore".'
            )
    return Count(tally, verdict, reason, tuple(warnings))


def _decide(
    weights: _Weights, tally: Tally, rules: Rules, election: Election | None
) -> tuple[Verdict, str]:
    if not tally.quorum_met:
        return "undecided", "too little of the weight cast a ballot for a quorum"
    if election:
        if election.leader is None:
            return "undecided", "no option beat all the others"
        return "approved", "one option beat all the others"
    if not weights.in_favour + weights.against:
        return "undecided", "nobody voted for or against"
    if _approves(weights, rules):
        return "approved", "approval reached the threshold"
    return "rejected", "approval fell short of the threshold"


def _approves(weights: _Weights, rules: Rules) -> bool:
    return weights.approval >= exact(rules.approval_threshold)


def _absent_weight_matters(weights: _Weights, rules: Rules, election: Election | None) -> bool:
    if election:
        return election.lead <= weights.absent
    all_for = replace(weights, in_favour=weights.in_favour + weights.absent)
    all_against = replace(weights, against=weights.against + weights.absent)
    return _approves(all_for, rules) != _approves(all_against, rules)


def _half_up(percent: Fraction) -> int:
    return floor(percent + Fraction(1, 2))
