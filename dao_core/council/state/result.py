"""What a run decided, derived from its events."""

from dataclasses import replace
from posixpath import basename
from typing import Any

from dao_core.council.rules.answer import Answer
from dao_core.council.rules.counting import count_round
from dao_core.council.rules.rounds import Answers, StopReason
from dao_core.council.rules.routing import Message
from dao_core.council.rules.schulze import Election
from dao_core.council.rules.scores import Score, score_of
from dao_core.council.rules.tally import PersonVote, Tally
from dao_core.council.state.events import FindingDismissed, Staged
from dao_core.council.state.findings import voted_findings
from dao_core.council.state.journals import ProposalJournal
from dao_core.council.state.review import FIND, ReviewState
from dao_core.council.state.run import Attempt, Round, Run
from dao_core.council.state.warnings import is_checklist, warnings_about
from dao_core.limits import MAX_PROOFS
from dao_core.model import FORMAT, Model, Number, Verdict, Vote, as_number
from dao_core.review.diff import DiffReader, changed_files
from dao_core.review.exclusions import Excluded
from dao_core.review.findings import Finding
from dao_core.review.gate import Gate
from dao_core.text import counted
from dao_core.turns.outcome import TurnError
from dao_core.turns.usage import Usage, total


class Turn(Staged):
    """One seat's part in one round. Either `vote` or `error` is set."""

    agent_id: str
    vote: Vote | None
    reasoning: str | None
    error: TurnError | None
    duration_ms: int
    attempts: int
    scores: dict[str, Number]
    risk_score: Number | None
    ranking: tuple[str, ...]
    data: Any
    checklist: bool
    agent: str | None
    model: str | None
    sandboxed: bool
    worker: str | None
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
    blind_ranking: tuple[str, ...]
    final_ranking: tuple[str, ...]


class Result(Model):
    format: int = FORMAT
    proposal_id: int
    title: str
    revision: int
    run: int
    verdict: Verdict
    reason: str
    stop_reason: StopReason
    warnings: tuple[str, ...]
    tally: Tally
    blind_verdict: Verdict
    blind_tally: Tally
    moved: tuple[Move, ...]
    people: tuple[PersonVote, ...]
    winner: str | None
    blind_winner: str | None
    pairwise: dict[str, dict[str, Number]] | None
    """`pairwise[a][b]` is the weight that ranked option a above option b."""
    findings: tuple[Finding, ...]
    score: Score | None
    usage: Usage
    weights: dict[str, Number]
    rounds: tuple[RoundResult, ...]
    record: str
    """The proposal's folder in the record, relative to the folder that holds `.dao/`."""
    fail_on: str | None = None
    """Set where findings decide. The tally then only shows how the seats voted."""
    excluded: tuple[Excluded, ...] = ()
    continues: int | None = None
    """The proposal whose review this one went on from."""
    next: str | None = None
    """The command that would settle an undecided review."""

    def as_file(self) -> bytes:
        return self.model_dump_json(indent=2).encode() + b"\n"

    @property
    def ballots(self) -> tuple[Turn, ...]:
        """The turns whose votes it shows. Where findings decide, those after the first are void."""
        return self.rounds[0 if self.fail_on else -1].turns


def result_of(journal: ProposalJournal, run: Run, read_diff: DiffReader = changed_files) -> Result:
    """The result of a run whose last round is closed."""
    terms, last = run.terms, run.rounds[-1]
    if not (last.closed and last.closed.stop_reason):
        raise ValueError("the run has not ended")
    record = journal.workspace.as_recorded(journal.folder)
    rounds = tuple(_round(run, round, record) for round in run.rounds)
    first: Answers = run.rounds[0].answers()
    answers: Answers = last.answers()
    if by_findings := ReviewState(run) if terms.review else None:
        first = answers = by_findings.votes(by_findings.ledger())
    blind = count_round(terms, first)
    final = count_round(terms, answers, run.people.values())
    review = run.proposal.review
    findings, dropped = ((), []) if by_findings else voted_findings(run, read_diff)
    of_change = review.warnings if review else ()
    result = Result(
        proposal_id=journal.state.proposal_id,
        title=run.proposal.title,
        revision=run.proposal.revision,
        run=run.number,
        verdict=final.verdict,
        reason=final.reason,
        stop_reason=last.closed.stop_reason,
        warnings=(*final.warnings, *warnings_about(run), *of_change, *dropped),
        tally=final.tally,
        blind_verdict=blind.verdict,
        blind_tally=blind.tally,
        moved=tuple(
            filter(None, (_move(s, first[s], answers[s]) for s in terms.seats if s in first))
        ),
        people=tuple(run.people.values()),
        winner=final.winner,
        blind_winner=blind.winner,
        pairwise=_pairwise(final.election) if final.election else None,
        findings=findings,
        score=score_of(answers.values()),
        usage=run.usage(),
        weights={seat.id: seat.weight for seat in terms.council},
        rounds=rounds,
        record=record,
    )
    return _as_findings_decide(result, by_findings) if by_findings else result


