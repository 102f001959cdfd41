import random
from dataclasses import replace
from itertools import combinations

import pytest

from dao_core.evaluation.report import councils
from dao_core.evaluation.report.comparison import comparison_of
from dao_core.evaluation.report.evaluation import evaluation_of
from dao_core.evaluation.report.sections import caveats_of, summary_of
from dao_core.evaluation.scores import Spending
from dao_core.turns.usage import Usage
from tests.support.scores import case, evaluated, score, seat, simulated, state_of

SKILLS = {
    "sharp": (0.8, 0.03, 0.30),
    "fair": (0.6, 0.03, 0.05),
    "noisy": (0.5, 0.70, 0.02),
    "blind": (0.0, 0.00, 0.01),
}


def counts(tally):
    return tally.caught, tally.missed, tally.false_alarms, tally.all_clears, tally.unanswered


def test_seats_of_known_skill_get_their_figures_and_the_right_council():
    evaluation = evaluated(simulated(SKILLS, 400))
    for figures in evaluation.seats:
        found = figures.catch_rate, figures.false_alarm_rate, figures.usd_per_case
        for interval, truth in zip(found, SKILLS[figures.agent_id], strict=True):
            assert interval.low <= truth <= interval.high
        assert figures.ms_per_case.low <= 20_000 <= figures.ms_per_case.high
        assert sum(counts(figures)) == evaluation.defects + evaluation.clean_cases
    assert evaluation.councils.suggested.seats == ("sharp", "fair")
    first = evaluation.pairs[0]
    assert (first.first, first.second) == ("sharp", "fair") and first.difference.catches.told_apart


def test_a_failure_is_neither_a_miss_nor_an_all_clear():
    evaluation = evaluated(
        [
            case(1, 2, {"a": seat(0, usd=1)}),
            case(2, 3, {"a": seat(1, answered=False, usd=0.25)}),
            case(3, 0, {"a": seat(answered=False)}),
            case(4, 0, {"a": seat(alarm=True, usd=1)}),
        ]
    )
    for figures in (evaluation.council, *evaluation.seats):
        assert counts(figures) == (2, 1, 1, 0, 3) and figures.unanswered_cases == 2
        assert (figures.catch_rate.count, figures.catch_rate.of) == (1, 2)
        assert (figures.false_alarm_rate.count, figures.false_alarm_rate.of) == (1, 1)
        assert (figures.usage.cost_usd, figures.usd_per_case.value) == (2.25, 1)
    assert "In 2 of 4 cases too few seats answered" in " ".join(summary_of(evaluation))


def test_the_steps_show_what_each_gained_and_lost_and_the_seats_add_up():
    later = Spending(turns=1, usage=Usage(cost_usd=0.5), duration_ms=7)
    finders = {"a": seat(0, usd=1, later=later), "b": seat(0, 1, 2, usd=2)}
    quiet = {"a": seat(alarm=True, usd=1), "b": seat(usd=2, later=later)}
    stages = {"agreed": score(0), "proved": score(0, 1)}
    evaluation = evaluated(
        [
            case(1, 3, finders, stages=stages, council=score(1, 2), proofs=2),
            case(2, 0, quiet, council=score()),
        ]
    )
    changes = [tuple(dict(step.change).values())[:4] for step in evaluation.steps[1:]]
    assert changes == [(0, 2, 0, 0), (1, 0, 0, 0), (1, 1, 0, 1)]
    assert (evaluation.later_rounds.usage.cost_usd, evaluation.proofs) == (1, 2)
    spent = [(s.usage.cost_usd, s.blind.usage.cost_usd, s.alone) for s in evaluation.seats]
    assert spent == [(2.5, 2, 0), (4.5, 4, 2)] and evaluation.council.usage.cost_usd == 7
    (pair,) = evaluation.pairs
    assert (pair.first, pair.only_first, pair.both, pair.only_second) == ("b", 2, 1, 0)


def test_a_seat_is_not_alone_where_no_other_answered():
    evaluation = evaluated([case(1, 1, {"a": seat(0), "b": seat(answered=False)})])
    assert [each.alone for each in evaluation.seats] == [0, 0]


def test_the_status_of_an_evaluation_with_no_score():
    state = state_of([], names=["a", "b"], planned=3)
    assert evaluation_of(state, running=True).status == "running"
    assert evaluation_of(state, running=False).status == "interrupted"
    stopped = evaluation_of(replace(state, stopped="over budget"), running=False)
    assert (stopped.status, stopped.stopped) == ("stopped", "over budget")
    assert counts(stopped.council) == (0,) * 5 and stopped.councils.suggested is None


