"""Lets a lane be a plain sequence of steps, though many share one pool and one thread."""

from collections.abc import Callable, Generator, Sequence
from typing import Any, TypeVar

T = TypeVar("T")
Resume = Callable[[Any], None]
Task = Generator[Callable[[Resume], None], Any, T]
"""It yields a function that sets something going, and goes on when that calls back."""


def start(task: Task[None], then: Callable[[], None] = lambda: None) -> None:
    """A step that calls back at once is taken in a loop, so that hundreds need no deep stack."""
    values: list[Any] = []
    busy = False

    def resume(value: Any) -> None:
        nonlocal busy
        values.append(value)
        if busy:
            return
        busy = True
        while values:
            try:
                set_going = task.send(values.pop())
            except StopIteration:
                then()
                return
            set_going(resume)
        busy = False

    resume(None)


def all_of(tasks: Sequence[Task[None]]) -> Task[None]:
    def set_going(resume: Resume) -> None:
        left = len(tasks)

        def one_done() -> None:
            nonlocal left
            left -= 1
            if not left:
                resume(None)

        for task in tasks:
            start(task, one_done)

    if tasks:
        yield set_going
