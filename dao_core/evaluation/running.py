"""Takes the cases of an evaluation through one pool, and scores each as its review ends."""

import math
import shutil
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress

from dao_core.council.run.batch import side_by_side
from dao_core.council.run.deliberation import publish_result
from dao_core.council.run.placement import keep_trees
from dao_core.council.run.start import HeadStart, deliberating
from dao_core.council.state.events import ProposalCreated
from dao_core.council.state.journals import ProposalJournal, begin, new_uid
from dao_core.council.state.run import Run
from dao_core.errors import DaoError, Interrupted, UsageError
from dao_core.evaluation.events import (
    CASES,
    CaseBegun,
    EvaluationFinished,
    EvaluationResumed,
    EvaluationStopped,
)
from dao_core.evaluation.journals import unread_review
from dao_core.evaluation.plan import REVIEW_NUMBER, Plan, Step
from dao_core.evaluation.reuse import copy_blind_turns, copy_review
from dao_core.evaluation.scoring import scored_event
from dao_core.record.events import Event
from dao_core.text import counted
from dao_core.turns.pool import Pool
from dao_core.view.text import dollars

OnCaseEvent = Callable[[str | None, Event], object]
"""Hears the evaluation's own events with None, and those of a review with the id of its case."""


class Evaluator:
    """The caller holds the evaluation's claim."""

    def __init__(
        self, plan: Plan, budget_usd: float | None, on_event: OnCaseEvent, stop: threading.Event
    ) -> None:
        self._plan, self._journal, self._budget_usd = plan, plan.journal, budget_usd
        self._on_event, self._stop = on_event, stop
        self._pool = Pool(plan.host, plan.config.deliberation.max_concurrent)
        self._waiting: deque[Step] = deque()
        self._refused: dict[str, str] = {}

    def run(self, steps: Sequence[Step]) -> None:
        journal, plan = self._journal, self._plan
        journal.on_event = lambda event: self._on_event(None, event)
        if journal.state.started:
            journal.emit(EvaluationResumed())
        else:
            journal.save(CASES, plan.cases_file, sync=True)
            journal.emit(plan.terms)
        # What costs nothing comes first, so that no budget holds it up.
        self._waiting += sorted(steps, key=lambda step: not step.whole)
        # One more than fills the slots, since each open case has a checkout.
        room = math.ceil(plan.config.deliberation.max_concurrent / len(plan.launches)) + 1
        try:
            side_by_side(self._pool, self._stop, self._begin_next, self._score, room=room)
        except DaoError as error:
            with suppress(DaoError):  # The first error is the one to report.
                journal.emit_sealed(EvaluationStopped(reason=str(error)))
            raise
        if len(journal.state.scored) == plan.terms.cases:
            journal.emit_sealed(EvaluationFinished())
            return
        journal.emit_sealed(EvaluationStopped(reason=self._why_stopped()))
        if self._stop.is_set():
            raise Interrupted(
                "Interrupted. Finished turns are kept and the others were ended. "
                "To go on, run `dao eval run` with the same options (but no --fresh)."
            )

    def _begin_next(
        self, claim: ExitStack, open_cases: int
    ) -> tuple[tuple[Step, ProposalJournal], Run] | None:
        while self._waiting and self._can_afford(self._waiting[0], open_cases):
            step = self._waiting.popleft()
            review = self._review_of(step)
            try:
                return (step, review), self._run_of(step, review, claim)
            except UsageError as refusal:  # Such as a `workspace.setup` that an old tree fails.
                self._refused[step.trial.case.id] = str(refusal)
        return None

    def _can_afford(self, step: Step, open_cases: int) -> bool:
        """Open cases are expected to cost what the scored ones did. The first goes alone."""
        state = self._journal.state
        if self._budget_usd is None or step.whole or step.trial.case.id in state.begun:
            return True
        paid = [
            e.paid.spent_usd or 0 for c, e in state.scored.items() if not state.begun[c].copied_from
        ]
        if open_cases and not paid:
            return False
        each = max(step.least_usd, sum(paid) / len(paid) if paid else 0)
        left = round(self._budget_usd - sum(paid), 9)
        return left > 0 and round((open_cases + 1) * each, 9) <= left

    def _review_of(self, step: Step) -> ProposalJournal:
        """The event comes first, so a review that no event names shows that the log was cut."""
        journal, trial, whole = self._journal, step.trial, step.whole
        begun = journal.state.begun.get(trial.case.id)
        if not (begun and unread_review(journal, begun.review).log.path.exists()):
            begun = CaseBegun(
                case=trial.case.id,
                review=whole.journal.name if whole else f"{REVIEW_NUMBER}-{new_uid()}",
                change_key=trial.change_key,
                copied_from=whole.evaluation.name if whole else None,
            )
            journal.emit(begun)
            if whole:
                copy_review(whole.journal, unread_review(journal, begun.review))
        review = unread_review(journal, begun.review)
        review.refresh()
        if not review.state.created:
            begin(review, ProposalCreated(**dict(trial.draft), uid=begun.review.partition("-")[2]))
        review.on_event = lambda event: self._on_event(trial.case.id, event)
        return review

    def _run_of(self, step: Step, review: ProposalJournal, claim: ExitStack) -> Run:
        if (run := review.state.last_run) and run.finished:
            publish_result(review, run)
            return run

        def copy_turns(run: Run) -> None:
            for seat, source in step.blind.items():
                if seat not in run.rounds[0].attempts:
                    copy_blind_turns(source, seat, review, run)

        held = deliberating(
            self._pool,
            review,
            self._plan.config,
            stopped=self._stop.is_set,
            head_start=HeadStart(step.seed, copy_turns),
        )
        return claim.enter_context(held)

    def _score(self, subject: tuple[Step, ProposalJournal], run: Run) -> None:
        (step, review), journal = subject, self._journal
        case, workspace = step.trial.case, journal.workspace
        begun = journal.state.begun[case.id]
        journal.emit(scored_event(case, step.trial.key, begun, review))
        keep_trees(review, self._plan.host, keep=False)
        shutil.rmtree(workspace.turns_dir / review.name, ignore_errors=True)

    def _why_stopped(self) -> str:
        if self._stop.is_set():
            return "interrupted"
        reasons = []
        if self._waiting and self._budget_usd is not None:
            left = counted(len(self._waiting), "more case")
            reasons.append(
                f"the budget of {dollars(self._budget_usd)} does not cover {left}. "
                "A higher --budget goes on from here."
            )
        if self._refused:
            case, why = next(iter(self._refused.items()))
            count = counted(len(self._refused), "case")
            reasons.append(f'{count} could not begin. For "{case}": {why}')
        return " Also, ".join(reasons)
