"""The intervals cover the truth as often as they claim. `pytest -s` prints how often."""

import math
import random

import pytest

from dao_core.evaluation.report.statistics import mean_of, paired, rate_of

RATES = (0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98)
AMOUNTS = {
    "normal": (lambda chance: chance.gauss(10, 2), 10),
    "exponential": (lambda chance: chance.expovariate(1), 1),
    "lognormal 0.5": (lambda chance: chance.lognormvariate(0, 0.5), math.exp(0.125)),
    "lognormal 1": (lambda chance: chance.lognormvariate(0, 1), math.exp(0.5)),
    "some with a second round": (
        lambda chance: chance.lognormvariate(0, 0.3) * (3 if chance.random() < 0.3 else 1),
        1.6 * math.exp(0.045),
    ),
}


def binomial(count, size, rate):
    return math.comb(size, count) * rate**count * (1 - rate) ** (size - count)


def covers(interval, truth):
    return interval.low <= truth <= interval.high


def assert_all_reach_95(name, coverages):
    print(f"{name}: {min(coverages):.1%} to {max(coverages):.1%}")
    assert min(coverages) >= 0.95


@pytest.mark.parametrize(
    ("count", "of", "low", "high"),
    [(0, 10, 0, 0.3085), (5, 10, 0.1871, 0.8129), (20, 20, 0.8316, 1), (1, 1, 0.025, 1)],
)
def test_a_rate_has_the_interval_of_the_tables(count, of, low, high):
    rate = rate_of([(1, 1)] * count + [(0, 1)] * (of - count))
    assert (rate.low, rate.high) == pytest.approx((low, high), abs=1e-4)


def test_a_mean_begins_where_students_interval_does_and_needs_eight_cases():
    mean = mean_of([*range(1, 11), None])
    assert (mean.cases, mean.value, mean.low) == (10, 5.5, pytest.approx(3.3341, abs=1e-4))
    assert mean_of(range(7)).low is None
    assert mean_of([None]) is None and rate_of([(0, 0)]) is None


def test_rates_of_single_defects_are_covered():
    coverages = []
    for size in (3, 10, 20, 50, 200):
        rates = [rate_of([(1, 1)] * n + [(0, 1)] * (size - n)) for n in range(size + 1)]
        coverages += (
            sum(binomial(rate.count, size, truth) for rate in rates if covers(rate, truth))
            for truth in RATES
        )
    assert_all_reach_95("single defects", coverages)


@pytest.mark.parametrize("together", [0, 0.5, 1])
def test_rates_of_clustered_defects_are_covered(together):
    chance = random.Random(1)

    def case(defects, truth):
        if chance.random() < together:
            return defects * (chance.random() < truth), defects
        return sum(chance.random() < truth for _ in range(defects)), defects

    def coverage(sizes, truth):
        samples = ([case(defects, truth) for defects in sizes] for _ in range(1000))
        return sum(covers(rate_of(sample), truth) for sample in samples) / 1000

    shapes = [[1, 1, 2, 3, 5] * times for times in (1, 4, 10)] + [[1] * 15 + [10]]
    coverages = [coverage(sizes, truth) for sizes in shapes for truth in (0.1, 0.5, 0.8)]
    assert_all_reach_95(f"clustered, {together:.0%} together", coverages)


@pytest.mark.parametrize("name", AMOUNTS)
def test_means_are_covered(name):
    (draw, truth), chance = AMOUNTS[name], random.Random(1)
    coverages = [
        sum(covers(mean_of(draw(chance) for _ in range(size)), truth) for _ in range(1500)) / 1500
        for size in (8, 20, 60)
    ]
    assert_all_reach_95(name, coverages)


@pytest.mark.parametrize(("better", "worse"), [(5, 0), (6, 0), (2, 9), (7, 7), (540, 460)])
def test_the_sign_test_is_exact(better, worse):
    size = better + worse
    tail = sum(math.comb(size, n) for n in range(min(better, worse) + 1)) / 2**size
    test = paired([2] * better + [-1] * worse + [0] * 9)
    assert test.p_value == pytest.approx(min(1, 2 * tail), rel=1e-5)
    assert (test.cases, test.told_apart) == (size + 9, 2 * tail < 0.05)


@pytest.mark.parametrize(("better", "worse", "level"), [(3, 0, 17), (6, 2, 12), (2, 1, 2)])
def test_the_cases_said_to_be_needed_show_the_difference_about_four_times_in_five(
    better, worse, level
):
    seen, chance = [1] * better + [-1] * worse + [0] * level, random.Random(1)
    needed = paired(seen).cases_needed
    shown = sum(paired(chance.choices(seen, k=needed)).told_apart for _ in range(500)) / 500
    assert 0.72 <= shown <= 0.92
