"""The composite score, from the mean of what the seats gave for each input."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Literal

from dao_core.council.rules.answer import Answer
from dao_core.model import Model, Number, exact

_SHARES = {
    "userImpact": "0.3",
    "businessImpact": "0.2",
    "effort": "0.15",
    "securityRisk": "0.2",
    "confidence": "0.15",
}
SCORE_INPUTS = tuple(_SHARES)
_INVERTED = {"effort", "securityRisk"}
_GREEN, _ORANGE = 7, 4


class Score(Model):
    composite: float
    zone: Literal["green", "orange", "red"]
    inputs: dict[str, float]


def score_of(answers: Iterable[Answer]) -> Score | None:
    """None unless every input was given by some seat: a missing figure is never made up."""
    given = [answer.scores for answer in answers]
    means = {}
    for name in _SHARES:
        if (value := mean_of(scores.get(name) for scores in given)) is None:
            return None
        means[name] = value
    composite = sum(
        Fraction(_SHARES[name]) * (10 - value if name in _INVERTED else value)
        for name, value in means.items()
    )
    return Score(
        composite=float(round(composite, 2)),
        zone="green" if composite >= _GREEN else "orange" if composite >= _ORANGE else "red",
        inputs={name: float(round(value, 2)) for name, value in means.items()},
    )


def mean_of(values: Iterable[Number | None]) -> Fraction | None:
    known = [exact(value) for value in values if value is not None]
    return sum(known, Fraction(0)) / len(known) if known else None
