"""What `dao stats` prints."""

from collections.abc import Sequence

from dao_core.council.reports.finding_stats import Fates
from dao_core.council.reports.stats import DebateStats, SeatStats, Stats
from dao_core.text import counted
from dao_core.turns.usage import Usage
from dao_tmux.cli.output import columns, one_line, paragraphs

_STATUSES = ("confirmed", "fixed", "refuted", "dismissed", "unsettled")
_TURN_HEADINGS = ["seat", "turns", "failures", "votes changed", "time", "cost"]


def stats_text(stats: Stats) -> str:
    turns = columns([_TURN_HEADINGS, *map(_turn_row, stats.seats)])
    return paragraphs(*_findings(stats.seats), turns, _debate(stats.debate))


def _findings(seats: Sequence[SeatStats]) -> list[list[str]]:
    if not any(seat.findings.total for seat in seats):
        return []
    notes = ["A finding held up if it is confirmed or fixed. Each counts once for its change."]
    fates: Sequence[str] = _STATUSES
    if any(seat.findings.unjudged for seat in seats):
        fates = (*fates, "unjudged")
        notes.append("Where votes decide a review, its findings are unjudged.")
    rows = [
        [
            _name(seat),
            *(str(getattr(seat.findings, each)) for each in ("total", *fates)),
            _alone(seat.found_alone),
        ]
        for seat in seats
    ]
    return [columns([["seat", "findings", *fates, "found alone"], *rows]), notes]


def _alone(fates: Fates) -> str:
    counts = ((fates.held_up, "held up"), (fates.refuted, "refuted"))
    outcomes = ", ".join(f"{count} {word}" for count, word in counts if count)
    return f"{fates.total} ({outcomes})" if outcomes else str(fates.total)


def _name(seat: SeatStats) -> str:
    return one_line(seat.agent_id) + " (checklist)" * seat.checklist


def _turn_row(seat: SeatStats) -> list[str]:
    return [
        _name(seat),
        str(seat.turns),
        str(seat.failures),
        str(seat.votes_changed),
        f"{seat.duration_ms / 1000:.1f} s",
        _cost(seat.usage),
    ]


def _debate(debate: DebateStats) -> list[str]:
    checklist = f" ({debate.checklist_runs} with a checklist)" if debate.checklist_runs else ""
    ended = f"{counted(debate.runs, 'run')} ended{checklist}"
    if not debate.turns:  # Examining findings is no debate.
        return [f"{ended}."]
    return [
        f"{ended}, {debate.debated} after a debate. "
        f"Debate changed the blind verdict in {debate.changed_verdict} of {debate.debated}.",
        f"The rounds after the first took {counted(debate.turns, 'turn')} and "
        f"{debate.duration_ms / 1000:.1f} s of the seats' time. Cost: {_cost(debate.usage)}.",
    ]


def _cost(usage: Usage) -> str:
    return usage.cost_text or "not reported"
