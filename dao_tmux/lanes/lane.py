"""One lane, from its first attempt to its end.

A step that the record holds is not taken again, so recovering is the same code as running.
"""

import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from dao_core.errors import UsageError
from dao_core.lanes import prompts
from dao_core.lanes.events import Ending, Judgement, LaneEnded
from dao_core.lanes.fix_prompts import what_stands
from dao_core.lanes.fix_terms import FIXES_STEP
from dao_core.lanes.runtime import NOBODY
from dao_core.lanes.state import Lane, LaneTurn
from dao_core.lanes.turns import StepTurn, failed_output
from dao_core.turns.host import CHECKOUT
from dao_core.turns.pool import Retries
from dao_tmux.lanes.context import LaneContext
from dao_tmux.lanes.council_review import review
from dao_tmux.lanes.judging import check_base, judge
from dao_tmux.lanes.lane_git import git
from dao_tmux.lanes.remote import bring_in, in_own_checkout, owner_of
from dao_tmux.lanes.settling import apply_verified_fixes
from dao_tmux.system.checkouts.setup import SetupFailed
from dao_tmux.system.git import GitFailed

_NO_WORKER = "no agent is installed to go on. Give `dao fix` one, with --agent or --command-json"


class LaneWork:
    def __init__(self, context: LaneContext, lane: Lane) -> None:
        self._context = context
        self._lane = lane
        self._target = lane.target
        self._terms = context.journal.state.terms
        self._branch = context.journal.state.branch(lane.target.id)
        self._prefix = f"retry-{len(lane.retries)}-" if lane.retries else ""
        """Sets the steps of a retry apart from those before it."""
        steps = {turn.start.step for turn in lane.turns if turn.start.role == "worker"}
        self._steps_taken = sum(not step.startswith(self._prefix) for step in steps)
        self._opened = False

    async def run(self) -> None:
        with suppress(UsageError):  # The lane's first step then says why nothing can be prepared.
            await check_base(self._context, self._lane)
        built = await self._build()
        if not built:
            return self._end("skipped", "it no longer fitted before the deadline")
        if not built.green:
            return self._end("red", built.reason, built)
        built, note = await self._sweep(built)
        if self._terms.review and built.changed:
            return await self._review(built, note)
        return self._end("green", built.reason + note, built)

    async def _build(self) -> Judgement | None:
        attempts, last = self._terms.request.attempts, await self._as_left()
        last = last or await self._with_verified_fixes()
        note = self._lane.retries[-1].note if self._lane.retries else ""
        if last and last.green and not note:
            return last
        if self._context.runtime.name == NOBODY:
            return last and last.model_copy(update={"reason": f"{last.reason}; {_NO_WORKER}"})
        git_link = self._context.worktrees.of_lane(self._target.id) / ".git"
        for number in range(1, attempts + 1):
            task = prompts.noted_task(self._task_after(last), note)
            judged = await self._step(f"attempt-{number}", task, attempts - number + 1)
            # A worker can mend what git refused to commit, but not a worktree that is none.
            if not judged or judged.green or not (judged.commit or git_link.is_file()):
                return judged or last
            last = judged
        return last

    async def _as_left(self) -> Judgement | None:
        """In a retry, judges the lane's work as it is now, since a person may have mended it."""
        step, lane = f"{self._prefix}as-left", self._lane
        if lane.retries and lane.has_begun and step not in lane.judgements:
            if any(turn.start.step.startswith(f"{self._prefix}attempt") for turn in lane.turns):
                return None
            self._open()
            judged = lane.last_judged
            self._context.worktrees.catch_up(lane.target.id, judged.commit if judged else None)
            self._context.journal.emit(await self._judge(step, None, None))
        return lane.judgements.get(step)

    async def _with_verified_fixes(self) -> Judgement | None:
        """Until it is judged the lane has not begun, so after a crash it starts from the base."""
        step, lane, fix = self._prefix + FIXES_STEP, self._lane, self._terms.fix
        if fix and fix.with_verified_fix and not lane.has_begun:
            self._open()
            applied = apply_verified_fixes(self._context, lane, fix)
            judged = await self._judge(step, None, None)
            self._context.journal.emit(judged.model_copy(update={"applied": applied}))
        return lane.judgements.get(step)

    def _task_after(self, last: Judgement | None) -> str:
        if not last:
            return prompts.BUILD
        if last.green:
            return prompts.GO_ON
        journal, is_remote = self._context.journal, self._context.is_remote
        task = prompts.retry_task(last, failed_output(journal, last), is_remote=is_remote)
        return task + what_stands(journal, last)

    async def _sweep(self, built: Judgement) -> tuple[Judgement, str]:
        if not self._terms.request.bug_sweep or self._lane.retries:
            return built, ""
        swept = await self._step("sweep", prompts.SWEEP, 1, green=built)
        if not swept:
            return built, "; no time was left for a bug sweep"
        if swept.green:
            end = self._lane.turns_of("sweep", "worker")[-1].end
            failure = end and end.error and end.error.message
            return swept, f"; the bug sweep's worker failed: {failure}" if failure else ""
        ref = f"refs/dao/{self._context.journal.state.run_id}/{self._target.id}/sweep"
        if not self._lane.turns_of("rework", "worker"):
            assert built.commit
            self._context.worktrees.set_aside(
                self._target.id, self._branch, ref, swept.commit, built.commit
            )
        fate = f"set aside as {ref}" if swept.commit else "thrown away"
        return built, f"; the bug sweep was {fate} ({swept.reason})"

    async def _review(self, built: Judgement, note: str) -> None:
        reviewed = await review(self._context, self._lane, built)
        if reviewed.verdict == "rejected":
            task = prompts.rework_task(reviewed.objections)
            if reworked := await self._step("rework", task, 1, green=built):
                if not reworked.green:
                    reason = f"after the council's rejection, {reworked.reason}"
                    return self._end("red", reason, reworked)
                built = reworked
                reviewed = await review(self._context, self._lane, built)
        if reviewed.proposal_id is None:
            return self._end("red", f"it could not be reviewed: {reviewed.objections}", built)
        said = f"the council's review, proposal {reviewed.proposal_id}, is {reviewed.verdict}"
        if reviewed.verdict != "approved":
            return self._end("red", f"the check passed, but {said}", built)
        return self._end("green", f"{built.reason}; {said}{note}", built)

    async def _step(
        self, step: str, task: str, turns_left: int, green: Judgement | None = None
    ) -> Judgement | None:
        """A worker's turn and the judgement of what it left. None if there is no time for it."""
        context, lane, step = self._context, self._lane, self._prefix + step
        self._steps_taken += 1
        if step in lane.judgements:
            return lane.judgements[step]
        request = self._terms.request
        seconds = request.worker_seconds(self._target, context.seconds_left(), turns_left)
        if not seconds and not lane.turns_of(step, "worker"):
            return None
        self._open()
        try:
            worker = await self._work(step, task, seconds or max(1, context.seconds_left()))
        except SetupFailed as error:
            reason = f"its worktree could not be prepared: {error}"
            judgement = Judgement(
                lane=self._target.id, step=step, commit=None, green=False, reason=reason
            )
        else:
            judgement = await self._judge(step, worker, green)
        context.journal.emit(judgement)
        return judgement

    async def _work(self, step: str, task: str, seconds: float) -> LaneTurn:
        context, target = self._context, self._target
        earlier = self._lane.turns_of(step, "worker")
        if earlier and earlier[-1].end and not earlier[-1].was_cut_short:
            return earlier[-1]
        worktree = context.worktrees.of_lane(target.id)
        prompt = prompts.worker_prompt(self._terms, target, task, self._steps_taken - 1)
        env = context.environment(target, step) | {"DAO_ATTEMPT": str(self._steps_taken)}
        runtime = context.runtime.of_lane(target.id)
        launch = runtime.launch(Path(CHECKOUT) if context.is_remote else worktree, env, 0)
        if not context.is_remote:
            launch = await context.prepare(launch, worktree, self._lane.base, target.allow)
        ends_at = time.monotonic() + seconds

        def attempt() -> StepTurn:
            timeout_ms = max(1, round(1000 * min(seconds, ends_at - time.monotonic() + 0.5)))
            timed = replace(launch, timeout_ms=timeout_ms)
            turn = StepTurn(context.journal, self._lane, step, "worker", timed, worktree)
            turn.prompt = prompt
            if not context.is_remote:
                return turn
            wanted = context.checkout_elsewhere(self._lane, step, "worker", self._so_far(step))
            return in_own_checkout(turn, wanted)

        retries = Retries(context.config.deliberation.retries, ends_at)
        while True:
            outcome = await context.turn(attempt, retries)
            # A worker that went down with the last coordinator has had no attempt.
            if not (outcome.found_ended and outcome.failure in ("lost", "launch", "cancelled")):
                return self._lane.turns_of(step, "worker")[-1]

    def _so_far(self, step: str) -> str:
        """The commit that a worker elsewhere goes on from, with what a turn cut short had done."""
        context, lane, name = self._context, self._lane, self._target.id
        with suppress(GitFailed):
            bring_in(context.journal, context.worktrees, lane)
        with suppress(GitFailed):  # The step's judgement says why nothing can be committed.
            context.worktrees.commit_work(name, self._branch, lane.base, f"{name}: before {step}")
        return git(context.worktrees.top, "rev-parse", f"refs/heads/{self._branch}")

    async def _judge(
        self, step: str, worker: LaneTurn | None, green: Judgement | None
    ) -> Judgement:
        context, worktrees, name = self._context, self._context.worktrees, self._target.id
        try:
            if worker and context.is_remote:
                bring_in(context.journal, worktrees, self._lane)
                context.host.remove_checkouts(owner_of(context.journal, self._lane, step, "worker"))
            commit = worktrees.commit_work(name, self._branch, self._lane.base, f"{name}: {step}")
        except GitFailed as error:
            reason = f"its work could not be committed: {error}".replace(str(worktrees.folder), "…")
            return Judgement(lane=name, step=step, commit=None, green=False, reason=reason)
        if green and commit == green.commit:
            return green.model_copy(update={"step": step})
        judged = await judge(self._context, self._lane, step, commit)
        if worker and worker.end and worker.end.error:
            reason = f"{judged.reason}; the worker failed: {worker.end.error.message}"
            return judged.model_copy(update={"reason": reason})
        return judged

    def _open(self) -> None:
        if not self._opened:
            lane, is_new = self._lane, not self._lane.has_begun
            self._context.worktrees.open_lane(
                lane.target.id, self._branch, lane.base, is_new=is_new
            )
            self._opened = True

    def _end(self, status: Ending, reason: str, judgement: Judgement | None = None) -> None:
        commit = judgement.commit if judgement else None
        ended = LaneEnded(lane=self._target.id, status=status, reason=reason, commit=commit)
        self._context.journal.emit(ended)
