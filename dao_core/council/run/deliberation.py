"""Drives one run: asks the seats, closes each round, and records the verdict.

Every step is taken from the recorded state, so a resumed run and a new one follow the same path.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from dao_core.council.rules.briefing import Briefer
from dao_core.council.rules.prompt import ballot_prompt, check_prompt, repair_note
from dao_core.council.rules.rounds import Cause, RoundEnd, close_round, next_cause
from dao_core.council.rules.seats import Seat
from dao_core.council.run.attempts import SeatTurn
from dao_core.council.state.events import RoundClosed, RunFinished
from dao_core.council.state.journals import ProposalJournal
from dao_core.council.state.result import Result, result_of
from dao_core.council.state.run import RESULT_FILE, Attempt, Run
from dao_core.errors import RecordError, file_errors_as
from dao_core.model import sha256
from dao_core.record.journal import PENDING
from dao_core.settings.schema import Config
from dao_core.text import decode
from dao_core.turns.host import CommandHost, Outcome
from dao_core.turns.launch import Launch
from dao_core.turns.pool import Pool, Retries
from dao_core.turns.recorder import recorded_job
from dao_core.turns.redaction import redactor
from dao_core.turns.transcripts import read_transcript


class Task(NamedTuple):
    """One thing that a seat is asked in a round."""

    items: tuple[str, ...]
    prompt: Callable[[int, str | None], str]
    """From the attempt's number, and the note about a reply that could not be read."""


def ballot_tasks(run: Run) -> dict[str, list[Task]]:
    """What each seat is asked in the current round, where votes decide."""
    briefer = Briefer(run.terms, run.past(), run.objections)

    def prompt(seat: Seat, attempt: int, repair: str | None) -> str:
        if seat.check:
            return check_prompt(seat.id)
        return ballot_prompt(run.terms, run.proposal, briefer.brief(seat), attempt, repair)

    return {seat.id: [Task((), partial(prompt, seat))] for seat in run.terms.council}


