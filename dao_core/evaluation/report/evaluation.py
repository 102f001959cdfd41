"""The report of one evaluation, which `--json` prints and every view draws."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import Literal

from dao_core.evaluation.cases import Origin
from dao_core.evaluation.events import SeatTerms
from dao_core.evaluation.report.councils import Councils, councils_of
from dao_core.evaluation.report.figures import (
    Difference,
    Figures,
    Scored,
    Tally,
    added_up,
    both_answered,
    council_figures,
    difference_of,
    figures_of,
    seat_results,
    tally_of,
)
from dao_core.evaluation.scores import CaseScore, Spending, Stage
from dao_core.evaluation.state import EvaluationState
from dao_core.model import Model
from dao_core.turns.usage import Usage

MOST_SEATS_PAIRED = 8

Status = Literal["running", "finished", "stopped", "interrupted"]
Step = Stage | Literal["examined"]
_STEPS: tuple[Step, ...] = ("reported", "agreed", "proved", "examined")


class SeatFigures(Figures, SeatTerms):
    """What it reported in the blind round, and what all its turns cost."""

    blind: Spending
    alone: int
    """The defects that no other seat reported, in the cases where another answered."""


class Change(Model):
    """What a step did to the result of the one before, on the cases that both answered."""

    catches_gained: int
    catches_lost: int
    false_alarms_gained: int
    false_alarms_lost: int
    difference: Difference


class StepFigures(Tally):
    step: Step
    change: Change | None


class OriginFigures(Tally):
    """The council's, on the cases of one origin. Cases that people wrote may have none."""

    origin: Origin | None
    cases: int


class SeatPair(Model):
    """The defects that two seats reported, in the cases that both answered."""

    first: str
    second: str
    both: int
    only_first: int
    only_second: int
    difference: Difference


class Evaluation(Model):
    id: str
    status: Status
    stopped: str | None
    """The reason."""
    started_at: str
    source: str
    planned_cases: int
    defects: int
    """This and all that follows is of the cases that are scored."""
    clean_cases: int
    paid: Usage
    """It leaves out the turns that were taken over from other evaluations. `usage` has them."""
    seats: tuple[SeatFigures, ...]
    council: Figures
    steps: tuple[StepFigures, ...]
    proofs: int
    later_rounds: Spending
    origins: tuple[OriginFigures, ...]
    pairs: tuple[SeatPair, ...]
    """Every two of the 8 seats that caught most."""
    councils: Councils
    cases: tuple[CaseScore, ...]


def evaluation_of(state: EvaluationState, *, running: bool) -> Evaluation:
    cases, terms = state.scores, state.terms
    alone = _found_alone(cases)
    seats = [_seat_figures(seat, cases, alone[seat.agent_id]) for seat in terms.seats]
    leading = sorted(seats, key=lambda seat: -seat.caught)[:MOST_SEATS_PAIRED]
    return Evaluation(
        id=state.id,
        status=status_of(state, running=running),
        stopped=state.stopped,
        started_at=state.started_at,
        source=terms.source,
        planned_cases=terms.cases,
        defects=sum(case.defects for case in cases),
        clean_cases=sum(not case.defects for case in cases),
        paid=state.paid,
        seats=tuple(seats),
        council=council_figures(cases),
        steps=_steps(cases),
        proofs=sum(case.proofs for case in cases),
        later_rounds=added_up(seat.later for case in cases for seat in case.seats.values()),
        origins=_origins(cases),
        pairs=tuple(_pair(a.agent_id, b.agent_id, cases) for a, b in combinations(leading, 2)),
        councils=councils_of(terms.seats, cases),
        cases=tuple(cases),
    )


def status_of(state: EvaluationState, *, running: bool) -> Status:
    if state.finished:
        return "finished"
    if state.stopped is not None:
        return "stopped"
    return "running" if running else "interrupted"


def _seat_figures(seat: SeatTerms, cases: Sequence[CaseScore], alone: int) -> SeatFigures:
    own = [case.seats[seat.agent_id] for case in cases]
    spent = [added_up([score.blind, score.later]) for score in own]
    return SeatFigures(
        **dict(seat),
        **dict(figures_of(seat_results(seat.agent_id, cases), spent)),
        blind=added_up(score.blind for score in own),
        alone=alone,
    )


def _found_alone(cases: Sequence[CaseScore]) -> Counter[str]:
    alone: Counter[str] = Counter()
    for case in cases:
        finders = Counter(defect for score in case.seats.values() for defect in score.caught)
        answers = sum(score.answered for score in case.seats.values())
        for name, score in case.seats.items():
            if answers > score.answered:
                alone[name] += sum(finders[defect] == 1 for defect in score.caught)
    return alone


def _steps(cases: Sequence[CaseScore]) -> tuple[StepFigures, ...]:
    steps: list[StepFigures] = []
    before: list[Scored] = []
    for step in _STEPS:
        after = [
            Scored(case.defects, case.council if step == "examined" else case.stages[step])
            for case in cases
        ]
        change = _change(before, after) if steps else None
        steps.append(StepFigures(**dict(tally_of(after)), step=step, change=change))
        before = after
    return tuple(steps)


def _change(before: Sequence[Scored], after: Sequence[Scored]) -> Change:
    pairs = [(old, new) for _, old, new in both_answered(before, after)]
    return Change(
        catches_gained=sum(len({*new.caught} - {*old.caught}) for old, new in pairs),
        catches_lost=sum(len({*old.caught} - {*new.caught}) for old, new in pairs),
        false_alarms_gained=sum(new.false_alarm > old.false_alarm for old, new in pairs),
        false_alarms_lost=sum(new.false_alarm < old.false_alarm for old, new in pairs),
        difference=difference_of(after, before),
    )


def _origins(cases: Sequence[CaseScore]) -> tuple[OriginFigures, ...]:
    groups: dict[Origin | None, list[Scored]] = {"reverted": [], "blamed": [], "clean": []}
    for case in cases:
        groups.setdefault(case.origin, []).append(Scored(case.defects, case.council))
    return tuple(
        OriginFigures(**dict(tally_of(results)), origin=origin, cases=len(results))
        for origin, results in groups.items()
        if results
    )


def _pair(first: str, second: str, cases: Sequence[CaseScore]) -> SeatPair:
    results = seat_results(first, cases), seat_results(second, cases)
    caught = [({*a.caught}, {*b.caught}) for _, a, b in both_answered(*results)]
    return SeatPair(
        first=first,
        second=second,
        both=sum(len(a & b) for a, b in caught),
        only_first=sum(len(a - b) for a, b in caught),
        only_second=sum(len(b - a) for a, b in caught),
        difference=difference_of(*results),
    )
