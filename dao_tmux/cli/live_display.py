"""Keeps a table current at the foot of a terminal."""

import os
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import SimpleQueue
from typing import TYPE_CHECKING, NamedTuple

from dao_tmux.cli.output import colour_of

if TYPE_CHECKING:
    from rich.console import RenderableType

_REFRESH_S = 0.25
_ROWS_AROUND_TABLE = 6


class Table(NamedTuple):
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]


def is_live() -> bool:
    return sys.stderr.isatty() and os.environ.get("TERM") != "dumb"


class LiveDisplay:
    """Draws from a thread of its own, so that neither rich nor a slow terminal delays a turn."""

    def __init__(self, table: Callable[[int], Table]) -> None:
        """`table` is told how many rows fit."""
        self._table = table
        self._changes: SimpleQueue[Callable[[], str | None]] = SimpleQueue()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._draw_until_closed, daemon=True)

    def __enter__(self) -> "LiveDisplay":
        return self

    def __exit__(self, *error: object) -> None:
        self._closing.set()
        if self._thread.ident:
            self._thread.join()

    def post(self, change: Callable[[], str | None]) -> None:
        """`change` runs in the drawing thread. A line that it returns stays, above the table."""
        self._changes.put(change)
        if not self._thread.ident:
            self._thread.start()

    def _draw_until_closed(self) -> None:
        self._closing.wait(0.2)  # The agents start first.
        from rich.console import Console
        from rich.live import Live

        console = Console(stderr=True, markup=False, emoji=False, highlight=False)
        live = Live(
            console=console,
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        with suppress(OSError, SystemExit), live:  # The terminal may have gone.
            while True:
                closing = self._closing.is_set()
                while not self._changes.empty():
                    if line := self._changes.get()():
                        console.print(line, style="dim")
                if closing:
                    return
                table = self._table(max(1, console.height - _ROWS_AROUND_TABLE))
                live.update(_drawn(table), refresh=True)
                self._closing.wait(_REFRESH_S)


def _drawn(table: Table) -> "RenderableType":
    import rich.table
    from rich.console import Group
    from rich.text import Text

    grid = rich.table.Table(*table.headings, box=None, pad_edge=False)
    grid.columns[-1].overflow = "fold"
    for row in table.rows:
        grid.add_row(*(Text(cell, style=colour_of(cell) or "") for cell in row))
    return Group(Text(table.title, style="bold"), grid)