class Deliberation:
    """A run that votes decide. A subclass may ask other things, and close rounds otherwise."""

    def __init__(
        self,
        journal: ProposalJournal,
        run: Run,
        launches: Mapping[str, Launch],
        pool: Pool,
        config: Config,
        then: Callable[[], None],
        stopped: Callable[[], bool],
    ) -> None:
        self._journal = journal
        self._run = run
        self._launches = launches
        self._pool = pool
        self._config = config
        self._then = then
        self._stopped = stopped

    def begin(self) -> None:
        """Submit what the current round still needs. The pool does the rest."""
        self._files = self._snapshot()
        self._open_round(stale=True)

    def _open_round(self, *, stale: bool) -> None:
        self._ask(ballot_tasks(self._run), self._close_round, stale=stale)

    def _round_end(self) -> RoundEnd:
        run, current = self._run, self._run.rounds[-1]
        before = run.rounds[-2].answers() if current.number > 1 else None
        return close_round(run.terms, current.number, current.answers(), before, run.usage())

    def _ask(
        self, tasks: Mapping[str, Sequence[Task]], then: Callable[[], None], *, stale: bool
    ) -> None:
        """Seats work side by side, each at one task at a time. `then` follows the last of all."""
        round, busy = self._run.rounds[-1], set(tasks)

        def go_on(seat: str, waiting: list[Task]) -> None:
            waiting = [task for task in waiting if self._cause(seat, task, stale=stale)]
            if waiting:
                retries = Retries(self._config.deliberation.retries)
                self._submit(seat, waiting[0], retries, partial(go_on, seat, waiting[1:]))
                return
            busy.remove(seat)
            if not busy:
                then()

        if not tasks:
            then()
        # Turns that may be running already hold slots, so they go first.
        for seat in sorted(tasks, key=lambda seat: not round.in_flight(seat)):
            running = round.attempts[seat][-1].start.items if round.in_flight(seat) else None
            go_on(seat, sorted(tasks[seat], key=lambda task: task.items != running))

    def _cause(self, seat: str, task: Task, *, stale: bool) -> Cause | None:
        attempts = self._run.rounds[-1].tasks(seat).get(task.items)
        if not (attempts and (last := attempts[-1].end)):
            return "first"
        causes = [attempt.start.cause for attempt in attempts]
        return next_cause(causes, last, self._run.terms.rules.repairs, stale=stale)

    def _submit(self, seat: str, task: Task, retries: Retries, then: Callable[[], None]) -> None:
        round = self._run.rounds[-1]
        turn: SeatTurn

        def next_attempt() -> SeatTurn:
            nonlocal turn
            cause = self._cause(seat, task, stale=False) or "retry"
            turn = SeatTurn(self._journal, self._run, seat, self._launches[seat], cause, task.items)
            if not round.in_flight(seat):
                repair = (
                    self._repair_note(round.tasks(seat)[task.items][-1])
                    if cause == "repair"
                    else None
                )
                turn.prompt = task.prompt(len(round.attempts.get(seat, ())) + 1, repair)
            return turn

        def ended(outcome: Outcome) -> None:
            if self._cause(seat, task, stale=outcome.found_ended and not turn.has_uncounted_ballot):
                self._submit(seat, task, retries, then)
            else:
                then()

        self._pool.submit(recorded_job(next_attempt, ended, retries))

    def _repair_note(self, last: Attempt) -> str:
        output = decode(self._journal.load(self._run.file(last.start, "output.md")))
        redact = redactor(self._launches[last.start.agent_id].env)
        reply = redact(read_transcript(last.start.format, output).text)
        return repair_note((last.end and last.end.problem) or "", reply)

    def _close_round(self) -> None:
        run, closed = self._run, self._round_end()
        was, self._files = self._files, self._snapshot()
        changed = (name for name in {*was, *self._files} if was.get(name) != self._files.get(name))
        self._journal.emit(
            RoundClosed(**dict(closed), stage=run.stage(), changed_files=tuple(sorted(changed))),
            run=run.number,
        )
        if closed.stop_reason:
            with self._journal.log.writing():  # No person's vote may slip between count and event.
                self._journal.refresh()
                self._finish()
            self._then()
        else:
            self._open_round(stale=False)

    def _snapshot(self) -> Mapping[str, str]:
        host, specs = self._pool.host, [launch.spec() for launch in self._launches.values()]
        if not isinstance(host, CommandHost) or any(spec.checkout for spec in specs):
            return {}
        return host.snapshot(specs) or {}

    def _finish(self) -> None:
        journal, run = self._journal, self._run
        result = result_of(journal, run)
        finished = RunFinished(
            verdict=result.verdict,
            stop_reason=result.stop_reason,
            tally=result.tally,
            checklist=any(turn.checklist for round in result.rounds for turn in round.turns)
            or bool(run.terms.review and run.terms.review.checklists),
            files=save_result(journal, run, result),
        )
        journal.emit(finished, run=run.number)
        publish_result(journal, run)


def save_result(journal: ProposalJournal, run: Run, result: Result) -> dict[str, str]:
    """Returns the `files` of its event. `publish_result` gives the file its name after that event,
    so that `verify` can tell a crash from an edit.
    """
    pending = f"{run.folder}/{RESULT_FILE}{PENDING}"
    return {RESULT_FILE: journal.save(pending, result.as_file(), sync=True)}


def publish_result(journal: ProposalJournal, run: Run) -> None:
    pending = journal.path(f"{run.folder}/{RESULT_FILE}{PENDING}")
    if run.finished and pending.exists():
        with file_errors_as(RecordError, "write the record"):
            if sha256(pending.read_bytes()) == run.result_hash:
                pending.replace(pending.with_name(RESULT_FILE))
            else:  # A crash came before its event.
                pending.unlink()
