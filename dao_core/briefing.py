"""Chooses what each seat is shown of earlier rounds. It is bounded, however large the council."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from dao_core.council import Seat
from dao_core.model import Vote
from dao_core.rounds import PastRound
from dao_core.routing import Message
from dao_core.sitting import Sitting
from dao_core.turn import Answer

_MIN_ROSTER = 16
_MOST_OPPOSED_FIRST: dict[Vote | None, tuple[tuple[Vote, ...], ...]] = {
    "for": (("against",), ("abstain",), ("for",)),
    "against": (("for",), ("abstain",), ("against",)),
    "abstain": (("for", "against"), ("abstain",)),
    None: (("for", "against"), ("abstain",)),
}


@dataclass(frozen=True)
class Briefing:
    seat: Seat
    round: int
    own_ballot: Answer | None
    peer_ballots: list[tuple[str, Answer]]
    check_results: list[tuple[str, Answer]]
    inbox: list[Message]
    refused: list[Message]
    unanswered: list[Message]
    """Questions that the seat was shown last round and left without an answer."""
    roster: list[Seat]
    """Some or all of the seats that it may write to."""

    def owes_answer(self, message: Message) -> bool:
        return _asks_for_answer(message, self.seat)


class Briefer:
    """Briefs the seats for the round that follows `past`. With no past, the round is blind."""

    def __init__(self, sitting: Sitting, past: Sequence[PastRound]) -> None:
        self._sitting = sitting
        self._past = past
        self._round = len(past) + 1
        self._last = past[-1].answers if past else {}
        self._ids = [seat.id for seat in sitting.council if not seat.check]
        self._checks = [s for s in sitting.council if s.check and past and self._last[s.id].vote]
        order = sitting.shuffled(self._ids if past else (), "peers", self._round)
        self._camps = {
            votes: [seat for seat in order if self._last[seat].vote in votes]
            for preference in _MOST_OPPOSED_FIRST.values()
            for votes in preference
        }
        self._inboxes = _by_recipient(past[-1].messages if past else ())
        self._earlier_inboxes = _by_recipient(past[-2].messages if len(past) > 1 else ())
        self._sent: dict[str, list[Message]] = defaultdict(list)
        for message in past[-1].messages if past else ():
            self._sent[message.sender].append(message)

    def brief(self, seat: Seat) -> Briefing:
        ballots = (r.answers[seat.id] for r in reversed(self._past))
        own = next((answer for answer in ballots if answer.vote), None)
        peers = self._peers(seat, own.vote if own else None)
        sent = self._sent[seat.id]
        written_to = {message.to for message in sent if message.status == "delivered"}
        return Briefing(
            seat=seat,
            round=self._round,
            own_ballot=own,
            peer_ballots=[(peer, self._last[peer]) for peer in peers],
            check_results=[
                (c.id, self._last[c.id]) for c in self._checks if c.forwards_to(seat.id)
            ],
            inbox=self._inboxes[seat.id],
            refused=[message for message in sent if message.status == "refused"],
            unanswered=[
                message
                for message in self._earlier_inboxes[seat.id]
                if _asks_for_answer(message, seat) and message.sender not in written_to
            ],
            roster=self._roster(seat),
        )

    def _peers(self, seat: Seat, vote: Vote | None) -> list[str]:
        sitting = self._sitting
        chosen: list[str] = []
        for votes in _MOST_OPPOSED_FIRST[vote]:
            camp = sitting.rotated(self._camps[votes], "peers", self._round, seat.id)
            willing = (peer for peer in camp if sitting.seats[peer].forwards_to(seat.id))
            drawn = islice(willing, min(sitting.rules.max_peers, len(self._ids)) - len(chosen))
            chosen += sitting.shuffled(drawn, "order", self._round, seat.id)
        return chosen

    def _roster(self, seat: Seat) -> list[Seat]:
        sitting = self._sitting
        room = min(max(_MIN_ROSTER, sitting.rules.max_peers), len(self._ids))
        allowed = filter(seat.may_write_to, sitting.rotated(self._ids, "roster", seat.id))
        by_name = sorted(islice(allowed, room), key=sitting.names.__getitem__)
        return [sitting.seats[peer] for peer in by_name]


def _by_recipient(messages: Sequence[Message]) -> dict[str | None, list[Message]]:
    inboxes = defaultdict(list)
    for message in messages:
        if message.status == "delivered":
            inboxes[message.to].append(message)
    return inboxes


def _asks_for_answer(message: Message, recipient: Seat) -> bool:
    """An answer needs no answer, or two polite agents would never stop."""
    return not (message.broadcast or message.reply_to) and recipient.may_write_to(message.sender)
