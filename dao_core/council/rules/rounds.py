"""What comes next: for a seat within its round, and for the run once a round is in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from dao_core.council.rules.answer import Answer
from dao_core.council.rules.counting import count_round
from dao_core.council.rules.routing import Message, as_undelivered, route
from dao_core.council.rules.tally import Tally
from dao_core.council.rules.terms import Terms
from dao_core.model import Model, Vote
from dao_core.turns.usage import Usage

Cause = Literal["first", "repair", "retry"]
StopReason = Literal[
    "no-quorum", "unanimous", "stable", "max-rounds", "budget", "settled", "check-failed"
]
Stage = Literal["check", "find", "examine", "answer"]
"""What a turn or a round is for, in a review that findings decide."""
Answers = Mapping[str, Answer]


class RoundEnd(Model):
    round: int
    tally: Tally
    messages: tuple[Message, ...]
    stop_reason: StopReason | None


@dataclass(frozen=True)
class PastRound:
    answers: Answers
    messages: Sequence[Message]


def next_cause(causes: Sequence[Cause], last: Answer, repairs: int, *, stale: bool) -> Cause | None:
    """Why a seat needs another attempt in this round, if it does.

    `stale` says that the last attempt ended before this command began. Running the command again
    is how a user asks for a failed turn to be tried anew.
    """
    if not last.error:
        return None
    repairs_used = next(n for n, cause in enumerate(reversed(causes)) if cause != "repair")
    if last.error.kind == "unreadable" and repairs_used < repairs:
        return "repair"
    return "retry" if stale or last.error.kind == "cancelled" else None


def close_round(
    terms: Terms, number: int, answers: Answers, before: Answers | None, spent: Usage
) -> RoundEnd:
    votes = _positions(answers)
    tally = count_round(terms, answers).tally
    messages = route(terms, number, {seat: answer.letters for seat, answer in answers.items()})
    settled = all(message.status == "refused" for message in messages)
    stop: StopReason | None = None
    if not tally.quorum_met:
        stop = "no-quorum"
    elif settled and len(votes) == len(terms.council) and len(set(votes.values())) == 1:
        stop = "unanimous"
    elif settled and before is not None and votes == _positions(before):
        stop = "stable"
    elif number >= terms.rules.rounds:
        stop = "max-rounds"
    elif terms.rules.is_budget_spent(spent):
        stop = "budget"
    routed = as_undelivered(messages) if stop else messages
    return RoundEnd(round=number, tally=tally, messages=tuple(routed), stop_reason=stop)


def _positions(answers: Answers) -> dict[str, object]:
    return {seat: (answer.vote, answer.ranking) for seat, answer in answers.items() if answer.vote}


def votes_of(answers: Answers) -> dict[str, Vote]:
    return {seat: answer.vote for seat, answer in answers.items() if answer.vote}
