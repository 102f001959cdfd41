"""The table of seats that a terminal shows during a run."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from queue import SimpleQueue
from typing import TYPE_CHECKING

from dao_core.errors import DaoError
from dao_core.events import Event
from dao_tmux.cli.output import colour_of, one_line

if TYPE_CHECKING:
    from rich.console import RenderableType

_REFRESH_S = 0.25
_ROWS_AROUND_TABLE = 6


@dataclass
class _Row:
    state: str = "waiting"
    began: float | None = None
    seconds: float | None = None
    vote: str = ""

    @property
    def time(self) -> str:
        if self.began:
            return f"{time.monotonic() - self.began:.0f} s"
        return "" if self.seconds is None else f"{self.seconds:.1f} s"


class LiveTable:
    """Draws from a thread of its own, so that neither rich nor a slow terminal delays a turn."""

    def __init__(self, seats: list[str], attach_command: Callable[[str], str | None]) -> None:
        self._rows = {seat: _Row() for seat in seats}
        self._attach_command = attach_command
        self._round = 1
        self._events: SimpleQueue[tuple[float, Event]] = SimpleQueue()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._draw_until_closed, daemon=True)

    def __enter__(self) -> "LiveTable":
        return self

    def __exit__(self, *error: object) -> None:
        self._closing.set()
        if self._thread.ident:
            self._thread.join()

    def update(self, event: Event) -> None:
        self._events.put((time.monotonic(), event))
        if not self._thread.ident:
            self._thread.start()

    def _draw_until_closed(self) -> None:
        self._closing.wait(0.1)  # The agents start first.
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
                while not self._events.empty():
                    at, event = self._events.get()
                    self._take(at, event)
                    if not event.type.startswith("turn.") and event.type != "run.finished":
                        console.print(str(event), style="dim")
                if closing:
                    return
                live.update(self._render(console.height - _ROWS_AROUND_TABLE), refresh=True)
                self._closing.wait(_REFRESH_S)

    def _take(self, at: float, event: Event) -> None:
        data = event.data
        if event.type == "turn.started":
            state = "running" if data["cause"] == "first" else f"running ({data['cause']})"
            self._rows[data["agentId"]] = _Row(state, began=at)
        elif event.type == "turn.ended":
            state = data["error"]["kind"] if data["error"] else "done"
            vote = one_line(" > ".join(data["ranking"]), 30) or data["vote"] or "absent"
            seconds = data["durationMs"] / 1000
            self._rows[data["agentId"]] = _Row(state, None, seconds, vote)
        elif event.type == "round.closed" and not data["stopReason"]:
            self._round = data["round"] + 1
            self._rows = {seat: _Row() for seat in self._rows}
        elif event.type == "run.resumed":
            self._round = data["round"]
            self._rows |= {seat: _Row("kept", vote=vote) for seat, vote in data["kept"].items()}
            self._rows |= {seat: _Row("running (adopted)", at) for seat in data["inFlight"]}

    def _render(self, room: int) -> "RenderableType":
        from rich.console import Group
        from rich.table import Table
        from rich.text import Text

        table = Table("seat", "state", "time", "vote", "watch", box=None, pad_edge=False)
        table.columns[-1].overflow = "fold"
        rows = list(self._rows.items())
        if len(rows) > room:
            rows = sorted(rows, key=lambda entry: not entry[1].began)[: max(room, 1)]
        for seat, row in rows:
            vote = Text(row.vote, style=colour_of(row.vote) or "")
            table.add_row(seat, row.state, row.time, vote, Text(self._watch(seat, row), "dim"))
        answered = sum(bool(row.vote) for row in self._rows.values())
        title = f"Round {self._round}: {answered} of {len(self._rows)} seats in"
        return Group(Text(title, style="bold"), table)

    def _watch(self, seat: str, row: _Row) -> str:
        with suppress(DaoError):
            return (row.began and self._attach_command(seat)) or ""
        return ""
