"""Works out a proposal's ballots and verdicts again from the raw replies. No config is read."""

import json
import re
from functools import partial
from typing import Any

from dao_core.council.reports.recompute_review import check_start, check_what_was_due
from dao_core.council.rules.answer import Answer
from dao_core.council.rules.judging import Reader, judge
from dao_core.council.rules.names import UID
from dao_core.council.rules.rounds import close_round
from dao_core.council.state.events import (
    FindingDismissed,
    GatesChecked,
    ProofEnded,
    RoundClosed,
    RunFinished,
    RunStarted,
    TurnEnded,
    VoteCast,
)
from dao_core.council.state.gates import recorded_gates
from dao_core.council.state.history import History
from dao_core.council.state.journals import ProposalJournal
from dao_core.council.state.plans import Drafting, PlanEnded
from dao_core.council.state.questions import Exchange, QuestionEnded, Reply, reply_of
from dao_core.council.state.result import Result, result_of
from dao_core.council.state.review import ReviewState
from dao_core.council.state.run import LATE_FILES, RESULT_FILE, Run
from dao_core.model import Model
from dao_core.record.events import Event
from dao_core.record.verify import Discrepancy, Verifier
from dao_core.reply import reader1
from dao_core.review.diff import files_as_first_released
from dao_core.review.proofs import SUBJECTS, TrialResult, read_trial, trial_name
from dao_core.turns.checks import CheckResult
from dao_core.turns.host import Outcome
from dao_core.turns.outcome import ending_of

_WORDING = {"next", "reason", "warnings", "message", "problem", "fault", "reader"}
"""Fields that a later release may word differently."""
_FOLDER_UID = re.compile(rf"^(\.dao/record/proposal/[0-9]+)-{UID}")
"""A folder may have taken its whole name since a result was written."""
_FIRST_READER = Reader(
    reader1.READER, lambda text, prompt, form: reader1.read_reply(text, prompt, form.options)
)


def discrepancies_in(unread: ProposalJournal) -> tuple[Discrepancy, ...]:
    """What `dao verify` would report of this journal."""
    verifier = Verifier(unread)
    return verifier.run(partial(recompute, verifier), LATE_FILES).problems


def recompute(verifier: Verifier[History], event: Event) -> None:
    run, fault = verifier.journal.state.runs.get(event.run or 0), None
    match event.payload:
        case VoteCast() as vote:
            fault = _recount(verifier, vote)
        case FindingDismissed() as dismissed:
            fault = _check_dismissal(verifier, run, dismissed)
        case GatesChecked() as checked:
            fault = _check_gates(verifier.journal.state, checked)
        case RunStarted() if run:
            fault = _check_terms(verifier, run)
        case TurnEnded() as end if run:
            _read_reply(verifier, run, end)
        case QuestionEnded() as ended:
            _read_answer(verifier, verifier.journal.state.questions[event.turn or ""], ended)
        case PlanEnded() as drafted:
            _read_answer(verifier, verifier.journal.state.plans[event.turn or ""], drafted)
        case ProofEnded() as ran if run:
            _read_proof(verifier, run, ran, f"{run.folder}/{event.turn}")
        case RoundClosed() as closed if run:
            fault = _close_round(run, closed)
        case RunFinished() as finished if run:
            fault = _count_verdict(verifier, run, finished)
    if fault:
        verifier.fault_in_log(f"event {event.seq}: {fault}")


def _check_terms(verifier: Verifier[History], run: Run) -> str | None:
    review = run.proposal.review
    if run.terms.unseen != (review.unseen if review else ()):
        return "the files that the council could not see are not those of the review"
    return check_start(verifier, run) if run.terms.review else None


def _read_reply(verifier: Verifier[History], run: Run, end: TurnEnded) -> None:
    start = run.rounds[-1].attempts[end.agent_id][end.attempt - 1].start
    name = run.file(start, "output.md")
    output, prompt = verifier.content(name), verifier.content(run.file(start, "prompt.md"))
    if output is None or prompt is None:
        return
    outcome = Outcome("", output, exit_status=end.exit_status, failure=end.host_failure)
    asked = prompt.decode(errors="replace")
    form = run.terms.form(end.agent_id, end.round, end.attempt)
    # The first reader knew no stamps, so it cannot have read a run that needs them.
    reader = _FIRST_READER if end.reader == _FIRST_READER.name and not form.needs_stamp else None
    answer = judge(outcome, asked, start.timeout_ms, start.format, form=form, reader=reader)
    if not (fields := _differing(_unestimated(_as_recorded(end, Answer)), answer)):
        return
    then, now = (a.vote or (a.error and a.error.kind) for a in (end, answer))
    change = f"recorded as {then}, and reads as {now}"
    if then == now:
        change = f"reads as {now}, as recorded, but differs in {fields}"
    if end.reader != answer.reader:
        change += f" with {answer.reader}. If a later dao read it with {end.reader}, upgrade"
    verifier.fault(name, change)


def _read_answer(
    verifier: Verifier[History], exchange: Exchange | Drafting, end: QuestionEnded | PlanEnded
) -> None:
    name, start = f"{exchange.folder}/output.md", exchange.start
    if (output := verifier.content(name)) is not None:
        failure = end.error.host_failure if end.error else None
        outcome = Outcome("", output, exit_status=end.exit_status, failure=failure)
        reply = reply_of(ending_of(outcome, start.format, start.timeout_ms))
        if fields := _differing(_unestimated(_as_recorded(end, Reply)), reply):
            verifier.fault(name, f"does not give the {fields} that the log has")


