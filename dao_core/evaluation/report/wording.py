"""Figures as words, the same in the terminal and on the page."""

from collections.abc import Callable, Sequence

from dao_core.evaluation.report.councils import PriceUnit
from dao_core.evaluation.report.figures import Figures
from dao_core.evaluation.report.statistics import Mean, Paired, Rate
from dao_core.text import counted
from dao_core.view.text import Span, Text, dollars, duration

UNKNOWN = "-"
_MOST_NAMED = 6


def percent_range(rate: Rate) -> str:
    return f"{rate.low * 100:.0f} to {rate.high:.0%}"


def rate_text(rate: Rate | None) -> Text:
    if rate is None:
        return UNKNOWN
    return [f"{rate.count}/{rate.of} ", Span("aside", f"({percent_range(rate)})")]


def mean_text(mean: Mean | None, written: Callable[[float], str]) -> Text:
    if mean is None:
        return UNKNOWN
    if mean.low is None or mean.high is None or written(mean.low) == written(mean.high):
        return written(mean.value)
    interval = f"({written(mean.low)} to {written(mean.high)})"
    return [f"{written(mean.value)} ", Span("aside", interval)]


def cost_per_case(figures: Figures) -> Text:
    if figures.usd_per_case or not figures.tokens_per_case:
        return mean_text(figures.usd_per_case, dollars)
    return [mean_text(figures.tokens_per_case, "{:,.0f}".format), " tokens"]


def time_per_case(figures: Figures) -> Text:
    return mean_text(figures.ms_per_case, duration)


def price_text(price: float, unit: PriceUnit) -> str:
    if unit == "seats":
        return counted(round(price), "seat")
    return dollars(price) if unit == "usd" else f"{price:,.0f} tokens"


def names_text(names: Sequence[str], joint: str = " + ") -> str:
    rest = len(names) - _MOST_NAMED
    return joint.join([*names[:_MOST_NAMED], f"{rest} more"] if rest > 1 else names)


def paired_text(test: Paired, first: str, second: str) -> str:
    """`first` and `second` are what to say if that side is shown to be the better."""
    if test.told_apart:
        chance = "p < 0.001" if test.p_value < 0.001 else f"p = {test.p_value:.3f}"
        return f"{first if test.better > test.worse else second} ({chance})"
    if test.cases_needed:
        return f"too few cases to tell ({test.cases}, about {test.cases_needed:,} needed)"
    if not test.cases:
        return "no case to tell by"
    return f"no difference seen in {counted(test.cases, 'case')}"
