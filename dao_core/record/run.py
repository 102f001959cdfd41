"""A run's events, and the state that they add up to."""

from dataclasses import dataclass, field
from typing import cast, get_args

from dao_core.events import Event
from dao_core.host import Checkout, Failure
from dao_core.model import Model, Verdict, Vote
from dao_core.proposal import Proposal
from dao_core.rounds import Cause, PastRound, RoundClosed, StopReason
from dao_core.sitting import Sitting
from dao_core.tally import PersonVote, Tally
from dao_core.transcripts import TEXT
from dao_core.turn import Answer
from dao_core.usage import Usage, total


class RunStarted(Sitting):
    checkout: Checkout | None = None
    why: str | None = None
    """Why the run before was not used."""
    version: str


class RunResumed(Model):
    round: int
    kept: dict[str, Vote]
    in_flight: tuple[str, ...]


class RunStopped(Model):
    reason: str


class RunFinished(Model):
    verdict: Verdict
    stop_reason: StopReason
    tally: Tally
    checklist: bool
    """Whether the offline reviewer held a seat."""
    files: dict[str, str]


class TurnStarted(Model):
    agent_id: str
    round: int
    attempt: int
    cause: Cause
    launch: str
    """A digest of the command and the environment added to it."""
    checklist: bool = False
    agent: str | None = None
    model: str | None = None
    format: str = TEXT
    timeout_ms: int
    files: dict[str, str]

    @property
    def name(self) -> str:
        return attempt_name(self.round, self.agent_id, self.attempt)


class TurnEnded(Answer):
    agent_id: str
    round: int
    attempt: int
    exit_status: int | None
    sandboxed: bool = False
    worker: str | None = None
    caution: str | None = None
    duration_ms: int
    files: dict[str, str]

    @property
    def host_failure(self) -> Failure | None:
        """What the host reported, which cannot be recomputed from the reply."""
        kind = self.error.kind if self.error else None
        return cast(Failure, kind) if kind in get_args(Failure) else None


def attempt_name(round: int, agent_id: str, attempt: int) -> str:
    return f"round-{round}/{agent_id}/attempt-{attempt}"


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

    def answers(self) -> dict[str, TurnEnded]:
        """Each seat's last word. Only that attempt votes and sends messages."""
        ends = ((seat, attempts[-1].end) for seat, attempts in self.attempts.items())
        return {seat: end for seat, end in ends if end}


@dataclass
class Run:
    number: int
    sitting: RunStarted
    proposal: Proposal
    """The revision that it is about."""
    people: dict[str, PersonVote]
    """Their votes on that revision, which may come after the run has ended."""
    objections: dict[str, TurnEnded]
    """Each seat's ballot on the revision before, unless it was in favour."""
    rounds: list[Round] = field(default_factory=lambda: [Round(1)])
    finished: RunFinished | None = None
    stopped: bool = False

    @property
    def folder(self) -> str:
        return f"run-{self.number}"

    def file(self, attempt: TurnStarted, name: str) -> str:
        return f"{self.folder}/{attempt.name}/{name}"

    def past(self) -> list[PastRound]:
        return [PastRound(r.answers(), r.closed.messages) for r in self.rounds if r.closed]

    def attempts(self) -> list[Attempt]:
        everywhere = [a for r in self.rounds for attempts in r.attempts.values() for a in attempts]
        return list({attempt.start.name: attempt for attempt in everywhere}.values())

    def usage(self) -> Usage:
        return total(attempt.end.usage for attempt in self.attempts() if attempt.end)

    def apply(self, event: Event) -> None:
        current = self.rounds[-1]
        match event.type:
            case "turn.started":
                start = TurnStarted.model_validate(event.data)
                seat = self.sitting.seats[start.agent_id]
                current.attempts.setdefault(seat.id, []).append(Attempt(start))
            case "turn.ended":
                end = TurnEnded.model_validate(event.data)
                current.attempts[end.agent_id][end.attempt - 1].end = end
            case "round.closed":
                if current.answers().keys() != self.sitting.seats.keys():
                    raise LookupError("a seat has not had its turn")
                current.closed = RoundClosed.model_validate(event.data)
                if not current.closed.stop_reason:
                    # A check runs once, and its result stands in every round.
                    checks = (seat.id for seat in self.sitting.council if seat.check)
                    standing = {seat: list(current.attempts[seat]) for seat in checks}
                    self.rounds.append(Round(current.number + 1, standing))
            case "run.resumed":
                current.closed, self.finished, self.stopped = None, None, False
            case "run.stopped":
                self.stopped = True
            case "run.finished":
                if not (current.closed and current.closed.stop_reason):
                    raise LookupError("the last round is not closed")
                self.finished = RunFinished.model_validate(event.data)
