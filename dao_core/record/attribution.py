"""Marks the events that are written because a person asked, whichever call writes them."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

asked_from: ContextVar[str | None] = ContextVar("asked_from", default=None)


@contextmanager
def for_a_person(place: str) -> Iterator[None]:
    """It holds for this thread alone, so what agents and other runs do meanwhile is not marked."""
    token = asked_from.set(place)
    try:
        yield
    finally:
        asked_from.reset(token)
