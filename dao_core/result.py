"""What a run decided, derived from its events."""

from typing import Any

from dao_core.cautions import cautions, is_checklist
from dao_core.ending import TurnError
from dao_core.model import FORMAT, Model, Number, Verdict, Vote
from dao_core.record.history import Attempt, Round, Run
from dao_core.record.proposals import ProposalJournal
from dao_core.rounds import StopReason, votes_of
from dao_core.routing import Message
from dao_core.tally import Tally, count_votes
from dao_core.usage import Usage, total


class Turn(Model):
    """One seat's part in one round. Either `vote` or `error` is set."""

    agent_id: str
    vote: Vote | None
    reasoning: str | None
    error: TurnError | None
    duration_ms: int
    attempts: int
    scores: dict[str, Number]
    risk_score: Number | None
    checklist: bool
    agent: str | None
    model: str | None
    sandboxed: bool
    usage: Usage
    """Of all its attempts in this round."""
    output: str
    """The raw reply, relative to the folder that holds `.dao/`."""


class RoundResult(Model):
    round: int
    tally: Tally
    turns: tuple[Turn, ...]
    messages: tuple[Message, ...]


class Move(Model):
    agent_id: str
    blind_vote: Vote
    final_vote: Vote


class Result(Model):
    format: int = FORMAT
    proposal_id: int
    title: str
    run: int
    verdict: Verdict
    reason: str
    stop_reason: StopReason
    warnings: tuple[str, ...]
    tally: Tally
    blind_verdict: Verdict
    blind_tally: Tally
    moved: tuple[Move, ...]
    usage: Usage
    weights: dict[str, Number]
    rounds: tuple[RoundResult, ...]
    record: str
    """The proposal's folder in the record, relative to the folder that holds `.dao/`."""


def result_of(journal: ProposalJournal, run: Run) -> Result:
    """The result of a run whose last round is closed."""
    sitting, last = run.sitting, run.rounds[-1]
    if not (last.closed and last.closed.stop_reason):
        raise ValueError("the run has not ended")
    record = journal.workspace.relative(journal.folder)
    rounds = tuple(_round(run, round, record) for round in run.rounds)
    blind_votes, final_votes = votes_of(run.rounds[0].answers()), votes_of(last.answers())
    blind = count_votes(sitting.council, blind_votes, sitting.rules)
    final = count_votes(sitting.council, final_votes, sitting.rules)
    return Result(
        proposal_id=journal.state.proposal_id,
        title=journal.state.proposal.title,
        run=run.number,
        verdict=final.verdict,
        reason=final.reason,
        stop_reason=last.closed.stop_reason,
        warnings=final.warnings + cautions(run),
        tally=final.tally,
        blind_verdict=blind.verdict,
        blind_tally=blind.tally,
        moved=tuple(
            Move(agent_id=seat, blind_vote=blind_votes[seat], final_vote=final_votes[seat])
            for seat in sitting.seats
            if seat in blind_votes and final_votes.get(seat) not in (None, blind_votes[seat])
        ),
        usage=run.usage(),
        weights={seat.id: seat.weight for seat in sitting.council},
        rounds=rounds,
        record=record,
    )


def _round(run: Run, round: Round, record: str) -> RoundResult:
    assert round.closed
    return RoundResult(
        round=round.number,
        tally=round.closed.tally,
        turns=tuple(_turn(run, round.attempts[seat], record) for seat in run.sitting.seats),
        messages=round.closed.messages,
    )


def _turn(run: Run, attempts: list[Attempt], record: str) -> Turn:
    last = attempts[-1]
    assert last.end
    read: dict[str, Any] = dict(last.end)
    return Turn.model_validate(
        read
        | {
            "attempts": len(attempts),
            "checklist": is_checklist(last),
            "agent": last.start.agent,
            "model": last.start.model,
            "usage": total(attempt.end.usage for attempt in attempts if attempt.end),
            "output": f"{record}/{run.file(last.start, 'output.md')}",
        }
    )
