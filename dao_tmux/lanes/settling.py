"""Tries a review's findings on a lane's commit: by their fixes, their proofs and the examiners."""

import os
from contextlib import suppress
from dataclasses import replace
from functools import partial

from dao_core.council.rules.proposal import Follows, Proposal, Review
from dao_core.council.run.placement import project_folder
from dao_core.council.run.proving import host_problem, proof_launch
from dao_core.council.state.journals import open_proposal
from dao_core.errors import UsageError
from dao_core.lanes.fix_rules import examined_in
from dao_core.lanes.fix_terms import Examined, FixTerms
from dao_core.lanes.state import Lane
from dao_core.lanes.turns import StepTurn
from dao_core.review.diff import changed_files
from dao_core.review.fixes import APPLY, as_patch
from dao_core.turns.checkouts import prepared
from dao_tmux.lanes.commits import with_files_of
from dao_tmux.lanes.context import LaneContext
from dao_tmux.lanes.council_review import deliberated, recorded
from dao_tmux.review.change import Change, Trees
from dao_tmux.review.repository import Repository
from dao_tmux.review.request import Request
from dao_tmux.review.trees import without_record
from dao_tmux.system.git import GitFailed, run_git


def apply_verified_fixes(context: LaneContext, lane: Lane, fix: FixTerms) -> tuple[str, ...]:
    """Returns the findings whose fixes went in. One may fail on lines that another changed."""
    worktree = context.worktrees.of_lane(lane.target.id)
    folder = project_folder(context.journal.workspace, _reviewed(context, fix)[1])

    def exists(name: str) -> bool:
        return not os.path.isabs(name) and os.path.lexists(worktree / name)

    applied: dict[str, list[str]] = {}
    for found in fix.with_verified_fix:
        assert found.fix and found.id
        patch = as_patch(found.fix, file=found.file, line=found.line, folder=folder, exists=exists)
        with suppress(GitFailed):
            if patch not in applied:
                run_git(worktree, *APPLY[1:], "--whitespace=nowarn", stdin=patch.encode())
            applied.setdefault(patch, []).append(found.id)
    return tuple(id for ids in applied.values() for id in ids)


async def run_proofs(context: LaneContext, lane: Lane, step: str, commit: str) -> dict[str, str]:
    """The turn of each finding's proof. Raises `UsageError` if there is no sandbox or checkout."""
    journal, fix = context.journal, context.journal.state.terms.fix
    if not (fix and fix.proofs):
        return {}
    if problem := host_problem(context.host):
        raise UsageError(problem)
    change = _reviewed(context, fix)[1]
    top, workspace = context.worktrees.top, journal.workspace
    launch = proof_launch(
        context.config,
        change.model_copy(update={"repository": os.path.relpath(top, workspace.root)}),
        commit,
        owner=proofs_owner(journal.state.run_id),
    )
    worktree, turns = context.worktrees.of_lane(lane.target.id), {}
    with prepared(context.host, [launch]):
        for script in dict.fromkeys(fix.proofs.values()):
            left_ms = max(1, round(1000 * context.seconds_left()))
            timed = replace(launch, timeout_ms=min(launch.timeout_ms, left_ms))
            await context.turn(
                partial(StepTurn, journal, lane, step, "proof", timed, worktree, prompt=script)
            )
            turns[script] = lane.turns_of(step, "proof")[-1].name
    return {id: turns[script] for id, script in fix.proofs.items()}


def proofs_owner(run_id: str) -> str:
    return f"proofs-{run_id}"


async def examine(
    context: LaneContext, lane: Lane, step: str, commit: str, fix: FixTerms
) -> Examined:
    """Reviews the change with the lane's work as a next push would be, but under its own name."""
    workspace, run_id = context.journal.workspace, context.journal.state.run_id
    proposal, before = _reviewed(context, fix)
    repository = Repository.around(context.worktrees.top)
    trees = Trees.between(repository, _start_of(context, lane, repository, before), commit)
    old, new = (without_record(repository, t, workspace.dao_dir) for t in (trees.old, trees.new))
    if old == new and before.tree:  # The work undoes the whole change, so they read the undoing.
        old = before.tree
    change = Change(
        workspace,
        Trees(repository, old, new),
        settings=context.config,
        config_file=before.config_file,
        base=before.base,
        is_staged=before.staged_settings,
        salt=f"{step} {commit}",
        name=f"lane run {run_id}",
    )
    request = Request(proposal.title, proposal.description, before.fail_on, before.prove)
    draft = change.draft(request, context.config)
    if not (draft and draft.review):
        raise UsageError("the work leaves them nothing to read")
    if not draft.review.change:
        raise UsageError('findings no longer decide. Put the "review" section back in the config')
    # Under the same rules, what a seat has read of the change need not be read again.
    kept = {key: getattr(before, key) for key in ("rules", "commits", "withheld", "hides_history")}
    follows = Follows(name=fix.review_name, commit=commit, findings=fix.for_examiners)
    review = draft.review.model_copy(update=kept | {"follows": follows})
    journal = recorded(context, draft.model_copy(update={"review": review}))
    return examined_in(journal.state.proposal, await deliberated(context, lane, journal), fix)


def _start_of(context: LaneContext, lane: Lane, repository: Repository, change: Review) -> str:
    """Where the change starts. What a review of some paths left out is left out again."""
    assert change.old_tree and change.tree
    if not repository.tree_of(change.old_tree):
        raise UsageError("git has lost the tree that the change starts from")
    named = {name for file in changed_files(change.diff) for name in (file.old_name, file.name)}
    changed = repository.modes_changed(change.old_tree, change.tree).keys()
    if changed <= named:
        return change.old_tree
    return with_files_of(repository.top, change.old_tree, lane.base, sorted(changed & named))


def _reviewed(context: LaneContext, fix: FixTerms) -> tuple[Proposal, Review]:
    proposal = open_proposal(context.journal.workspace, fix.review_name).state.proposal
    assert proposal.review
    return proposal, proposal.review
