"""Shows a run on stderr while it goes on."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from dao_core.record.events import Event
from dao_core.record.journal import OnEvent
from dao_tmux.cli.live_display import LiveDisplay, is_live
from dao_tmux.cli.live_table import SeatTable
from dao_tmux.cli.output import note


@contextmanager
def progress(seats: list[str], attach_command: Callable[[str], str | None]) -> Iterator[OnEvent]:
    """A live table on a terminal, and one plain line for each event anywhere else."""
    if not is_live():
        yield _print_line
        return
    table = SeatTable(seats, attach_command)
    with LiveDisplay(table.table) as display:
        yield lambda event: display.post(partial(table.update, time.monotonic(), event))


def _print_line(event: Event) -> None:
    note(str(event))
