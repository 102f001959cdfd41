"""Writes a council's result as text for a person."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from dao_core.council.reports.evidence import stands
from dao_core.council.reports.verdict_words import (
    STOP_REASONS,
    failed_checks,
    people_of,
    proceedings_of,
    reason_of,
)
from dao_core.council.rules.lifecycle import how_to_resume
from dao_core.council.rules.names import ProposalRef
from dao_core.council.rules.tally import PersonVote
from dao_core.council.state.folders import shortest_ref
from dao_core.council.state.result import Result, Turn
from dao_core.text import counted
from dao_core.turns.usage import Usage
from dao_core.workspace import Workspace, shown
from dao_tmux.cli.findings_text import findings_text, listing_lines
from dao_tmux.cli.output import one_line, paragraphs, styled, wrapped
from dao_tmux.cli.result_tables import pairwise_table, tally_table, vote_table

_REASON_CHARS = 700
_MESSAGES_SHOWN = 12


def result_text(result: Result, root: Path) -> str:
    if result.fail_on:
        return _review_text(result, root)
    return paragraphs(
        _headline(result),
        pairwise_table(result) if result.pairwise else tally_table(result),
        vote_table(result),
        people_lines("People (in the final tally, not in the quorum)", result.people),
        [findings_text(result.findings)],
        _messages(result),
        _moves(result),
        _dissent(result),
        _absences(result),
        _footer(result, root),
    )


def _review_text(result: Result, root: Path) -> str:
    """Where findings decide, no vote is shown: it could only seem to contradict the verdict."""
    return paragraphs(
        _headline(result),
        *(listing_lines(check, indent="") for check in failed_checks(result)),
        [findings_text(result.findings)],
        [] if all(map(stands, result.findings)) else _sentences([_where_to_unfold(result, root)]),
        ["Seats", *_sentences(proceedings_of(result), "  ")],
        [*_footer(result, root), *_how_to_fix(result, root)],
    )


def _how_to_fix(result: Result, root: Path) -> Iterator[str]:
    if result.verdict == "rejected" and any(f.status == "confirmed" for f in result.findings):
        yield f"To mend what is confirmed: dao fix {_ref(result, root)}"


def _where_to_unfold(result: Result, root: Path) -> str:
    return f"`dao findings {_ref(result, root)} --all` says why these do not stand."


def _ref(result: Result, root: Path) -> ProposalRef:
    return shortest_ref(Workspace(root), Path(result.record).name)


def _sentences(sentences: Iterable[str], indent: str = "") -> Iterator[str]:
    return (line for each in sentences for line in wrapped(one_line(each, 2000), indent))


def _headline(result: Result) -> Iterator[str]:
    verdict = styled(result.verdict.upper(), bold=True)
    yield f"{verdict}  proposal {result.proposal_id}: {one_line(result.title)}"
    if result.winner:
        yield styled(f"Winner: {one_line(result.winner, 2000)}", bold=True)
    if result.fail_on:
        yield from _sentences([reason_of(result), *people_of(result)])
    else:
        rounds, why = counted(len(result.rounds), "round"), STOP_REASONS[result.stop_reason]
        yield from _sentences([f"{reason_of(result)} Stopped after {rounds}: {why}."])
    yield from _sentences(f"Note: {warning}" for warning in result.warnings)


def people_lines(heading: str, votes: Sequence[PersonVote]) -> Iterator[str]:
    if votes:
        yield heading
    for vote in votes:
        who = f"{vote.by}, {vote.position}, weight {vote.weight}"
        yield from wrapped(_with_reasons(who, vote.reasoning))


def _messages(result: Result) -> Iterator[str]:
    messages = [(round.round, message) for round in result.rounds for message in round.messages]
    if not messages:
        return
    statuses = Counter(message.status for _, message in messages)
    yield f"Messages ({', '.join(f'{count} {status}' for status, count in statuses.items())})"
    for number, message in messages[:_MESSAGES_SHOWN]:
        fate = "" if message.status == "delivered" else f" ({message.reason or message.status})"
        line = f"round {number}, {message.sender} -> {message.to or 'nobody'}{fate}: {message.body}"
        yield from wrapped(one_line(line, 240))
    if (more := len(messages) - _MESSAGES_SHOWN) > 0:
        yield f"  and {more} more, which --json lists"


def _moves(result: Result) -> Iterator[str]:
    if len(result.rounds) > 1:
        yield "Moved" if result.moved else "Nobody moved."
    reasons = {turn.agent_id: turn.reasoning for turn in result.ballots}
    for move in result.moved:
        blind = ", ".join(move.blind_ranking) or move.blind_vote
        change = f"{move.agent_id}, {blind} -> {', '.join(move.final_ranking) or move.final_vote}"
        yield from wrapped(_with_reasons(change, reasons[move.agent_id]))


def _dissent(result: Result) -> Iterator[str]:
    # With no verdict to dissent from, the objections are what there is to act on.
    side = "for" if result.verdict == "rejected" else "against"
    groups = [("Dissent" if result.verdict != "undecided" else "Objections", side)]
    if result.verdict == "rejected":
        groups.insert(0, ("Objections", "against"))
    for heading, vote in groups:
        if turns := [turn for turn in result.ballots if _side(turn, result) == vote]:
            yield heading
            for turn in turns:
                yield from wrapped(_with_reasons(turn.agent_id, turn.reasoning))


def _side(turn: Turn, result: Result) -> str | None:
    """A seat that put another option first dissents from the winner."""
    return (
        "against" if result.winner and turn.ranking[:1] not in ((), (result.winner,)) else turn.vote
    )


def _absences(result: Result) -> Iterator[str]:
    seats_by_cause = defaultdict(list)
    for round in result.rounds:
        for turn in round.turns:
            if turn.error:
                cause = (round.round, turn.error.kind, turn.error.message)
                seats_by_cause[cause].append(turn.agent_id)
    if seats_by_cause:
        yield "Absent"
    for (number, kind, message), seats in seats_by_cause.items():
        yield from wrapped(
            one_line(f"{', '.join(seats)} in round {number} ({kind}): {message}", 9000)
        )


def _footer(result: Result, root: Path) -> Iterator[str]:
    if result.score:
        yield f"Score: {result.score.composite:g} of 10, {result.score.zone}"
    if spent := usage_text(result.usage):
        yield f"Usage, as far as the CLIs gave it: {spent}"
    yield f"Record: {one_line(shown(root / result.record), 4096)}"
    if result.next:
        yield f"To settle it: {result.next}"
    elif result.verdict == "undecided":
        if result.tally.weighted_absent:
            resume = how_to_resume(_ref(result, root))
            yield f"The proposal stays open. To ask the absent seats, {resume}."
        else:
            yield "The proposal stays open. To ask the council anew, add --fresh."


def usage_text(usage: Usage) -> str:
    figures = (
        usage.input_tokens and f"{usage.input_tokens:,} tokens in",
        usage.output_tokens and f"{usage.output_tokens:,} out",
        usage.cost_text,
    )
    return ", ".join(str(figure) for figure in figures if figure)


def _with_reasons(who: str, reasoning: str | None) -> str:
    return f"{one_line(who)}: {one_line(reasoning or '', _REASON_CHARS) or 'no reason given'}"
