"""Judges a lane's commit: what it changed, and whether its checks pass on a clean checkout."""

from collections.abc import Sequence
from functools import partial

from dao_core.errors import UsageError
from dao_core.lanes.acceptance import GREEN, check_faults, faults_in_checks, faults_of
from dao_core.lanes.events import BASE_STEP, Judgement
from dao_core.lanes.fix_rules import SETTLED, proof_faults
from dao_core.lanes.state import Lane
from dao_core.lanes.turns import output_of
from dao_tmux.lanes.commits import changes_between, with_files_of
from dao_tmux.lanes.context import LaneContext
from dao_tmux.lanes.settling import examine, run_proofs
from dao_tmux.lanes.validation import Tree


async def judge(context: LaneContext, lane: Lane, step: str, commit: str) -> Judgement:
    """The caller records it."""
    run, top, target = context.journal.state, context.worktrees.top, lane.target
    changed, escaping = changes_between(top, lane.base, commit)
    guard = context.tree_of(lane.base).guard_of(target)
    in_scope = [path for path in changed if target.owns(path)]
    judged = Judgement(
        lane=target.id,
        step=step,
        commit=commit,
        green=False,
        reason="",
        changed=tuple(changed),
        outside=tuple(path for path in changed if not target.owns(path)),
        escaping=tuple(escaping),
        guarded=tuple(guard.tampered(in_scope, Tree(top, commit).read)),
    )

    def faults(**found: object) -> list[str]:
        nonlocal judged
        judged = judged.model_copy(update=found)
        return faults_in_checks(run, judged, partial(output_of, context.journal))

    try:
        if target.kill_check and (changed or not run.terms.needs_change):
            turn, dirtied = await context.check(lane, step, commit)
            is_sound = not faults(check=turn.name, dirtied=tuple(dirtied))
            if is_sound and (tests := guard.tests_to_restore(changed)):
                as_found = with_files_of(top, lane.base, commit, tests)
                turn, _ = await context.check(lane, step, as_found, "base-tests")
                faults(tests=tuple(tests), base_tests=turn.name)
        if changed:
            faults(proofs=await run_proofs(context, lane, step, commit))
    except UsageError as error:
        unjudged = {"reason": f"the check could not be run: {error}", "check": None}
        return judged.model_copy(update=unjudged)
    fix = run.terms.fix
    if fix and fix.for_examiners and not (faults() or proof_faults(run, judged.proofs)):
        try:
            faults(examined=await examine(context, lane, step, commit, fix))
        except UsageError as error:
            return judged.model_copy(update={"reason": f"the examiners cannot be asked: {error}"})
    found = faults_of(run, judged, partial(output_of, context.journal))
    reason = "; ".join(found) or (SETTLED if fix else GREEN)
    return judged.model_copy(update={"green": not found, "reason": reason})


async def check_base(context: LaneContext, lane: Lane) -> None:
    """Runs the project's own check before any work, once for all the lanes that are alike."""
    check = lane.target.kill_check
    if check and check.is_projects_own and not lane.has_begun:
        async with context.base_locks[check.model_dump_json(), lane.base]:
            if not context.journal.state.base_check_of(lane):
                await context.check(lane, BASE_STEP, lane.base)


async def faults_together(
    context: LaneContext, lanes: Sequence[Lane], step: str, commit: str
) -> list[str] | None:
    """Runs each distinct check of these lanes on one commit. None if the deadline came first."""
    checks = {c.model_dump_json(): (lane, c) for lane in lanes if (c := lane.target.kill_check)}
    faults = []
    for lane, check in checks.values():
        if context.seconds_left() <= 0:
            return None
        try:
            turn, dirtied = await context.check(lane, step, commit)
        except UsageError as error:
            found = [f"the check could not be run: {error}"]
        else:
            assert turn.end
            found = check_faults(check, turn.end, output_of(context.journal, turn.name), dirtied)
        faults += [f"{lane.target.id}: {fault}" if len(checks) > 1 else fault for fault in found]
    try:  # A run with proofs has one lane.
        proofs = await run_proofs(context, lanes[0], step, commit)
    except UsageError as error:
        return [*faults, f"the proofs could not be run: {error}"]
    return faults + proof_faults(context.journal.state, proofs)
