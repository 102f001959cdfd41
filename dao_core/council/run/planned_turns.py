"""The turns that a run is known to have ahead of it, with the prompts that it would send."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from dao_core.council.run.deliberation import Task, ballot_tasks
from dao_core.council.run.review_tasks import ReviewTasks
from dao_core.council.state.review import ANSWER, EXAMINE, FIND, ReviewState
from dao_core.council.state.run import Run
from dao_core.model import Model
from dao_core.review.scope import size
from dao_core.turns.launch import Launch


class PlannedTurn(Model):
    round: int
    bytes: int
    files: tuple[str, ...] = ()
    """Where findings decide: the files that it reads, or else the findings that it examines."""
    findings: tuple[str, ...] = ()
    prompt: str


class AlreadyRead(Model):
    """What an earlier run or push has paid for."""

    files: tuple[str, ...] = ()
    bytes: int = 0


class SeatCost(Model):
    turns: tuple[PlannedTurn, ...] = ()
    already_read: AlreadyRead = AlreadyRead()


class Later(Model):
    """The most that later rounds can add, if what each seat is asked in one fits a prompt."""

    purpose: Literal["debate", "examining"]
    turns: int
    bytes: int | None
    """None in a debate, whose prompts grow with the replies."""


def planned_turns(
    run: Run, launches: Mapping[str, Launch], *, is_due: bool = True
) -> tuple[dict[str, SeatCost], Later]:
    if run.terms.review:
        return _of_review(ReviewState(run), launches, is_due=is_due)
    return _of_votes(run, is_due=is_due)


def _of_votes(run: Run, *, is_due: bool) -> tuple[dict[str, SeatCost], Later]:
    round, seats = run.rounds[-1].number, {}
    for seat, tasks in ballot_tasks(run).items() if is_due else ():
        if not run.terms.seats[seat].check:
            prompts = (prompt for _, prompt in _unanswered(run, round, seat, tasks))
            turns = (PlannedTurn(round=round, bytes=size(each), prompt=each) for each in prompts)
            seats[seat] = SeatCost(turns=tuple(turns))
    most = (run.terms.rules.rounds - round) * len(seats)
    return seats, Later(purpose="debate", turns=most, bytes=None)


def _of_review(
    review: ReviewState, launches: Mapping[str, Launch], *, is_due: bool
) -> tuple[dict[str, SeatCost], Later]:
    """The findings that stand from an earlier push are examined whatever else is found."""
    run, now = review.run, review.run.rounds[-1].number
    rounds = range(now, ANSWER + 1 if run.terms.rules.rounds > 1 else EXAMINE) if is_due else ()
    turns: dict[str, list[PlannedTurn]] = {s.id: [] for s in run.terms.council if not s.check}
    tasks = {round: ReviewTasks(review, launches, round) for round in rounds}
    for round in (round for round in rounds if round <= max(now, EXAMINE)):
        for seat, asked in tasks[round].by_seat().items():
            turns[seat] += (_turn(review, round, *t) for t in _unanswered(run, round, seat, asked))
    more_turns = more_bytes = 0
    has_examiner = len(turns) > 1 or review.terms.earlier.findings
    may_find = any(turns.values()) or any(map(run.rounds[-1].in_flight, run.rounds[-1].attempts))
    if has_examiner and (may_find or review.terms.prove or now > FIND):
        for round, seat in ((r, seat) for r in rounds if r > now for seat in review.panel.seats):
            known = [turn.bytes for turn in turns[seat] if turn.round == round]
            more_turns += not known
            more_bytes += tasks[round].longest_prompt(seat) * (len(known) or 1) - sum(known)
    unread = review.due(FIND) if is_due else {}
    seats = {
        seat: SeatCost(turns=tuple(own), already_read=_already_read(review, unread.get(seat, ())))
        for seat, own in turns.items()
    }
    return seats, Later(purpose="examining", turns=more_turns, bytes=more_bytes)


def _unanswered(
    run: Run, round: int, seat: str, tasks: Sequence[Task]
) -> Iterator[tuple[tuple[str, ...], str]]:
    """The items and the prompt of each task that has no ballot, and no turn in flight."""
    attempts = run.rounds[round - 1].tasks(seat) if round <= len(run.rounds) else {}
    for task in tasks:
        made = attempts.get(task.items)
        if not made or (made[-1].end and made[-1].end.error):
            yield task.items, task.prompt(1, None)


def _turn(review: ReviewState, round: int, items: tuple[str, ...], prompt: str) -> PlannedTurn:
    if round > FIND:
        return PlannedTurn(round=round, bytes=size(prompt), findings=items, prompt=prompt)
    files = dict.fromkeys(review.pieces[key].file for key in items)
    return PlannedTurn(round=round, bytes=size(prompt), files=tuple(files), prompt=prompt)


def _already_read(review: ReviewState, unread: Sequence[str]) -> AlreadyRead:
    skipped = review.pieces.keys() - unread
    pieces = [piece for key, piece in review.pieces.items() if key in skipped]
    files = dict.fromkeys(piece.file for piece in pieces)
    return AlreadyRead(files=tuple(files), bytes=sum(size(piece.text) for piece in pieces))
