"""An evaluation, as the views draw it: its report, its seats at work, and each case's turns."""

from functools import lru_cache
from typing import NamedTuple

from dao_core.council.reports.view import proposal_view
from dao_core.council.state.findings import findings_of
from dao_core.evaluation.events import outcome_of
from dao_core.evaluation.journals import EvaluationJournal, unread_evaluation, unread_review
from dao_core.evaluation.report.evaluation import evaluation_of
from dao_core.evaluation.report.sections import report_sections
from dao_core.evaluation.scores import CaseScore
from dao_core.evaluation.scoring import recorded_cases
from dao_core.evaluation.state import EvaluationState
from dao_core.limits import MAX_CASES
from dao_core.review.findings import Finding
from dao_core.text import counted, shorten
from dao_core.view.blocks import Turns, TurnView
from dao_core.view.model import OUTPUT, Seat, Section, View, ViewRequest
from dao_core.view.text import Mark, Text, Tone, code
from dao_core.workspace import Workspace

_TONES: dict[str, Tone] = {"running": "running", "finished": "good", "stopped": "warning"}


class _Reviewed(NamedTuple):
    turns: tuple[TurnView, ...] = ()
    findings: tuple[Finding, ...] = ()


def title_of(state: EvaluationState) -> str:
    seats = shorten(", ".join(seat.agent_id for seat in state.terms.seats), 80)
    return f"{seats} on {counted(state.terms.cases, 'case')}"


def progress_of(state: EvaluationState) -> str:
    councils = [score.council for score in state.scores]
    caught, alarms = sum(len(c.caught) for c in councils), sum(c.false_alarm for c in councils)
    return (
        f"{len(councils)} of {state.terms.cases} scored: {caught} of "
        f"{counted(sum(score.defects for score in state.scores), 'defect')} caught, "
        f"{counted(alarms, 'false alarm')}"
    )


def mark_of(status: str) -> Mark:
    return Mark(_TONES.get(status, "absent"), status)


def evaluation_view(journal: EvaluationJournal, request: ViewRequest) -> View:
    state = journal.state
    evaluation = evaluation_of(state, running=request.claimed)
    reviewed = {case: _review_of(journal, case, request) for case in state.begun}
    turns = [turn for each in reviewed.values() for turn in each.turns]
    notices: list[Text] = [f"It stopped: {state.stopped}"] if evaluation.status == "stopped" else []
    if not (state.finished or request.claimed):
        notices.append([code("dao eval run"), " with the same cases and council goes on with it."])
    cases = [_case_block(journal, case, each) for case, each in reviewed.items()]
    return View(
        name=f"Evaluation {journal.name}",
        title=title_of(state),
        state=mark_of(evaluation.status),
        finished=not request.claimed,
        summary=f"{progress_of(state)}.",
        about=[f"Evaluation {journal.name}", state.terms.source, state.started_at[:10]],
        notices=notices,
        progress=[evaluation.status, progress_of(state)],
        seats=[_seat(seat.agent_id, turns) for seat in state.terms.seats],
        turns=turns,
        sections=[
            *([OUTPUT] if request.claimed else []),
            *report_sections(evaluation),
            Section("reviews", "Each case's review", cases),
        ],
        follows_other_logs=request.claimed,
    )


def _seat(name: str, turns: list[TurnView]) -> Seat:
    """A seat may be at several cases at once. Its tile shows the one that began first."""
    own = [turn for turn in turns if turn.seat == name]
    if not own:
        return Seat(name, Mark("waiting", "waiting"))
    shown = next((turn for turn in own if turn.ending is None), own[-1])
    return Seat(name, shown.mark, [shown], status=shown.ending or "")


def _case_block(journal: EvaluationJournal, id: str, reviewed: _Reviewed) -> Turns:
    scored, case = journal.state.scored.get(id), recorded_cases(journal).get(id)
    facts: dict[str, Text] = {"About": case.note} if case and case.note else {}
    if case:
        places = (
            f"{place.file}:{place.line}" for defect in case.defects for place in defect.places
        )
        facts["Known defects"] = ", ".join(places) or "none: it is presumed clean"
    for finding in reviewed.findings:
        said = f"{finding.status}, {finding.severity}, from {', '.join(finding.agents) or 'dao'}"
        facts[f"Finding {finding.id}"] = [
            code(finding.place or "no place"),
            f" ({said}) {finding.text}",
        ]
    mark = _mark_of_score(scored.score) if scored else Mark("waiting", "not scored yet")
    return Turns(
        reviewed.turns, f"Case {id}", counted(len(reviewed.turns), "turn"), mark, facts, True
    )


def _mark_of_score(score: CaseScore) -> Mark:
    council = score.council
    is_right = len(council.caught) == score.defects and not council.false_alarm
    tone: Tone = "absent" if not council.answered else "good" if is_right else "bad"
    return Mark(tone, outcome_of(score))


def _review_of(journal: EvaluationJournal, case: str, request: ViewRequest) -> _Reviewed:
    named = (journal.workspace, journal.name, case, journal.state.begun[case].review)
    if case in journal.state.scored:
        return _ended_review(*named, request._replace(claimed=False))
    return _read_review(*named, request)


def _read_review(
    workspace: Workspace, id: str, case: str, name: str, request: ViewRequest
) -> _Reviewed:
    evaluation = unread_evaluation(workspace, id)
    review = unread_review(evaluation, name)
    review.refresh()
    if not (run := review.state.last_run):
        return _Reviewed()
    folder = review.folder.relative_to(evaluation.folder).as_posix()
    turns = (
        turn._replace(folder=f"{folder}/{turn.folder}", heading=f"case {case}, {turn.heading}")
        for turn in proposal_view(review, request._replace(run=None)).turns
    )
    return _Reviewed(tuple(turns), findings_of(run))


_ended_review = lru_cache(maxsize=MAX_CASES)(_read_review)
"""A live view is built again every moment, and most of its reviews have ended."""
