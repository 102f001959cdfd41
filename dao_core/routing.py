"""Routes one round's messages. The sender is always the seat that wrote the reply."""

from collections.abc import Mapping, Sequence
from typing import Literal

from pydantic import Field

from dao_core.council import Seat
from dao_core.model import Model, digest
from dao_core.sitting import Sitting
from dao_core.text import shorten
from dao_core.turn import Letter
from dao_core.whitelist import EVERYONE

_MIN_INBOX = 32
_INBOX_PER_PEER = 4


class Message(Model):
    id: str
    sender: str = Field(alias="from")
    to: str | None
    reply_to: str | None
    body: str
    status: Literal["delivered", "refused", "undelivered"]
    reason: str | None = None
    """Why it was refused."""
    broadcast: bool = False


def route(sitting: Sitting, number: int, letters: Mapping[str, Sequence[Letter]]) -> list[Message]:
    """Every message of round `number`, in council order, `delivered` or `refused`."""
    post = _Post(sitting, number)
    routed: dict[tuple[str, int], list[Message]] = {}
    # An inbox can fill: direct messages get the room first, and no seat is always first in line.
    senders = sitting.shuffled(letters, "post", number)
    for broadcasts in (False, True):
        for sender in senders:
            for index, letter in enumerate(letters[sender]):
                if letter.broadcast == broadcasts:
                    routed[sender, index] = post.send(sitting.seats[sender], index, letter)
    return [
        message
        for seat in sitting.seats
        for index in range(len(letters.get(seat, ())))
        for message in routed[seat, index]
    ]


def as_undelivered(messages: Sequence[Message]) -> list[Message]:
    return [
        m.model_copy(update={"status": "undelivered"}) if m.status == "delivered" else m
        for m in messages
    ]


class _Post:
    def __init__(self, sitting: Sitting, number: int) -> None:
        self._sitting = sitting
        self._number = number
        self._capacity = max(_MIN_INBOX, _INBOX_PER_PEER * sitting.rules.max_peers)
        self._readers = dict.fromkeys(seat.id for seat in sitting.council if not seat.check).keys()
        self._room = dict.fromkeys(self._readers, self._capacity)

    def send(self, sender: Seat, index: int, letter: Letter) -> list[Message]:
        if letter.broadcast:
            deliveries = self._broadcast(sender, letter)
        else:
            deliveries = [self._direct(sender, letter)]
        return [
            Message(
                id="m-" + digest(self._sitting.seed, self._number, sender.id, index, to)[:10],
                sender=sender.id,
                to=to,
                reply_to=letter.reply_to and shorten(letter.reply_to, 64),
                body=letter.body,
                status="refused" if reason else "delivered",
                reason=reason,
                broadcast=letter.broadcast,
            )
            for to, reason in deliveries
        ]

    def _direct(self, sender: Seat, letter: Letter) -> tuple[str | None, str | None]:
        to = self._sitting.seat_named(letter.to or "")
        if letter.fault or not to:
            return to or (letter.to and shorten(letter.to, 64)), letter.fault or "unknown recipient"
        if not sender.may_write_to(to):
            return to, "not allowed: the sender may not write to this seat"
        if to not in self._readers:
            return to, "not allowed: that seat is a check, and reads no messages"
        if to not in self._room:
            return to, f"over the limit: a seat receives {self._capacity} messages a round"
        self._take_room(to)
        return to, None

    def _broadcast(self, sender: Seat, letter: Letter) -> list[tuple[str | None, str | None]]:
        if letter.fault:
            return [(EVERYONE, letter.fault)]
        if EVERYONE in sender.can_talk_to:
            allowed = len(self._readers) - 1
        else:
            allowed = len((self._readers & set(sender.can_talk_to)) - {sender.id})
        if not allowed:
            return [(EVERYONE, "not allowed: the sender may write to nobody")]
        reached = [peer for peer in self._room if sender.may_write_to(peer)]
        for peer in reached:
            self._take_room(peer)
        deliveries: list[tuple[str | None, str | None]] = [(peer, None) for peer in reached]
        if missed := allowed - len(reached):
            deliveries.append((EVERYONE, f"over the limit: {missed} seats had a full inbox"))
        return deliveries

    def _take_room(self, seat: str) -> None:
        self._room[seat] -= 1
        if not self._room[seat]:
            del self._room[seat]
