"""The best council at each price, from what the seats reported in the blind rounds."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from statistics import fmean
from typing import Literal, NamedTuple

from dao_core.evaluation.events import SeatTerms
from dao_core.evaluation.report.figures import Scored, Tally, tally_of, tokens_of
from dao_core.evaluation.report.statistics import Paired, paired
from dao_core.evaluation.scores import CaseScore, Score
from dao_core.model import Model

MOST_SEATS_TRIED_IN_FULL = 14
MOST_COUNCILS_TRIED = 100_000

PriceUnit = Literal["usd", "tokens", "seats"]


class Council(Tally):
    """What its seats reported between them, before any examining."""

    seats: tuple[str, ...]
    price: float
    """Of its blind turns, for one case."""
    net: int
    """Defects caught, less false alarms."""
    against_best: Paired


class Councils(Model):
    price_unit: PriceUnit
    cases: int
    """Those that every seat in the search answered. All councils are judged on these."""
    left_out: tuple[str, ...]
    """The seats that answered too few cases to be in the search."""
    tried: int
    exhaustive: bool
    singles: tuple[Council, ...]
    """Each seat on its own."""
    best: tuple[Council, ...]
    """From the cheapest up. Each has a higher `net` than anything cheaper."""
    suggested: Council | None
    """The cheapest of `best` that the cases cannot tell from the last, with a `net` over 0."""


class _Candidate(NamedTuple):
    """A bit of `caught` stands for a defect, and a bit of `alarms` for a case."""

    seats: frozenset[int]
    price: float
    caught: int
    alarms: int

    @property
    def net(self) -> int:
        return self.caught.bit_count() - self.alarms.bit_count()


def councils_of(seats: Sequence[SeatTerms], scores: Sequence[CaseScore]) -> Councils:
    searched, cases = _common_ground(seats, scores)
    unit, prices = _prices(searched, cases)
    names = [seat.agent_id for seat in searched]
    singles = [_single(n, name, prices[name], cases) for n, name in enumerate(names)]
    exhaustive = len(singles) <= MOST_SEATS_TRIED_IN_FULL
    frontier, tried = _try_all(singles) if exhaustive else _grow(singles)

    def results_of(candidate: _Candidate) -> list[Scored]:
        members = [names[number] for number in candidate.seats]
        return [Scored(case.defects, _between(case.seats[m] for m in members)) for case in cases]

    top = results_of(frontier[-1]) if frontier else []

    def council(candidate: _Candidate) -> Council:
        results = results_of(candidate)
        return Council(
            **dict(tally_of(results)),
            seats=tuple(names[number] for number in sorted(candidate.seats)),
            price=candidate.price,
            net=candidate.net,
            against_best=paired(_net(a) - _net(b) for a, b in zip(results, top, strict=True)),
        )

    best = tuple(map(council, frontier))
    return Councils(
        price_unit=unit,
        cases=len(cases),
        left_out=tuple(seat.agent_id for seat in seats if scores and seat.agent_id not in prices),
        tried=tried,
        exhaustive=exhaustive,
        singles=tuple(map(council, singles)),
        best=best,
        suggested=next((c for c in best if c.net > 0 and not c.against_best.told_apart), None),
    )


def _common_ground(
    seats: Sequence[SeatTerms], scores: Sequence[CaseScore]
) -> tuple[list[SeatTerms], list[CaseScore]]:
    """Takes in seats, the most reliable first, while they share half of the first one's cases."""
    answered = {
        seat.agent_id: {n for n, case in enumerate(scores) if case.seats[seat.agent_id].answered}
        for seat in seats
    }
    most = max(map(len, answered.values()), default=0)
    common, taken = set(range(len(scores))), set()
    for name in sorted(answered, key=lambda name: -len(answered[name])):
        if 2 * len(shared := common & answered[name]) >= most > 0:
            common = shared
            taken.add(name)
    return [s for s in seats if s.agent_id in taken], [scores[n] for n in sorted(common) if taken]


def _prices(
    seats: Sequence[SeatTerms], cases: Sequence[CaseScore]
) -> tuple[PriceUnit, Mapping[str, float]]:
    """The checklist asks no model, so it is free, and has no say in the unit."""
    free = {seat.agent_id: 0.0 for seat in seats if seat.checklist}
    paid = {
        seat.agent_id: [case.seats[seat.agent_id].blind.usage for case in cases]
        for seat in seats
        if not seat.checklist
    }
    unit: PriceUnit
    for unit in ("usd", "tokens"):
        read = tokens_of if unit == "tokens" else lambda usage: usage.spent_usd
        known = {name: [a for a in map(read, used) if a is not None] for name, used in paid.items()}
        if known and all(known.values()):
            return unit, free | {name: fmean(amounts) for name, amounts in known.items()}
    return "seats", {seat.agent_id: 1 for seat in seats}


def _single(number: int, name: str, price: float, cases: Sequence[CaseScore]) -> _Candidate:
    caught = alarms = 0
    for case in cases:
        score = case.seats[name]
        caught = caught << case.defects | sum(1 << defect for defect in score.caught)
        alarms = alarms << 1 | score.false_alarm
    return _joined([_Candidate(frozenset([number]), price, caught, alarms)])


def _joined(parts: Iterable[_Candidate]) -> _Candidate:
    seats: frozenset[int] = frozenset()
    price, caught, alarms = 0.0, 0, 0
    for part in parts:
        seats |= part.seats
        price += part.price
        caught |= part.caught
        alarms |= part.alarms
    return _Candidate(seats, round(price, 9), caught, alarms)  # Equal prices must compare equal.


def _frontier(candidates: Iterable[_Candidate]) -> list[_Candidate]:
    kept: list[_Candidate] = []
    for each in sorted(candidates, key=lambda c: (c.price, -c.net, len(c.seats))):
        if not kept or each.net > kept[-1].net:
            kept.append(each)
    return kept


def _try_all(singles: Sequence[_Candidate]) -> tuple[list[_Candidate], int]:
    sizes = range(1, len(singles) + 1)
    councils = [_joined(seats) for size in sizes for seats in combinations(singles, size)]
    return _frontier(councils), len(councils)


def _grow(singles: Sequence[_Candidate]) -> tuple[list[_Candidate], int]:
    """Adds or drops one seat of a council on the frontier, the best first, until none is new."""
    frontier, tried = _frontier(singles), len(singles)
    varied: set[frozenset[int]] = set()
    while tried + len(singles) <= MOST_COUNCILS_TRIED:
        council = next((c for c in reversed(frontier) if c.seats not in varied), None)
        if council is None:
            break
        varied.add(council.seats)
        members = sorted(council.seats)
        larger = [_joined([council, one]) for one in singles if not one.seats <= council.seats]
        fewer = combinations(members, len(members) - 1)
        smaller = [_joined(singles[number] for number in rest) for rest in fewer if rest]
        frontier = _frontier([*frontier, *larger, *smaller])
        tried += len(larger) + len(smaller)
    return frontier, tried


def _between(scores: Iterable[Score]) -> Score:
    each = list(scores)
    caught = tuple(sorted({defect for score in each for defect in score.caught}))
    return Score(answered=True, caught=caught, false_alarm=any(s.false_alarm for s in each))


def _net(result: Scored) -> int:
    return len(result.score.caught) - result.score.false_alarm
