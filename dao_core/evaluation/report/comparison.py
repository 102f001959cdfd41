"""Two evaluations side by side, on the cases that they share."""

from collections.abc import Iterator, Sequence

from dao_core.evaluation.report.figures import (
    Difference,
    Figures,
    council_figures,
    council_results,
    difference_of,
    seat_results,
)
from dao_core.evaluation.scores import CaseScore, Score
from dao_core.evaluation.state import EvaluationState
from dao_core.model import Model


class Side(Model):
    id: str
    council: Figures
    """On the shared cases that both councils answered."""
    unanswered_cases: int
    """Among the shared cases."""
    only_cases: tuple[str, ...]
    """The cases that the other has not scored, or has with another change or other defects."""
    only_seats: tuple[str, ...]


class SeatDifference(Difference):
    agent_id: str


class CasePair(Model):
    key: str
    case_a: str
    case_b: str
    defects: int
    a: Score
    b: Score


class Comparison(Model):
    a: Side
    b: Side
    shared_cases: int
    council: Difference
    """Here and in `seats`, "better" is said of `a`."""
    seats: tuple[SeatDifference, ...]
    """Those whose id is in both."""
    differing: tuple[CasePair, ...]
    """The shared cases on which the two councils differ, if only in that one did not answer."""


def comparison_of(a: EvaluationState, b: EvaluationState) -> Comparison:
    pairs = list(_shared(a.scores, b.scores))
    in_a, in_b = [first for first, _ in pairs], [second for _, second in pairs]
    answered = [pair for pair in pairs if all(case.council.answered for case in pair)]
    both = [seat for seat in _seats(a) if seat in _seats(b)]

    def side(state: EvaluationState, place: int) -> Side:
        shared = {pair[place].case for pair in pairs}
        return Side(
            id=state.id,
            council=council_figures([pair[place] for pair in answered]),
            unanswered_cases=sum(not pair[place].council.answered for pair in pairs),
            only_cases=tuple(case.case for case in state.scores if case.case not in shared),
            only_seats=tuple(seat for seat in _seats(state) if seat not in both),
        )

    return Comparison(
        a=side(a, 0),
        b=side(b, 1),
        shared_cases=len(pairs),
        council=difference_of(council_results(in_a), council_results(in_b)),
        seats=tuple(
            SeatDifference(
                **dict(difference_of(seat_results(seat, in_a), seat_results(seat, in_b))),
                agent_id=seat,
            )
            for seat in both
        ),
        differing=tuple(
            CasePair(
                key=first.key,
                case_a=first.case,
                case_b=second.case,
                defects=first.defects,
                a=first.council,
                b=second.council,
            )
            for first, second in pairs
            if first.council != second.council
        ),
    )


def _shared(
    a: Sequence[CaseScore], b: Sequence[CaseScore]
) -> Iterator[tuple[CaseScore, CaseScore]]:
    """A file may hold one case twice. Each is then paired once, in order."""
    waiting: dict[str, list[CaseScore]] = {}
    for case in b:
        waiting.setdefault(case.key, []).append(case)
    return ((case, waiting[case.key].pop(0)) for case in a if waiting.get(case.key))


def _seats(state: EvaluationState) -> list[str]:
    return [seat.agent_id for seat in state.terms.seats]
