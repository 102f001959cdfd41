"""The messages that wait for one agent. Adding or delivering one costs the same at any length."""

from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain

from dao_core.swarm.events import Message


@dataclass
class MessageQueue:
    """Instructions go ahead of mail, and each keeps the order in which it came."""

    instructions: OrderedDict[str, Message] = field(default_factory=OrderedDict)
    mail: OrderedDict[str, Message] = field(default_factory=OrderedDict)
    changes: int = 0
    """This grows with each change, so that a copy can tell how far behind it is."""
    _urgent: dict[str, str] = field(default_factory=dict)
    """The sender of each message that does not wait for a turn to end, by the message's id."""

    def __iter__(self) -> Iterator[Message]:
        return chain(self.instructions.values(), self.mail.values())

    def __len__(self) -> int:
        return len(self.instructions) + len(self.mail)

    def add(self, message: Message, *, in_front: bool = False) -> None:
        self.changes += 1
        line = self._line_of(message)
        line[message.id] = message
        line.move_to_end(message.id, last=not in_front)
        if message.ignore_busy:
            self._urgent[message.id] = message.sender

    def discard(self, message: Message) -> None:
        self.changes += 1
        self._line_of(message).pop(message.id, None)
        self._urgent.pop(message.id, None)

    def first(self) -> Message | None:
        return next(iter(self), None)

    def first_urgent(self) -> Message | None:
        """What its sender wrote earlier goes along, so that one sender's messages stay in order."""
        senders = set(self._urgent.values())
        return next((m for m in self if m.sender in senders), None) if senders else None

    def _line_of(self, message: Message) -> OrderedDict[str, Message]:
        return self.instructions if message.is_instruction else self.mail