def _read_proof(verifier: Verifier[History], run: Run, end: ProofEnded, folder: str) -> None:
    script, output = (verifier.content(f"{folder}/{name}") for name in ("prompt.md", "output.md"))
    if script is None or output is None:
        return
    answers = (attempt.end for attempt in run.attempts() if attempt.end)
    earlier = run.terms.review.earlier.findings if run.terms.review else ()
    reports = [*(f for a in answers for f in a.findings), *(r for f in earlier for r in f.reports)]
    offers = (report for report in reports if f"{report.proof}\n".encode() == script)
    if not any(trial_name(r, subject) == end.name for r in offers for subject in SUBJECTS):
        verifier.fault(f"{folder}/prompt.md", "is not the proof that a seat offered")
    result = read_trial(CheckResult(end.exit_status, end.error, output))
    if fields := _differing(_as_recorded(end, TrialResult), result):
        verifier.fault(f"{folder}/output.md", f"with its exit status, does not give its {fields}")


def _close_round(run: Run, recorded: RoundClosed) -> str:
    *earlier, round = [round for round in run.rounds if round.closed]
    before = earlier[-1].answers() if earlier else None
    if run.terms.review:
        review = ReviewState(run)
        if fault := check_what_was_due(review, round):
            return fault
        closed = review.round_end(round.number)
    else:
        closed = close_round(run.terms, round.number, round.answers(), before, run.usage())
    fields = _differing(_as_recorded(recorded), closed)
    return fields and f"the ballots of round {round.number} do not give its {fields}"


def _count_verdict(verifier: Verifier[History], run: Run, finished: RunFinished) -> str:
    fields = _differing(_as_recorded(finished), _check_result(verifier, run))
    return fields and f"the ballots do not give its {fields}"


def _check_dismissal(
    verifier: Verifier[History], run: Run | None, dismissed: FindingDismissed
) -> str | None:
    if not (run and run.terms.review):
        return "it dismisses a finding where findings do not decide"
    seen = ((f.id, f.severity, f.line_text) for f in ReviewState(run).ledger().findings)
    # In a run that goes on, another branch's ballots may have changed the finding since.
    if run.finished and (dismissed.id, dismissed.severity, dismissed.line_text) not in seen:
        return "the review has no such finding as it dismisses"
    verdict = _check_result(verifier, run).verdict if run.finished else None
    return None if dismissed.verdict == verdict else "the findings do not give its verdict"


def _check_result(verifier: Verifier[History], run: Run) -> Result:
    verifier.counts["verdicts"] += 1
    result, name = result_of(verifier.journal, run), f"{run.folder}/{RESULT_FILE}"
    content = verifier.content(name)
    if content is not None and (fields := _differing(_json(content), result)):
        as_released = result_of(verifier.journal, run, files_as_first_released)
        if _differing(_json(content), as_released):
            verifier.fault(name, f"the ballots do not give its {fields}")
    return result


def _recount(verifier: Verifier[History], vote: VoteCast) -> str | None:
    run, verdict = verifier.journal.state.current_run, None
    if run and run.finished:
        verifier.counts["verdicts"] += 1
        verdict = result_of(verifier.journal, run).verdict
    return None if vote.verdict == verdict else "the votes do not give its verdict"


def _check_gates(history: History, checked: GatesChecked) -> str | None:
    """How other proposals stood at the time cannot be recomputed from this one's log."""
    recomputed = recorded_gates(history)
    own = checked.gates[len(recomputed) + 1 :]
    expected = [gate.passed for gate in recomputed] + [gate.exit_status == 0 for gate in own]
    passes = [gate.passed for gate in (*checked.gates[: len(recomputed)], *own)]
    follows = passes == expected and checked.passed == all(gate.passed for gate in checked.gates)
    return None if follows else "the record does not give its gates"


def _as_recorded(payload: Model, part: type[Model] | None = None) -> dict[str, Any]:
    """Without the fields that the recording release did not have."""
    include = set(part.model_fields) if part else None
    return payload.model_dump(mode="json", include=include, exclude_unset=True)


def _json(content: bytes) -> Any:
    try:
        return dict(json.loads(content))
    except (ValueError, TypeError):
        return {"verdict": None}


def _unestimated(recorded: dict[str, Any]) -> dict[str, Any]:
    """An estimate comes from the price list of its day, so no reply can bear it out."""
    usage = {k: v for k, v in recorded.get("usage", {}).items() if k != "estimatedCostUsd"}
    return recorded | {"usage": usage}


def _differing(recorded: dict[str, Any], recomputed: Model) -> str:
    """Names the fields that differ, or is empty."""
    now = recomputed.to_dict()
    return ", ".join(k for k in recorded if k in now and not _agree(recorded[k], now[k], k))


def _agree(then: Any, now: Any, key: str) -> bool:
    """A field that a later release has added is no difference."""
    if key in _WORDING:
        return True
    if key in ("record", "output") and isinstance(then, str) and isinstance(now, str):
        return _FOLDER_UID.sub(r"\1", then) == _FOLDER_UID.sub(r"\1", now)
    if isinstance(then, dict) and isinstance(now, dict):
        if key in ("scores", "weights"):
            return then == now
        return all(name in now and _agree(then[name], now[name], name) for name in then)
    if isinstance(then, list) and isinstance(now, list):
        return len(then) == len(now) and all(map(_agree, then, now, [""] * len(then)))
    return bool(then == now)
