"""The table of seats that a terminal shows during a run."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from dao_core.errors import DaoError
from dao_core.events import Event
from dao_tmux.cli.live_display import Table
from dao_tmux.cli.output import one_line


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


class SeatTable:
    def __init__(self, seats: list[str], attach_command: Callable[[str], str | None]) -> None:
        self._rows = {seat: _Row() for seat in seats}
        self._attach_command = attach_command
        self._round = 1

    def take(self, at: float, event: Event) -> str | None:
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
        return None if event.type.startswith(("turn.", "run.finished")) else str(event)

    def table(self, room: int) -> Table:
        shown = list(self._rows.items())
        if len(shown) > room:
            shown = sorted(shown, key=lambda entry: not entry[1].began)[:room]
        rows = [(seat, r.state, r.time, r.vote, self._watch(seat, r)) for seat, r in shown]
        answered = sum(bool(row.vote) for row in self._rows.values())
        title = f"Round {self._round}: {answered} of {len(self._rows)} seats in"
        return Table(title, ("seat", "state", "time", "vote", "watch"), rows)

    def _watch(self, seat: str, row: _Row) -> str:
        with suppress(DaoError):
            return (row.began and self._attach_command(seat)) or ""
        return ""
