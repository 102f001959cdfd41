"""A run's turns as lines of text."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from dao_core.errors import UsageError, suggest
from dao_core.text import plain
from dao_core.turns.live_output import TurnOutput
from dao_core.turns.redaction import redactor
from dao_core.view.blocks import TurnView
from dao_core.view.model import View
from dao_tmux.views.following import Follower

_POLL_S = 0.1


class Lines(NamedTuple):
    seat: str
    text: str
    """Whole lines, without escapes."""
    stderr: bool = False


class Printed:
    """What one turn prints, as whole lines. Each is handed out once."""

    def __init__(self, follower: Follower, turn: TurnView) -> None:
        self.stdout = TurnOutput(follower.stream(turn, "output.md"), turn.format)
        self.stderr = TurnOutput(follower.stream(turn, "stderr.log"))


def logs(
    follower: Follower, seat: str | None, round: int | None, *, prompts: bool, follow: bool
) -> Iterator[Lines]:
    begun: dict[str, Printed] = {}
    while True:
        view = follower.view
        wanted = _seat_named(view, seat)
        turns = [t for t in view.turns if wanted in (None, t.seat) and round in (None, t.round)]
        if not (follow or prompts):
            follower.catch_up(turns)
        for turn in turns:
            if turn.folder not in begun:
                begun[turn.folder] = Printed(follower, turn)
                prompt = _ended_line(plain(follower.prompt(turn) or "")) if prompts else ""
                yield Lines(turn.seat, f"== {plain(turn.heading)}\n{prompt}")
            if not prompts and not (printed := begun[turn.folder]).stdout.stream.complete:
                news = (lines for lines in _news(turn, printed, follow) if lines.text)
                yield from (lines._replace(text=redactor({})(lines.text)) for lines in news)
        if view.finished or not follow:
            break
        time.sleep(_POLL_S)
        follower.refresh()
    if round and view.finished and not begun:
        last = max((turn.round for turn in view.turns), default=0)
        whose = f" of {seat}" if seat else ""
        raise UsageError(
            f"{view.name} has no turn{whose} in round {round}; its last round was {last}. "
            "Leave out --round to see every turn."
        )


def _news(turn: TurnView, printed: Printed, follow: bool) -> Iterator[Lines]:
    ended = turn.ending is not None
    yield Lines(turn.seat, printed.stderr.read(ended=ended), stderr=True)
    yield Lines(turn.seat, printed.stdout.read(ended=ended))
    if turn.ending is not None:
        yield Lines(turn.seat, f"== {' '.join(plain(turn.ending).split())}\n")
    elif not follow:
        yield Lines(turn.seat, _ended_line(printed.stdout.partial_line))


def _ended_line(text: str) -> str:
    return text and text.removesuffix("\n") + "\n"


def _seat_named(view: View, name: str | None) -> str | None:
    seats = view.members
    if name is None or name in seats or not seats:
        return name
    for seat in seats:
        if seat.casefold() == name.casefold():
            return seat
    raise UsageError(f'{view.name} has no {view.member} "{name}". {suggest(name, seats)}')
