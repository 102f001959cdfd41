"""What the charts of a report show. Places are in percent, so that a chart fits any width."""

from typing import NamedTuple

from dao_core.evaluation.report.councils import Council, Councils
from dao_core.evaluation.report.evaluation import Evaluation
from dao_core.evaluation.report.statistics import Rate
from dao_core.evaluation.report.wording import names_text, percent_range, price_text
from dao_core.view.blocks import Template

_MOST_SEATS_DRAWN = 16
_MOST_SEATS_LABELLED = 8


class Whisker(NamedTuple):
    who: str
    rate: Rate | None
    is_council: bool

    @property
    def words(self) -> str:
        if not (rate := self.rate):
            return "no answered case"
        return f"{rate.value:.0%} ({percent_range(rate)})"


class Point(NamedTuple):
    x: float
    y: float
    """From the top."""
    label: str
    words: str
    role: str
    """It is "suggested", "best" or "single"."""


class Cell(NamedTuple):
    row: int
    column: int
    share: float
    words: str


def rates_chart(evaluation: Evaluation) -> Template:
    leading = sorted(evaluation.seats, key=lambda seat: -seat.caught)[:_MOST_SEATS_DRAWN]
    names = {seat.agent_id for seat in leading}
    council, seats = evaluation.council, [s for s in evaluation.seats if s.agent_id in names]
    panels = [
        (
            "Defects caught",
            "good",
            [Whisker("The council", council.catch_rate, is_council=True)]
            + [Whisker(seat.agent_id, seat.catch_rate, is_council=False) for seat in seats],
        ),
        (
            "Clean cases with a false alarm",
            "bad",
            [Whisker("The council", council.false_alarm_rate, is_council=True)]
            + [Whisker(seat.agent_id, seat.false_alarm_rate, is_council=False) for seat in seats],
        ),
    ]
    drawn = [panel for panel in panels if any(whisker.rate for whisker in panel[2])]
    left_out = len(evaluation.seats) - len(seats)
    return Template("evaluation/rates", {"panels": drawn, "left_out": left_out})


def price_chart(councils: Councils) -> Template:
    """The best councils are labelled with their numbers in the table."""
    others = [single for single in councils.singles if single not in councils.best]
    dearest = max(each.price for each in (*councils.best, *others))

    def point(council: Council, label: str, role: str) -> Point:
        rate = council.catch_rate.value if council.catch_rate else 0
        words = (
            f"{names_text(council.seats)}: {price_text(council.price, councils.price_unit)}, "
            f"{rate:.0%} caught, false alarms: {council.false_alarms}"
        )
        x = 100 * council.price / dearest if dearest else 0
        return Point(round(x, 2), round(100 * (1 - rate), 2), label, words, role)

    labelled = len(others) <= _MOST_SEATS_LABELLED
    return Template(
        "evaluation/price",
        {
            "best": [
                point(each, str(number), "suggested" if each == councils.suggested else "best")
                for number, each in enumerate(councils.best, 1)
            ],
            "others": [point(each, each.seats[0] * labelled, "single") for each in others],
            "dearest": price_text(dearest, councils.price_unit),
        },
    )


def overlap_chart(evaluation: Evaluation) -> Template:
    """The lower half of a grid, with a cell for each pair of seats."""
    seats = list(dict.fromkeys(name for p in evaluation.pairs for name in (p.first, p.second)))
    cells = []
    for pair in evaluation.pairs:
        either = pair.both + pair.only_first + pair.only_second
        words = f"{pair.first} and {pair.second}: both found {pair.both} of their {either}"
        row, column = seats.index(pair.second), seats.index(pair.first)
        cells.append(Cell(row, column, pair.both / either if either else 0, words))
    return Template("evaluation/overlap", {"seats": seats, "cells": cells})
