"""When a finding is settled. A run, its result and `verify` all ask here."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Literal

from dao_core.council.rules.proposal import Proposal
from dao_core.council.state.review import ReviewState
from dao_core.council.state.run import Run
from dao_core.lanes.events import Judgement
from dao_core.lanes.fix_terms import Examined, FixTerms
from dao_core.lanes.state import LaneRun
from dao_core.model import Model
from dao_core.review.findings import Finding
from dao_core.review.proofs import TrialResult, read_trial
from dao_core.turns.checks import CheckResult

SETTLED = "every finding is settled, and every change is in scope"
_ENDED = ("fixed", "refuted", "dismissed")
_TRIALS = {"passed": "passes", "failed": "still fails", "unfinished": "did not finish"}


class FindingOutcome(Model):
    id: str
    place: str
    severity: str
    text: str
    settled_by: Literal["verified-fix", "proof", "examiners", "dismissal"] | None
    """None while it stands. `verified-fix`: its proof passes, and no worker was needed for it."""
    reason: str


def trial_of(run: LaneRun, name: str | None, output: bytes = b"") -> TrialResult | None:
    """How the turn of that name ended, if it is a proof's."""
    turn = run.turns.get(name or "")
    if not (turn and turn.end and turn.start.role == "proof"):
        return None
    error = turn.end.error if turn.end.error and turn.end.error.kind != "exit" else None
    return read_trial(CheckResult(None if error else turn.end.exit_status, error, output))


def proof_faults(run: LaneRun, turns: Mapping[str, str]) -> list[str]:
    """`turns` names the turn that ran each finding's proof."""
    trials = {
        id: trial_of(run, turns.get(id)) for id in (run.terms.fix.proofs if run.terms.fix else ())
    }
    return [
        f"the proof of {id} {_said_of(ran)}"
        for id, ran in trials.items()
        if not (ran and ran.trial == "passed")
    ]


def examination_faults(fix: FixTerms, examined: Examined | None) -> Iterator[str]:
    if not fix.for_examiners:
        return
    if not examined:
        yield "the examiners were not asked"
        return
    review = f"review {examined.proposal_id}"
    for id in fix.for_examiners:
        if examined.statuses.get(id) not in _ENDED:
            yield f"{id} still stands in {review}"
    if examined.new_blocking:
        yield f"{review} has something new that blocks: {', '.join(examined.new_blocking)}"
    if not examined.is_read:
        yield f"in {review}, a check failed or too few seats read the work"


def findings_as_answered(run: Run) -> tuple[Finding, ...]:
    """Without what people have dismissed since, so that it stays the same."""
    review = ReviewState(replace(run, dismissals=[]))
    return review.findings(review.ledger())


def examined_in(proposal: Proposal, run: Run, fix: FixTerms) -> Examined:
    review, found = ReviewState(run), findings_as_answered(run)
    known, asked = {*fix.unsettled, *(each.id for each in fix.findings)}, fix.for_examiners
    return Examined(
        proposal_id=proposal.id,
        proposal_name=proposal.name,
        mark=run.mark,
        statuses={f.id: f.status for f in found if f.id and f.id in asked and f.status},
        new_blocking=tuple(f.id for f in found if f.id and f.blocks and f.id not in known),
        is_read=review.is_read(review.ledger()),
    )


def outcomes_of(run: LaneRun) -> tuple[FindingOutcome, ...]:
    """As of the commit with which the lane ended, or else its latest."""
    if not (fix := run.terms.fix):
        return ()
    [lane] = run.lanes.values()
    judged, first = lane.last_judged, next(iter(lane.judgements.values()), None)

    def passes(judgement: Judgement | None, id: str) -> bool:
        ran = judgement and trial_of(run, judgement.proofs.get(id))
        return bool(ran and ran.trial == "passed")

    def settling(id: str) -> tuple[str | None, str]:
        if id not in fix.proofs:
            return _by_examiners(judged.examined if judged else None, id)
        if not passes(judged, id):
            ran = trial_of(run, judged.proofs.get(id)) if judged else None
            return None, f"its proof {_said_of(ran)}"
        if first and first.applied and passes(first, id):
            whose = "its own" if id in first.applied else "another finding's"
            return "verified-fix", f"its proof passes, after {whose} verified fix"
        return "proof", "its proof passes"

    return tuple(_outcome(found, settling) for found in fix.findings)


def _outcome(found: Finding, settling: Callable[[str], tuple[str | None, str]]) -> FindingOutcome:
    by, reason = settling(found.id or "")
    facts = {"id": found.id, "place": found.place, "severity": found.severity, "text": found.text}
    return FindingOutcome.model_validate(facts | {"settled_by": by, "reason": reason})


def _by_examiners(examined: Examined | None, id: str) -> tuple[str | None, str]:
    if not examined:
        return None, "the examiners have not seen this work"
    status, review = examined.statuses.get(id), f"review {examined.proposal_id}"
    if status == "dismissed":
        return "dismissal", "a person has dismissed it"
    if status in _ENDED:
        return "examiners", f"the examiners call it {status}, in {review}"
    return None, f"it still stands in {review}"


def _said_of(ran: TrialResult | None) -> str:
    return _TRIALS[ran.trial] if ran else "was not run"