def result_after(journal: ProposalJournal, run: Run, dismissed: FindingDismissed) -> Result | None:
    """The result once this is recorded, or None if the run has not ended."""
    with_it = replace(run, dismissals=[*run.dismissals, dismissed])
    return result_of(journal, with_it) if run.finished else None


def _as_findings_decide(result: Result, review: ReviewState) -> Result:
    run, ledger, terms = review.run, review.ledger(), review.terms
    gate, findings = review.gate(ledger), review.findings(ledger)
    # What the count of votes warns of is left out, since that count decides nothing here.
    change = run.proposal.review
    warnings = [*warnings_about(run), *(change.warnings if change else ()), *ledger.warnings]
    if run.why_unproven:
        warnings.append(f"No proof was run. {run.why_unproven}")
    elif terms.prove and (unrun := len(review.proofs_offered()[MAX_PROOFS:])):
        warnings.append(f"A review runs {MAX_PROOFS} proofs at most: {unrun} more were offered.")
    excluded = f"; {counted(len(terms.excluded), 'file')} excluded" if terms.excluded else ""
    changes = {
        "verdict": gate.verdict,
        "reason": gate.reason + excluded,
        "blind_verdict": review.gate(review.ledger(FIND)).verdict,
        "findings": findings,
        "warnings": tuple(warnings),
        "fail_on": terms.fail_on,
        "excluded": terms.excluded,
        "continues": terms.continues and terms.continues.proposal_id,
        "next": _what_would_settle(result, gate, run) if gate.verdict == "undecided" else None,
    }
    return result.model_copy(update=changes)


def _what_would_settle(result: Result, gate: Gate, run: Run) -> str:
    """In a shared record, the folder has the name, which no other branch's proposal has."""
    again = f"dao deliberate {basename(result.record)}"
    if result.stop_reason == "max-rounds":
        return f"{again} --rounds 2"
    if result.stop_reason == "budget":
        return f"{again} --budget USD"
    if run.has_failed_turn():
        return again
    return (
        f"dao dismiss {gate.unsettled[0]} --reason TEXT" if gate.unsettled else f"{again} --fresh"
    )


def _move(seat: str, blind: Answer, final: Answer) -> Move | None:
    unmoved = (blind.vote, blind.ranking) == (final.vote, final.ranking)
    if unmoved or not (blind.vote and final.vote):
        return None
    return Move(
        agent_id=seat,
        blind_vote=blind.vote,
        final_vote=final.vote,
        blind_ranking=blind.ranking,
        final_ranking=final.ranking,
    )


def _pairwise(election: Election) -> dict[str, dict[str, Number]]:
    return {a: {b: as_number(w) for b, w in row.items()} for a, row in election.pairwise.items()}


def _round(run: Run, round: Round, record: str) -> RoundResult:
    assert round.closed
    return RoundResult(
        round=round.number,
        tally=round.closed.tally,
        turns=tuple(
            _turn(run, attempts, record)
            for seat in run.terms.seats
            for attempts in round.tasks(seat).values()
        ),
        messages=round.closed.messages,
    )


def _turn(run: Run, attempts: list[Attempt], record: str) -> Turn:
    last = attempts[-1]
    assert last.end
    return Turn(
        **{name: value for name, value in last.end if name != "usage"},
        attempts=len(attempts),
        checklist=is_checklist(last),
        agent=last.start.agent,
        model=last.start.model,
        usage=total(attempt.end.usage for attempt in attempts if attempt.end),
        output=f"{record}/{run.file(last.start, 'output.md')}",
    )
