"""The one wording of a review's verdict, and of what must be read beside it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from dao_core.council.reports.evidence import Listing
from dao_core.council.state.result import Result, Turn
from dao_core.review.findings import Finding
from dao_core.text import shorten

NOTHING_TO_REVIEW = "The diff is empty: there is nothing to review."
STOP_REASONS = {
    "no-quorum": "there was no quorum",
    "unanimous": "every seat cast the same vote",
    "stable": "no vote changed",
    "max-rounds": "no round was left",
    "budget": "the budget was spent",
}
_REASON_CHARS = 500
_FILES_NAMED = 10
_DOINGS = {"check": "Checked", "find": "Read", "examine": "Examined", "answer": "Defended"}


def verdict_of(result: Result) -> str:
    models = [turn.checklist for turn in result.ballots if turn.stage != "check"]
    if not any(models):
        return result.verdict
    return f"{result.verdict} ({'' if all(models) else 'in part '}by a checklist, not a model)"


def reason_of(result: Result) -> str:
    return f"{result.reason[:1].upper()}{result.reason[1:]}."


def summary_of(result: Result) -> str:
    return f"Council review: {verdict_of(result)}. {reason_of(result)}"


def people_of(result: Result) -> Iterator[str]:
    """What people did to the verdict, and why. It is shown wherever the verdict is."""
    for vote in result.people:
        said = f"{vote.by} voted {vote.position}, with weight {vote.weight}"
        yield f"{said}: {shorten(vote.reasoning, _REASON_CHARS) or 'no reason given'}"
    yield from dismissals_of(result.findings)


def dismissals_of(findings: Iterable[Finding]) -> Iterator[str]:
    for finding in findings:
        if dismissal := finding.dismissal:
            what = ", ".join(filter(None, [finding.severity, finding.place]))
            why = shorten(dismissal.reason, _REASON_CHARS)
            yield f"{dismissal.by} dismissed {finding.id} ({what}): {why}"


def notes_of(result: Result) -> list[str]:
    """All that a format with no layout of its own puts beside the verdict, but for warnings."""
    return [*people_of(result), *([f"To settle it: {result.next}"] if result.next else [])]


def failed_checks(result: Result) -> list[Listing]:
    failed = (t for t in result.ballots if t.stage == "check" and t.vote == "against")
    return [Listing(f"Check {t.agent_id} failed", "text", t.reasoning or "") for t in failed]


def proceedings_of(result: Result) -> Iterator[str]:
    """Who did what where findings decide, in place of votes that decide nothing."""
    turns = [turn for round in result.rounds for turn in round.turns]
    if result.continues:
        yield f"It goes on from review {result.continues}."
    for stage, verb in _DOINGS.items():
        if seats := _names(t for t in turns if t.stage == stage and _took_part(t)):
            yield f"{verb} by {seats}."
    if result.stop_reason == "check-failed":
        yield "No model was asked, since a check failed."
    elif all(turn.stage == "check" for turn in turns):
        yield "No model was asked, since there was nothing new to read."
    if seats := _names(t for t in turns if t.vote and not _took_part(t)):
        yield f"Abstained, which is no reading: {seats}."
    by_cause = defaultdict(list)
    for turn in turns:
        if error := turn.error:
            by_cause[f"({turn.stage}, {error.kind}): {error.message}"].append(turn)
    yield from (f"No answer from {_names(failed)} {cause}" for cause, failed in by_cause.items())
    if excluded := [f"{each.file} ({each.bytes:,} bytes)" for each in result.excluded]:
        more = len(excluded) - _FILES_NAMED
        rest = f", and {more} more" if more > 0 else ""
        yield f"Excluded, and read by nobody: {', '.join(excluded[:_FILES_NAMED])}{rest}."


def _took_part(turn: Turn) -> bool:
    return bool(turn.vote) and (turn.stage, turn.vote) != ("find", "abstain")


def _names(turns: Iterable[Turn]) -> str:
    return ", ".join(dict.fromkeys(turn.agent_id for turn in turns))
