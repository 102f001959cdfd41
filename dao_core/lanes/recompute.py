"""Works out a lane run's judgements again from its checks' output. Git is not asked."""

from collections.abc import Sequence
from functools import partial

from dao_core.lanes.acceptance import check_faults, faults_of
from dao_core.lanes.contest import integration_of
from dao_core.lanes.events import (
    Integration,
    Judgement,
    LaneEnded,
    MergePrepared,
    Ranked,
    RunFinished,
    RunStarted,
)
from dao_core.lanes.fix_terms import FixTerms
from dao_core.lanes.merging import passed_together
from dao_core.lanes.recompute_fix import evidence_follows, findings_follow, proofs_passed
from dao_core.lanes.recompute_ranking import ranking_follows
from dao_core.lanes.state import LaneRun
from dao_core.lanes.turns import output_of
from dao_core.record.events import Event
from dao_core.record.verify import Verifier


def recompute(verifier: Verifier[LaneRun], event: Event) -> None:
    follows = True
    match event.payload:
        case Judgement() as judged:
            verifier.counts["verdicts"] += 1
            follows = _judgement_follows(verifier, judged) and evidence_follows(verifier, judged)
        case RunStarted(fix=FixTerms() as fix):
            follows = findings_follow(verifier, fix)
        case LaneEnded() as ended:
            follows = _ending_follows(verifier.journal.state, ended)
        case Ranked() as ranked:
            follows = ranking_follows(verifier, ranked)
        case RunFinished(integration=Integration() as integration):
            follows = _integration_follows(verifier, integration)
        case MergePrepared() as merge:
            follows = _merge_follows(verifier, merge)
    if not follows:
        verifier.fault_in_log(
            f"event {event.seq} ({event.type}) does not follow from the recorded checks"
        )


def _judgement_follows(verifier: Verifier[LaneRun], judged: Judgement) -> bool:
    run = verifier.journal.state
    lane, turns = run.lanes[judged.lane], [run.turns.get(name) for name in judged.turns]
    if not (judged.commit and all(turns)):
        return not judged.green
    outside = tuple(path for path in judged.changed if not lane.target.owns(path))
    green = not faults_of(run, judged, partial(output_of, verifier.journal))
    # A step that changed nothing stands on the checks of an earlier one.
    starts = [turn.start for turn in turns if turn]
    checked = (lane.judgements.get(start.step) for start in starts if start.lane == judged.lane)
    same_commit = [each and each.commit for each in checked] == [judged.commit] * len(turns)
    return same_commit and (outside, green) == (judged.outside, judged.green)


def _ending_follows(run: LaneRun, ended: LaneEnded) -> bool:
    lane = run.lanes[ended.lane]
    stands = [j for j in lane.judgements.values() if j.green and j.commit == ended.commit]
    if ended.status != "green" or not stands:
        return ended.status != "green"
    review = lane.reviews.get(ended.commit or "")
    needs_review = run.terms.review and stands[0].changed
    return not needs_review or (review is not None and review.verdict == "approved")


def _integration_follows(verifier: Verifier[LaneRun], integration: Integration) -> bool:
    if (run := verifier.journal.state).terms.request.contest:
        won = integration_of(run.ranked)
        return bool(won and (won.lanes, won.commit) == (integration.lanes, integration.commit))
    if not integration.checks_pass or len(integration.lanes) == 1:
        return True
    return _checks_passed(verifier, integration.lanes, "integration")


def _merge_follows(verifier: Verifier[LaneRun], merge: MergePrepared) -> bool:
    run = verifier.journal.state
    green = run.green_commits()
    if not (merge.lanes.items() <= green.items() and merge.commits.keys() <= merge.lanes.keys()):
        return False
    if merge.step is None:
        return merge.lanes.keys() == passed_together(run)
    is_its_own = merge.step == f"merge-{run.merges_begun}"
    return is_its_own and _checks_passed(verifier, [*merge.lanes], merge.step)


def _checks_passed(verifier: Verifier[LaneRun], names: Sequence[str], step: str) -> bool:
    """Whether each lane's check passed in that step. Lanes with the same check share one run."""
    run = verifier.journal.state
    if not run.lanes.keys() >= {*names}:
        return False
    latest = {
        check.model_dump_json(): not check_faults(
            check, turn.end, output_of(verifier.journal, turn.name)
        )
        for turn in run.turns.values()
        if (turn.start.step, turn.start.role) == (step, "check")
        if turn.end and (check := run.lanes[turn.start.lane].target.kill_check)
    }
    checks = filter(None, (run.lanes[name].target.kill_check for name in names))
    passed = all(latest.get(check.model_dump_json()) for check in checks)
    return passed and proofs_passed(verifier, step)
