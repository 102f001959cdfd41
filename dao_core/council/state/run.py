"""What the events of one run of the council add up to."""

from dataclasses import dataclass, field

from dao_core.council.rules.proposal import Proposal
from dao_core.council.rules.rounds import PastRound, Stage
from dao_core.council.rules.tally import PersonVote
from dao_core.council.state.events import (
    FindingDismissed,
    ProofEnded,
    ProofsSkipped,
    ProofStarted,
    RoundClosed,
    RunFinished,
    RunResumed,
    RunStarted,
    RunStopped,
    TurnEnded,
    TurnStarted,
)
from dao_core.council.state.plans import DRAFTS
from dao_core.council.state.questions import ANSWERS
from dao_core.model import digest
from dao_core.record.events import Event
from dao_core.turns.host import turn_key
from dao_core.turns.usage import Usage, total

STAGES: tuple[Stage, ...] = ("find", "examine", "answer")
"""The rounds of a review that findings decide."""


@dataclass
class Attempt:
    start: TurnStarted
    end: TurnEnded | None = None


@dataclass
class Round:
    number: int
    attempts: dict[str, list[Attempt]] = field(default_factory=dict)
    closed: RoundClosed | None = None

    def in_flight(self, seat: str) -> bool:
        return any(attempt.end is None for attempt in self.attempts.get(seat, ()))

    def tasks(self, seat: str) -> dict[tuple[str, ...], list[Attempt]]:
        """A seat's attempts, by what they were asked about. Only a long review has several."""
        tasks: dict[tuple[str, ...], list[Attempt]] = {}
        for attempt in self.attempts.get(seat, ()):
            tasks.setdefault(attempt.start.items, []).append(attempt)
        return tasks

    def answers(self) -> dict[str, TurnEnded]:
        """Each seat's last word. Only that attempt votes and sends messages."""
        ends = ((seat, attempts[-1].end) for seat, attempts in self.attempts.items())
        return {seat: end for seat, end in ends if end}


@dataclass
class Run:
    number: int
    terms: RunStarted
    proposal: Proposal
    """The revision that it is about."""
    people: dict[str, PersonVote]
    """Their votes on that revision, which may come after the run has ended."""
    objections: dict[str, TurnEnded]
    """Each seat's ballot on the revision before, unless it was in favour."""
    rounds: list[Round] = field(default_factory=lambda: [Round(1)])
    finished: RunFinished | None = None
    result_hash: str | None = None
    """A dismissal writes the result anew."""
    stopped: bool = False
    mark: str = ""
    """In a review, a digest of its seed and of each ballot and proof so far."""
    proofs: dict[str, ProofEnded] = field(default_factory=dict)
    """The ends that count, by the name of the trial."""
    proof_starts: dict[str, ProofStarted] = field(default_factory=dict)
    """The latest of each trial."""
    proofs_in_flight: set[str] = field(default_factory=set)
    why_unproven: str = ""
    dismissals: list[FindingDismissed] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.terms.review and not self.mark:
            self.mark = digest("run", self.terms.seed)[:32]

    @property
    def folder(self) -> str:
        return f"run-{self.number}"

    def stage(self, seat: str | None = None) -> Stage | None:
        """What the current round is for, or that seat's turn in it. None where votes decide."""
        if not self.terms.review:
            return None
        return "check" if seat and self.terms.seats[seat].check else STAGES[len(self.rounds) - 1]

    def file(self, attempt: TurnStarted, name: str) -> str:
        return f"{self.folder}/{attempt.name}/{name}"

    def past(self) -> list[PastRound]:
        return [PastRound(r.answers(), r.closed.messages) for r in self.rounds if r.closed]

    def attempts(self) -> list[Attempt]:
        everywhere = [a for r in self.rounds for attempts in r.attempts.values() for a in attempts]
        return list({attempt.start.name: attempt for attempt in everywhere}.values())

    def has_failed_turn(self) -> bool:
        tasks = (
            task for r in self.rounds for seat in r.attempts for task in r.tasks(seat).values()
        )
        return any(not (task[-1].end and task[-1].end.vote) for task in tasks)

    def usage(self) -> Usage:
        return total(attempt.end.usage for attempt in self.attempts() if attempt.end)

    def reopen(self) -> None:
        self.rounds[-1].closed, self.finished, self.stopped = None, None, False

    def apply(self, event: Event) -> None:
        current = self.rounds[-1]
        if self.mark and _bears_on_findings(event):
            self.mark = digest(self.mark, event.time, event.turn)[:32]
        match event.payload:
            case TurnStarted() as start:
                seat = self.terms.seats[start.agent_id]
                current.attempts.setdefault(seat.id, []).append(Attempt(start))
            case TurnEnded() as end:
                current.attempts[end.agent_id][end.attempt - 1].end = end
            case RoundClosed() as closed:
                self._close_round(closed)
            case RunResumed():
                self.reopen()
            case RunStopped():
                self.stopped = True
            case RunFinished() as finished:
                if not (current.closed and current.closed.stop_reason):
                    raise LookupError("the last round is not closed")
                self.finished, self.result_hash = finished, finished.files.get(RESULT_FILE)
            case _:
                self._apply_to_findings(event)

    def _apply_to_findings(self, event: Event) -> None:
        match event.payload:
            case ProofStarted() as start:
                self.proof_starts[start.name], self.why_unproven = start, ""
                self.proofs_in_flight.add(start.name)
            case ProofEnded() as end:
                self.proofs_in_flight.remove(end.name)
                if end.counts:
                    self.proofs[end.name] = end
            case ProofsSkipped() as skipped:
                self.why_unproven = skipped.reason
            case FindingDismissed() as dismissed:
                self.dismissals.append(dismissed)
                self.result_hash = dismissed.files.get(RESULT_FILE)

    def _close_round(self, closed: RoundClosed) -> None:
        current, votes_decide = self.rounds[-1], not self.terms.review
        asked = self.terms.seats if votes_decide else current.attempts
        if current.answers().keys() != asked.keys():
            raise LookupError("a seat has not had its turn")
        current.closed = closed
        if not closed.stop_reason:
            # A check runs once, and its vote stands in every round.
            checks = (seat.id for seat in self.terms.council if seat.check and votes_decide)
            carried_over = {seat: list(current.attempts[seat]) for seat in checks}
            self.rounds.append(Round(current.number + 1, carried_over))


def _bears_on_findings(event: Event) -> bool:
    if isinstance(event.payload, TurnEnded):
        return bool(event.payload.vote)
    return isinstance(event.payload, ProofEnded | ProofsSkipped)


RESULT_FILE = "result.json"
REPLIES = "run-*/round-*/*/attempt-*/output.md"
_PROOF_OUTPUTS = "run-*/proofs/*/attempt-*/output.md"
LATE_FILES = (f"run-*/{RESULT_FILE}", REPLIES, ANSWERS, DRAFTS, _PROOF_OUTPUTS)
"""The output of gates is left out: a check that was interrupted leaves it with no event."""


def key_of(run: Run, start: TurnStarted) -> str:
    return turn_key(run.terms.key_seed, start.name, start.files["prompt.md"])
