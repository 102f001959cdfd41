"""Shows an evaluation on stderr while it goes on."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from dao_core.council.state.events import ProofStarted, TurnEnded, TurnStarted
from dao_core.evaluation.events import CaseScored
from dao_core.evaluation.plan import Estimate
from dao_core.evaluation.running import OnCaseEvent
from dao_core.record.events import Event
from dao_core.turns.usage import Usage, total
from dao_tmux.cli.live_display import LiveDisplay, Table, is_live
from dao_tmux.cli.output import note, one_line


@contextmanager
def evaluation_progress(estimates: Sequence[Estimate]) -> Iterator[OnCaseEvent]:
    """`estimates` gets its one entry before the first event. A terminal gets a live table too."""
    cases = _Cases(estimates)
    with LiveDisplay(cases.table) as display:

        def show(case: str | None, event: Event) -> None:
            if is_live():
                display.post(lambda: cases.update(case, event))
            elif line := cases.update(case, event):
                note(line)

        yield show


class _Cases:
    def __init__(self, estimates: Sequence[Estimate]) -> None:
        self._estimates = estimates
        self._stages: dict[str, str] = {}
        self._running: dict[str, set[str]] = {}
        self._scored = 0
        self._paid = Usage()

    def update(self, case: str | None, event: Event) -> str | None:
        """Returns a line for a case that is scored, and for a turn that has failed."""
        match event.payload:
            case TurnStarted() as start if case:
                self._stages[case] = start.stage or ""
                self._running.setdefault(case, set()).add(start.agent_id)
            case TurnEnded() as end if case:
                self._running.get(case, set()).discard(end.agent_id)
                if end.error:
                    return f"case {one_line(case)}, {event}"
            case ProofStarted() if case:
                self._stages[case] = "prove"
            case CaseScored(score=score, paid=paid):
                self._stages.pop(score.case, None)
                self._scored, self._paid = self._scored + 1, total([self._paid, paid])
                return f"[{self._count()}] {event}"
        return None

    def table(self, max_rows: int) -> Table:
        rows = [
            (one_line(case), stage, ", ".join(sorted(self._running.get(case, ()))))
            for case, stage in list(self._stages.items())[:max_rows]
        ]
        title = ", ".join(filter(None, [f"{self._count()} scored", self._paid.cost_text]))
        return Table(title, ("case", "stage", "running"), rows)

    def _count(self) -> str:
        estimate = self._estimates[0]
        return f"{estimate.cases_scored + self._scored}/{estimate.cases}"
