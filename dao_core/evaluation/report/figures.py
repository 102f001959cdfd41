"""Adds up the scores of a seat, a stage or the council. A failure is never a result."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dao_core.evaluation.report.statistics import Mean, Paired, Rate, mean_of, paired, rate_of
from dao_core.evaluation.scores import CaseScore, Score, Spending
from dao_core.model import Model
from dao_core.turns.usage import Usage, total


class Tally(Model):
    """Each defect and each clean case is in exactly one of the first five counts."""

    caught: int
    missed: int
    false_alarms: int
    all_clears: int
    unanswered: int
    """The uncaught defects and the quiet clean cases where there was no answer."""
    unanswered_cases: int
    catch_rate: Rate | None
    """Both rates leave out a case with no answer, whatever was found in it before the failure."""
    false_alarm_rate: Rate | None


class Figures(Tally):
    turns: int
    usage: Usage
    duration_ms: int
    usd_per_case: Mean | None
    """The three means are over the answered cases, since a failure is often quick and cheap."""
    tokens_per_case: Mean | None
    ms_per_case: Mean | None


class Difference(Model):
    """How one side did against another, on the cases that both answered."""

    catches: Paired
    """On the cases with defects."""
    false_alarms: Paired
    """On the clean cases. The better side is the quiet one."""


class Scored(NamedTuple):
    defects: int
    score: Score


def council_results(cases: Sequence[CaseScore]) -> list[Scored]:
    return [Scored(case.defects, case.council) for case in cases]


def seat_results(seat: str, cases: Sequence[CaseScore]) -> list[Scored]:
    return [Scored(case.defects, case.seats[seat]) for case in cases]


def tally_of(results: Sequence[Scored]) -> Tally:
    answered = [(defects, score) for defects, score in results if score.answered]
    failed = [(defects, score) for defects, score in results if not score.answered]
    clean = [score for defects, score in answered if not defects]
    return Tally(
        caught=sum(len(score.caught) for _, score in results),
        missed=sum(defects - len(score.caught) for defects, score in answered),
        false_alarms=sum(score.false_alarm for _, score in results),
        all_clears=sum(not score.false_alarm for score in clean),
        unanswered=sum((n or 1) - len(score.caught) - score.false_alarm for n, score in failed),
        unanswered_cases=len(failed),
        catch_rate=rate_of((len(score.caught), defects) for defects, score in answered),
        false_alarm_rate=rate_of((score.false_alarm, 1) for score in clean),
    )


def figures_of(results: Sequence[Scored], spent: Sequence[Spending]) -> Figures:
    """`spent` has one entry for each of the results."""
    answered = [each for each, result in zip(spent, results, strict=True) if result.score.answered]
    return Figures(
        **dict(tally_of(results)),
        **dict(added_up(spent)),
        usd_per_case=mean_of(each.usage.spent_usd for each in answered),
        tokens_per_case=mean_of(tokens_of(each.usage) for each in answered),
        ms_per_case=mean_of(each.duration_ms for each in answered),
    )


def council_figures(cases: Sequence[CaseScore]) -> Figures:
    """Its time is that of the case, in which the seats work side by side."""
    spent = [
        added_up(part for seat in case.seats.values() for part in (seat.blind, seat.later))
        for case in cases
    ]
    timed = [
        each.model_copy(update={"duration_ms": case.duration_ms})
        for each, case in zip(spent, cases, strict=True)
    ]
    return figures_of(council_results(cases), timed)


def both_answered(
    first: Sequence[Scored], second: Sequence[Scored]
) -> list[tuple[int, Score, Score]]:
    """The count of defects and the two scores, for each case that both sides answered."""
    pairs = zip(first, second, strict=True)
    return [(defects, a, b) for (defects, a), (_, b) in pairs if a.answered and b.answered]


def difference_of(first: Sequence[Scored], second: Sequence[Scored]) -> Difference:
    pairs = both_answered(first, second)
    return Difference(
        catches=paired(len(a.caught) - len(b.caught) for defects, a, b in pairs if defects),
        false_alarms=paired(
            b.false_alarm - a.false_alarm for defects, a, b in pairs if not defects
        ),
    )


def added_up(spent: Iterable[Spending]) -> Spending:
    parts = list(spent)
    return Spending(
        turns=sum(part.turns for part in parts),
        usage=total(part.usage for part in parts),
        duration_ms=sum(part.duration_ms for part in parts),
    )


def tokens_of(usage: Usage) -> int | None:
    known = [count for count in (usage.input_tokens, usage.output_tokens) if count is not None]
    return sum(known) if known else None
