"""A view as tiles of text."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from dao_core.text import plain, shorten
from dao_core.turns.redaction import redactor
from dao_core.view.blocks import Messages, TurnView
from dao_core.view.model import Seat
from dao_core.view.text import Tone, unstyled
from dao_tmux.views.following import Follower
from dao_tmux.views.terminal.logs import Printed

_TAIL_CHARS = 40_000
"""More than a screen holds."""
_RECENT_MESSAGES = 100


class Tile(NamedTuple):
    title: str
    text: Callable[[], str]
    """All that it shows, of which the end is drawn. Only a tile on screen is asked."""
    tone: Tone = "waiting"


class Tiles:
    def __init__(self, follower: Follower) -> None:
        self._follower = follower
        self._tails: dict[str, tuple[Printed, str]] = {}

    def now(self) -> list[Tile]:
        view = self._follower.view
        text = self._follower.screen if view.panes_of else self._text
        tiles = [
            Tile(f"{s.name}: {s.status or s.mark.label}", partial(text, s), s.mark.tone)
            for s in view.seats
        ]
        for block in (block for section in view.sections for block in section.blocks):
            if isinstance(block, Messages) and block.open_ended:
                tiles.append(Tile("who wrote to whom", partial(_who_wrote_to_whom, block)))
                tiles.append(Tile("messages", partial(_recent, self._follower, block)))
        return tiles or [Tile(view.title, partial(unstyled, view.summary), view.state.tone)]

    def _text(self, seat: Seat) -> str:
        headed = len(seat.turns) > 1
        parts = [f"== {turn.heading}\n" * headed + self._tail(turn) for turn in seat.turns]
        return redactor({})("\n".join(part.rstrip() for part in (*parts, seat.last_line) if part))

    def _tail(self, turn: TurnView) -> str:
        printed, tail = self._tails.get(turn.folder) or (Printed(self._follower, turn), "")
        ended = turn.ending is not None
        tail += printed.stderr.read(ended=ended) + printed.stdout.read(ended=ended)
        self._tails[turn.folder] = printed, tail[-_TAIL_CHARS:]
        return (tail + (printed.stdout.partial_line or printed.stderr.partial_line))[-_TAIL_CHARS:]


def _who_wrote_to_whom(block: Messages) -> str:
    sent: dict[str, Counter[str | None]] = {}
    for message in block.messages:
        if message.sender in block.correspondents:
            sent.setdefault(message.sender, Counter())[message.to] += 1
    width = max(map(len, sent), default=0)
    return "\n".join(
        f"{sender:{width}} → " + ", ".join(f"{to} ({n})" for to, n in counts.most_common())
        for sender, counts in sent.items()
    )


def _recent(follower: Follower, block: Messages) -> str:
    lines = []
    for message in follower.in_order(block, _RECENT_MESSAGES):
        fate = f" ({message.status})" * (message.status != "delivered")
        body = shorten(" ".join(plain(message.body[:2000]).split()), 160)
        lines.append(f"{message.sender} → {message.to}{fate}: {body}")
    return "\n".join(lines)