@pytest.mark.parametrize(("count", "suggested"), [(20, ("cheap",)), (60, ("dear",))])
def test_the_cheaper_council_is_suggested_until_the_cases_tell_it_from_the_best(count, suggested):
    cases = [
        case(n, 1, {"dear": seat(0, usd=1), "cheap": seat(*[0] * bool(n % 10), usd=0.1)})
        for n in range(count)
    ]
    evaluation = evaluated(cases)
    assert [each.seats for each in evaluation.councils.best] == [("cheap",), ("dear",)]
    assert evaluation.councils.suggested.seats == suggested
    assert ("too few to tell" in " ".join(summary_of(evaluation))) == (count == 20)


def test_no_council_is_suggested_that_cries_wolf_as_often_as_it_is_right():
    cases = [
        case(1, 1, {"a": seat(0), "b": seat()}),
        case(2, 0, {"a": seat(alarm=True), "b": seat()}),
    ]
    assert evaluated(cases).councils.suggested is None


@pytest.mark.parametrize(
    ("other", "unit", "prices"),
    [
        ({"usd": 1}, "usd", [2, 1, 0]),
        ({"tokens": 30}, "tokens", [10, 30, 0]),
        ({}, "seats", [1, 1, 1]),
    ],
)
def test_the_price_is_in_the_unit_that_every_model_gave(other, unit, prices):
    seats = {"a": seat(0, usd=2, tokens=10), "b": seat(**other), "checklist": seat()}
    evaluation = evaluated([case(1, 1, seats)])
    found = evaluation.councils
    assert (found.price_unit, [each.price for each in found.singles]) == (unit, prices)
    assert "The checklist sits as checklist" in " ".join(caveats_of(evaluation))


def test_councils_are_judged_on_the_same_cases_without_a_seat_that_mostly_failed():
    cases = [
        case(n, 1, {"a": seat(0), "flaky": seat(answered=n > 1), "down": seat(answered=n > 7)})
        for n in range(10)
    ]
    found = evaluated(cases).councils
    assert (found.cases, found.left_out) == (8, ("down",))
    assert [counts(each) for each in found.singles] == [(8, 0, 0, 0, 0), (0, 8, 0, 0, 0)]


def random_skills(count, seed):
    chance = random.Random(seed)
    return {
        f"s{n}": (chance.uniform(0.05, 0.5), chance.uniform(0, 0.2), chance.uniform(0.01, 0.3))
        for n in range(count)
    }


@pytest.mark.parametrize("seed", range(3))
def test_no_council_beats_the_best_at_its_price(seed):
    cases = simulated(random_skills(6, seed), 30, seed=seed)
    best = evaluated(cases).councils.best
    for names in (c for size in range(1, 7) for c in combinations(cases[0].seats, size)):
        chosen = [[each.seats[name] for name in names] for each in cases]
        price = sum(s.blind.usage.cost_usd for seats in chosen for s in seats) / len(cases)
        caught = sum(len({d for s in seats for d in s.caught}) for seats in chosen)
        net = caught - sum(any(s.false_alarm for s in seats) for seats in chosen)
        assert any(each.price <= price + 1e-6 and each.net >= net for each in best)


def test_among_512_seats_a_bounded_search_finds_the_three_that_complete_each_other():
    idle = dict.fromkeys((f"s{n}" for n in range(509)), seat(usd=0.5))
    cases = [
        case(n, 1, idle | {name: seat(*[0] * (n % 3 == i), usd=1) for i, name in enumerate("xyz")})
        for n in range(18)
    ]
    evaluation = evaluated(cases)
    found = evaluation.councils
    assert found.suggested.seats == ("x", "y", "z") and len(evaluation.pairs) == 28
    assert not found.exhaustive and found.tried <= councils.MOST_COUNCILS_TRIED


def test_a_comparison_pairs_cases_by_key_and_leaves_failures_out():
    before = [case(n, 1, {"a": seat(), "old": seat()}) for n in range(9)]
    after = [case(n, 1, {"a": seat(*[0] * (n < 7), answered=n != 7)}) for n in range(1, 10)]
    renamed = [each.model_copy(update={"case": f"new-{each.case}"}) for each in reversed(after)]
    comparison = comparison_of(state_of(before), state_of(renamed, id="eval-2-abcd"))
    a, b, catches = comparison.a, comparison.b, comparison.council.catches
    assert (a.only_cases, b.only_cases, a.only_seats) == (("0",), ("new-9",), ("old",))
    assert (comparison.shared_cases, a.unanswered_cases, b.unanswered_cases) == (8, 0, 1)
    assert (catches.cases, catches.better, catches.worse, catches.told_apart) == (7, 0, 6, True)
    assert (a.council.missed, b.council.caught, b.council.missed) == (7, 6, 1)
    assert [(p.case_a, p.case_b) for p in comparison.differing] == [
        (f"{n}", f"new-{n}") for n in range(1, 8)
    ]
    assert [(each.agent_id, each.catches.worse) for each in comparison.seats] == [("a", 6)]
