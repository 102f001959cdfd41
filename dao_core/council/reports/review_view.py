"""What the views draw of a review that findings decide, in place of tallies and votes."""

from collections.abc import Iterator
from functools import cached_property

from dao_core.council.reports.evidence import groups_of, stands
from dao_core.council.reports.verdict_words import (
    failed_checks,
    people_of,
    proceedings_of,
    reason_of,
)
from dao_core.council.state.events import TurnEnded
from dao_core.council.state.journals import ProposalJournal
from dao_core.council.state.result import Result
from dao_core.council.state.review import FIND, ReviewState
from dao_core.council.state.run import STAGES, Round, Run
from dao_core.review.findings import Finding
from dao_core.text import counted
from dao_core.turns.host import turn_key
from dao_core.view.blocks import Column, Table, Template, TurnView
from dao_core.view.model import Section
from dao_core.view.text import Mark, Span, Text, Tone, code

_NOT_ASKED = Mark("waiting", "not asked")
_TRIAL_TONES: dict[str, Tone] = {"passed": "good", "failed": "bad", "running": "running"}


def awaited_seats(review: ReviewState) -> list[str]:
    """Those whose turns the current round still needs. Checks run before any model is asked."""
    round = review.run.rounds[-1]
    if round.closed:
        return []
    if round.number == FIND:
        checks = [check for check in review.checks if check not in round.answers()]
        if checks or review.has_failed_check():
            return checks
    return [
        seat
        for seat, items in review.due(round.number).items()
        if round.in_flight(seat) or set(items).difference(*round.tasks(seat))
    ]


def mark_of_turn(end: TurnEnded) -> Mark:
    """For a turn that has a ballot."""
    tone: Tone = "good"
    if end.stage == "check" and end.vote == "against":
        tone = "bad"
    elif end.stage == "find" and (end.findings or end.vote != "for"):
        tone = "warning"
    return Mark(tone, end.outcome)


class ReviewView:
    def __init__(self, run: Run, result: Result | None, *, live: bool) -> None:
        self._run, self._result, self._live = run, result, live
        self._review = ReviewState(run)

    @cached_property
    def awaited(self) -> list[str]:
        return awaited_seats(self._review)

    @cached_property
    def _findings(self) -> tuple[Finding, ...]:
        review = self._review
        return self._result.findings if self._result else review.findings(review.ledger())

    @property
    def stage(self) -> str:
        if self.awaited:
            return self._run.stage(self.awaited[0]) or ""
        is_proving = len(self._run.rounds) == FIND and self._review.terms.prove
        return "prove" if is_proving else self._run.stage() or ""

    def summary(self) -> Text:
        if self._result:
            return reason_of(self._result)
        waiting = f"waiting for {', '.join(self.awaited)}" if self.awaited else "running"
        return f"{self.stage.capitalize()}: {waiting}. No finding is final before the verdict."

    def notices(self) -> list[Text]:
        if not (result := self._result):
            return []
        settle: list[Text] = [["To settle it: ", code(result.next)]] if result.next else []
        return [*settle, *people_of(result)]

    def progress(self) -> list[str]:
        stage = self.stage if self._live else f"stopped in {self.stage}"
        if self._live and self.awaited:
            stage += f", {len(self.awaited)} to come"
        counts = (f"{len(g.accounts)} {g.heading.lower()}" for g in groups_of(self._findings))
        return [self._result.verdict if self._result else stage, ", ".join(counts) or "no findings"]

    def proof_turns(self, journal: ProposalJournal) -> Iterator[TurnView]:
        """The latest attempt of each run of a proof. They end the first round."""
        run = self._run
        for name, start in run.proof_starts.items():
            end, attempt = run.proofs.get(name), f"proofs/{name}/attempt-{start.attempt}"
            is_running = self._live and name in run.proofs_in_flight
            label = end.trial if end else "running" if is_running else "unfinished"
            yield TurnView(
                seat="proofs",
                folder=f"{run.folder}/{attempt}",
                heading=f"proof {name}",
                mark=Mark(_TRIAL_TONES.get(label, "absent"), label),
                ending=None if name in run.proofs_in_flight else label,
                note=name,
                live_folder=journal.workspace.turns_dir / journal.name / f"proof.{name}",
                key=turn_key(run.terms.key_seed, attempt, start.files["prompt.md"]),
                duration_ms=end.duration_ms if end else None,
                is_check=True,
            )

    def findings_section(self) -> Section:
        review, result = self._review, self._result
        values = {
            "groups": groups_of(self._findings),
            "checks": failed_checks(result) if result else [],
            "diff": review.change.diff,
            "is_final": bool(result),
        }
        return Section("findings", "Findings", [Template("review/findings", values)])

    def diff_section(self) -> Section:
        values = {
            "diff": self._review.change.diff,
            "findings": [*filter(stands, self._findings)],
            "excluded": {each.file for each in self._review.terms.excluded},
        }
        return Section("diff", "Diff", [Template("review/diff", values)])

    def seats_section(self) -> Section:
        run, usage = self._run, self._run.usage()
        rounds = [r for r in run.rounds if r.attempts or r.number == FIND or not r.closed]
        columns = [Column("Seat"), *(Column(STAGES[r.number - 1].capitalize()) for r in rounds)]
        rows: list[list[Text]] = []
        for seat in run.terms.council:
            role = (
                "check" if seat.check else "veto" if seat.veto else "" if seat.weight else "advises"
            )
            name: Text = [seat.id, " ", Span("aside", role)] if role else seat.id
            rows.append([name, *(self._cell(seat.id, round) for round in rounds)])
        notes = list(proceedings_of(self._result)) if self._result else []
        values = {"notes": notes, "cost": usage.cost_text}
        return Section("seats", "Seats", [Table(columns, rows), Template("review/notes", values)])

    def _cell(self, seat: str, round: Round) -> Mark:
        """A seat that had several parts is shown by its worst, and by all that it reported."""
        is_current = round is self._run.rounds[-1]
        if round.in_flight(seat):
            return Mark("running", "thinking") if self._live else Mark("waiting", "unfinished")
        if is_current and self.is_still_to_come(seat):
            return Mark("waiting", "waiting" if self._live else "unfinished")
        ends = [task[-1].end for task in round.tasks(seat).values() if task[-1].end]
        if errors := [end.error for end in ends if end.error]:
            return Mark("absent", f"absent ({errors[0].kind})")
        if not ends:
            return _NOT_ASKED
        whole = {
            "findings": [finding for end in ends for finding in end.findings],
            "examinations": [line for end in ends for line in end.examinations],
        }
        worst = next((end for end in ends if end.vote != "for"), ends[0])
        mark = mark_of_turn(worst.model_copy(update=whole))
        parts = f", in {counted(len(ends), 'part')}" if len(ends) > 1 else ""
        return mark._replace(label=mark.label + parts)

    def is_still_to_come(self, seat: str) -> bool:
        is_after_checks = self.stage == "check" and seat in self._review.due(FIND)
        return seat in self.awaited or is_after_checks
