"""Intervals and paired tests. docs/eval-report.md has the methods, and how often they are right."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from statistics import NormalDist, fmean

from dao_core.model import Model

ALPHA = 0.05
POWER = 0.8
FEWEST_FOR_A_MEAN = 8
FEWEST_TO_TELL = 6
"""With fewer cases that differ, not even a clean sweep is rarer than `ALPHA`."""


class Rate(Model):
    """`count` of `of`, with its 95% confidence interval."""

    count: int
    of: int
    value: float
    low: float
    high: float


class Mean(Model):
    """An amount for one case, with its 95% confidence interval if the cases allow one."""

    cases: int
    value: float
    low: float | None
    high: float | None


class Paired(Model):
    """An exact sign test of one side against another, on the cases that both answered."""

    cases: int
    better: int
    worse: int
    p_value: float
    told_apart: bool
    cases_needed: int | None
    """Roughly how many in all would show a difference of this size. None if it is 0, or shown."""


def rate_of(cases: Iterable[tuple[int, int]]) -> Rate | None:
    """From each case's hits and tries: Clopper and Pearson's interval, at Kish's sample size.

    That size takes the defects of one case to be caught or missed together, the worst case.
    """
    pairs = list(cases)
    count, of = sum(hits for hits, _ in pairs), sum(tries for _, tries in pairs)
    if not of:
        return None
    size = of**2 / sum(tries**2 for _, tries in pairs)
    hits, misses = size * count / of, size * (of - count) / of
    low, high = _lowest_rate(hits, misses), 1 - _lowest_rate(misses, hits)
    return Rate(count=count, of=of, value=count / of, low=round(low, 6), high=round(high, 6))


def mean_of(amounts: Iterable[float | None]) -> Mean | None:
    """Student's interval, with room at the top for a dear case that the sample has not met.

    Costs and times have a long upper tail, and the plain interval ends too low for them.
    """
    known = [amount for amount in amounts if amount is not None]
    if not known:
        return None
    mean = fmean(known)
    if len(known) < FEWEST_FOR_A_MEAN:
        return Mean(cases=len(known), value=mean, low=None, high=None)
    padded = [*known, max(known) + 2 * (max(known) - mean)]
    low, high = max(0, mean - _margin(known)), fmean(padded) + _margin(padded)
    return Mean(cases=len(known), value=mean, low=low, high=high)


def paired(differences: Iterable[int]) -> Paired:
    """Each is the first side's result in one case, less the second's. Only its sign counts."""
    each = list(differences)
    better, worse = sum(d > 0 for d in each), sum(d < 0 for d in each)
    fewer, more = sorted((better, worse))
    p_value = min(1, 2 * _beta_cdf(0.5, more, fewer + 1)) if more else 1
    told_apart = p_value < ALPHA
    return Paired(
        cases=len(each),
        better=better,
        worse=worse,
        p_value=float(f"{p_value:.6g}"),
        told_apart=told_apart,
        cases_needed=None if told_apart or more == fewer else _needed(len(each), more, fewer),
    )


def _needed(cases: int, more: int, fewer: int) -> int:
    """Connor's sample size for paired proportions, corrected for an exact test's coarse steps."""
    differing, gap, z = (more + fewer) / cases, (more - fewer) / cases, NormalDist().inv_cdf
    spread = z(1 - ALPHA / 2) * math.sqrt(differing) + z(POWER) * math.sqrt(differing - gap**2)
    needed = math.ceil(max((spread / gap) ** 2 + 1 / gap, FEWEST_TO_TELL / differing, cases + 1))
    step: int = 10 ** max(0, len(str(needed)) - 2)
    return math.ceil(needed / step) * step


def _margin(amounts: Sequence[float]) -> float:
    size, mean = len(amounts), fmean(amounts)
    variance = math.fsum((amount - mean) ** 2 for amount in amounts) / (size - 1)
    return _students_t(size - 1) * math.sqrt(variance / size)


@lru_cache(maxsize=4096)
def _students_t(freedom: int) -> float:
    x = _solve(lambda x: _beta_cdf(x, freedom / 2, 0.5), ALPHA)
    return math.sqrt(freedom * (1 - x) / x)


@lru_cache(maxsize=4096)
def _lowest_rate(hits: float, misses: float) -> float:
    return _solve(lambda x: _beta_cdf(x, hits, misses + 1), ALPHA / 2) if hits else 0


def _solve(rising: Callable[[float], float], target: float) -> float:
    """Where between 0 and 1 the function reaches the target."""
    low, high = 0.0, 1.0
    for _ in range(36):
        middle = (low + high) / 2
        low, high = (middle, high) if rising(middle) < target else (low, middle)
    return (low + high) / 2


def _beta_cdf(x: float, a: float, b: float) -> float:
    """By its hypergeometric series, from the side of the mean on which the terms only shrink."""
    if x > (a + 1) / (a + b + 2):
        return 1 - _beta_series(1 - x, b, a)
    return _beta_series(x, a, b)


def _beta_series(x: float, a: float, b: float) -> float:
    series, term, step = 0.0, 1.0, 0
    while term > series * 1e-15:
        series += term
        term *= x * (a + b + step) / (a + 1 + step)
        step += 1
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return series * math.exp(a * math.log(x) + b * math.log1p(-x) - log_beta) / a
