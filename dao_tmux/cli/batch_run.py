"""`dao deliberate --all`: one progress view for many proposals, and a summary."""

import sys
from collections import Counter
from dataclasses import dataclass, field

import click

from dao_core.council.reports.verdict_words import notes_of
from dao_core.council.run.batch import Batch, deliberate_all
from dao_core.council.state.events import (
    ProofStarted,
    RoundClosed,
    RunFinished,
    RunResumed,
    TurnEnded,
    TurnStarted,
)
from dao_core.council.state.result import Result
from dao_core.council.state.warnings import CHECKLIST_NOTICE
from dao_core.record.events import Event
from dao_core.turns.usage import total
from dao_tmux.cli.council_run import EXIT_STATUS, CouncilRun
from dao_tmux.cli.live_display import LiveDisplay, Table, is_live
from dao_tmux.cli.output import columns, note, one_line, print_json, styled
from dao_tmux.cli.result_text import usage_text
from dao_tmux.cli.signals import stop_on_signals


def run_batch(run: CouncilRun, *, fresh: bool, as_json: bool) -> int:
    proposals = _ProposalTable()

    def on_event(proposal_id: int, event: Event) -> None:
        if live:
            display.post(lambda: proposals.update(proposal_id, event))
        else:
            note(f"#{proposal_id} {event}")

    def on_result(result: Result) -> None:
        if as_json:
            print_json(result.to_dict(), indent=None)

    # JSON lines on the same terminal would be drawn over.
    live = is_live() and not (as_json and sys.stdout.isatty())
    with stop_on_signals() as stop, LiveDisplay(proposals.table) as display:
        batch = deliberate_all(
            adapter=run.host,
            work_dir=run.workspace.root,
            on_event=on_event,
            on_result=on_result,
            config=run.config,
            fresh=fresh,
            stop=stop,
        )
    click.echo("\n".join(_summary(batch)), err=as_json)
    statuses = [EXIT_STATUS[result.verdict] for result in batch.results]
    return EXIT_STATUS["undecided"] if batch.skipped else max(statuses, default=0)


def _summary(batch: Batch) -> list[str]:
    results = sorted(batch.results, key=lambda result: result.proposal_id)
    lines = columns([_row(result) for result in results])
    lines += [
        f"#{r.proposal_id}: {one_line(s, 600)}" for r in results if r.fail_on for s in notes_of(r)
    ]
    lines += [f"Left out: {one_line(reason, 600)}" for reason in batch.skipped]
    counts = Counter(result.verdict for result in results)
    verdicts = ", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items()))
    spent = usage_text(total(result.usage for result in results))
    lines.append("; ".join(filter(None, [verdicts or "No open proposal was deliberated", spent])))
    if any(turn.checklist for result in results for turn in result.ballots):
        lines.append(f"Note: votes came from {CHECKLIST_NOTICE}.")
    return lines


def _row(result: Result) -> list[str]:
    detail = one_line(result.winner or "", 40) or f"{result.tally.approval_score}% approve"
    if result.verdict == "undecided" or result.fail_on:
        detail = one_line(result.reason, 60)
    return [str(result.proposal_id), styled(result.verdict), one_line(result.title, 60), detail]


@dataclass
class _Progress:
    round: int = 1
    running: set[str] = field(default_factory=set)
    votes: dict[str, str] = field(default_factory=dict)
    stage: str | None = None


def _shown(vote: str | None, stage: str | None) -> str:
    """Where findings decide, a vote only says that the seat has answered."""
    return "answered" if vote and stage else vote or "absent"


class _ProposalTable:
    def __init__(self) -> None:
        self._in_progress: dict[int, _Progress] = {}
        self._decided = 0

    def update(self, proposal_id: int, event: Event) -> str | None:
        """Returns a line to print when a proposal is decided."""
        progress = self._in_progress.setdefault(proposal_id, _Progress())
        match event.payload:
            case TurnStarted() as start:
                progress.stage = start.stage
                progress.running.add(start.agent_id)
            case TurnEnded() as end:
                progress.running.discard(end.agent_id)
                progress.votes[end.agent_id] = _shown(end.vote, end.stage)
            case RoundClosed() as closed:
                self._in_progress[proposal_id] = _Progress(closed.round + 1)
            case ProofStarted():
                progress.stage = "prove"
            case RunResumed(round=round, in_flight=running, kept=kept, stage=stage):
                votes = {seat: _shown(vote, stage) for seat, vote in kept.items()}
                self._in_progress[proposal_id] = _Progress(round, {*running}, votes, stage)
            case RunFinished():
                del self._in_progress[proposal_id]
                self._decided += 1
                return f"#{proposal_id} {event}"
        return None

    def table(self, max_rows: int) -> Table:
        busiest = sorted(self._in_progress.items(), key=lambda entry: not entry[1].running)
        rows = [
            (
                f"#{proposal_id}",
                progress.stage or str(progress.round),
                str(len(progress.running)),
                ", ".join(
                    f"{n} {vote}" for vote, n in sorted(Counter(progress.votes.values()).items())
                ),
            )
            for proposal_id, progress in busiest[:max_rows]
        ]
        title = f"{self._decided} ended, {len(self._in_progress)} in session"
        return Table(title, ("proposal", "round", "running", "votes"), rows)
