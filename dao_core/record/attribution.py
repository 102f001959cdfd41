"""Marks the events that are written because a person asked, whichever call writes them."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from dao_core.text import plain, shorten

asked_from: ContextVar[str | None] = ContextVar("asked_from", default=None)


@contextmanager
def for_a_person(place: str) -> Iterator[None]:
    """It holds for this thread alone, so what agents and other runs do meanwhile is not marked."""
    token = asked_from.set(place)
    try:
        yield
    finally:
        asked_from.reset(token)


def attribution_of(place: str | None) -> str:
    """What follows an event's line where a person asked for it from that place."""
    if not place:
        return ""
    return f"  [by a person, from the {shorten(' '.join(plain(place).split()), 200)}]"
