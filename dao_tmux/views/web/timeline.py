"""Lays turns out along time, a row for each seat."""

import time
from collections.abc import Mapping
from typing import NamedTuple

from dao_core.view.blocks import TurnView
from dao_core.view.model import View

_MAX_PAUSE_S = 10
"""A run may be resumed days later, and its turns would shrink to nothing."""


class Bar(NamedTuple):
    turn: TurnView
    duration_ms: float
    """So far, if the turn is running. It is 0 for one that was never seen to end."""
    left: float
    width: float
    """`left` and `width` are percentages of the row."""


class Timeline(NamedTuple):
    bars: dict[str, list[Bar]]
    span_ms: int
    pauses_cut: bool


def timeline(view: View, began: Mapping[str, float]) -> Timeline:
    turns = sorted((t for t in view.turns if t.folder in began), key=lambda t: began[t.folder])
    origin = first = began[turns[0].folder] if turns else 0
    lengths = {turn.folder: _seconds(turn, began[turn.folder]) for turn in turns}
    starts, span = {}, 0.001
    for turn in turns:
        if began[turn.folder] - origin > span + _MAX_PAUSE_S:
            origin = began[turn.folder] - span
        starts[turn.folder] = began[turn.folder] - origin
        span = max(span, starts[turn.folder] + lengths[turn.folder])
    if any(turn.duration_ms is None for turn in turns):
        span *= 1.15  # Room for the turns that have only just begun.
    bars: dict[str, list[Bar]] = {seat: [] for seat in view.members}
    for turn in turns:
        start = starts[turn.folder]
        length = span - start if turn.duration_ms is None else turn.duration_ms / 1000
        left, width = 99.4 * start / span, max(0.6, 99.4 * length / span)
        bars[turn.seat].append(Bar(turn, 1000 * lengths[turn.folder], left, width))
    return Timeline(bars, round(span * 1000), origin != first)


def _seconds(turn: TurnView, began: float) -> float:
    return max(0, time.time() - began) if turn.is_running else (turn.duration_ms or 0) / 1000
