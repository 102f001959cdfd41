"""Evaluations made up from scores, with seats whose skill is known."""

import random

from dao_core.evaluation.events import CaseBegun, CaseScored, EvaluationStarted, SeatTerms
from dao_core.evaluation.report.evaluation import evaluation_of
from dao_core.evaluation.scores import CaseScore, Score, SeatScore, Spending
from dao_core.evaluation.state import EvaluationState
from dao_core.turns.usage import Usage, total

NO_TURN = Spending(turns=0, usage=Usage(), duration_ms=0)


def score(*caught, alarm=False, answered=True):
    return Score(answered=answered, caught=caught, false_alarm=alarm)


def seat(*caught, usd=None, tokens=None, ms=1000, later=NO_TURN, **outcome):
    blind = Spending(turns=1, usage=Usage(cost_usd=usd, input_tokens=tokens), duration_ms=ms)
    return SeatScore(**dict(score(*caught, **outcome)), blind=blind, later=later)


def case(name, defects, seats, *, council=None, stages=None, origin=None, proofs=0):
    """By default the council confirms all that any seat reported."""
    reported = score(
        *sorted({defect for each in seats.values() for defect in each.caught}),
        alarm=any(each.false_alarm for each in seats.values()),
        answered=any(each.answered for each in seats.values()),
    )
    return CaseScore(
        case=str(name),
        key=f"key-{name}",
        origin=origin,
        defects=defects,
        seats=seats,
        stages=dict.fromkeys(("reported", "agreed", "proved"), reported) | (stages or {}),
        council=council or reported,
        proofs=proofs,
        duration_ms=max(each.blind.duration_ms for each in seats.values()),
    )


def payloads_of(cases, *, names=None, planned=None):
    """A seat called "checklist" is one."""
    seats = [
        SeatTerms(agent_id=name, agent=None, model=None, votes=True, checklist=name == "checklist")
        for name in names or cases[0].seats
    ]
    yield EvaluationStarted(
        source=".dao/eval/cases.jsonl",
        cases=planned or len(cases),
        seats=seats,
        fail_on="major",
        prove=False,
        rounds=2,
        salt="",
        council_key="",
        cases_key="",
        version="0",
        files={},
    )
    for each in cases:
        paid = total(p.usage for s in each.seats.values() for p in (s.blind, s.later))
        yield CaseBegun(case=each.case, review=each.case, change_key=each.key)
        yield CaseScored(score=each, head="", has_failed_turn=False, paid=paid)


def state_of(cases, *, id="eval-1-abcd", **terms):
    started, *rest = payloads_of(cases, **terms)
    return EvaluationState(
        id,
        started,
        begun={each.case: each for each in rest[::2]},
        scored={each.score.case: each for each in rest[1::2]},
        finished=len(cases) == started.cases,
    )


def evaluated(cases, **terms):
    return evaluation_of(state_of(cases, **terms), running=False)


def simulated(skills, count, *, seed=0):
    """`skills` has each seat's catch rate, false alarm rate and mean price. Half are clean."""
    chance = random.Random(seed)

    def turn(defects, catches, alarms, usd):
        size = chance.lognormvariate(-0.125, 0.5)
        return seat(
            *(defect for defect in range(defects) if chance.random() < catches),
            alarm=not defects and chance.random() < alarms,
            usd=round(usd * size, 6),
            ms=round(20_000 * size),
        )

    cases = []
    for number in range(count):
        defects = 0 if number % 2 else chance.choice((1, 1, 1, 2, 3))
        seats = {name: turn(defects, *skill) for name, skill in skills.items()}
        origin = chance.choice(("reverted", "blamed")) if defects else "clean"
        cases.append(case(number, defects, seats, origin=origin))
    return cases
