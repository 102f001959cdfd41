"""Evaluations as a kind of run."""

import shlex
from collections.abc import Iterator

from dao_core.errors import OnFault
from dao_core.evaluation.actions import with_actions
from dao_core.evaluation.events import EVENTS, KIND
from dao_core.evaluation.journals import EvaluationJournal, evaluation_ids, is_short_for
from dao_core.evaluation.report.evaluation import status_of
from dao_core.evaluation.scoring import recompute
from dao_core.evaluation.state import EvaluationState
from dao_core.evaluation.view import evaluation_view, mark_of, progress_of, title_of
from dao_core.record.kind import Kind, RunSummary
from dao_core.record.verify import Verification
from dao_core.view.model import LivePanes, Row, View, ViewRequest
from dao_core.workspace import LOG, Workspace


class EvaluationVerification(Verification):
    id: str
    replies: int
    verdicts: int


class Evaluations(Kind[EvaluationState]):
    name, noun, json_key = KIND, "evaluation", "evaluations"
    events = EVENTS
    late_files = (f"proposal/*/{LOG}",)
    recompute = staticmethod(recompute)

    def new_state(self, name: str) -> EvaluationState:
        return EvaluationState(name)

    def view(self, journal: EvaluationJournal, request: ViewRequest) -> View:
        return with_actions(evaluation_view(journal, request), journal)

    def names(self, workspace: Workspace) -> list[str]:
        return evaluation_ids(workspace)

    def is_short_for(self, id: str, name: str) -> bool:
        return is_short_for(id, name)

    def describe(self, found: Verification, state: EvaluationState) -> Verification:
        return EvaluationVerification(**dict(found))

    def summary(self, journal: EvaluationJournal) -> RunSummary:
        state = journal.state
        status = status_of(state, running=journal.is_claimed())
        return RunSummary(
            kind=self.name,
            id=journal.name,
            title=title_of(state),
            state=status,
            detail=progress_of(state),
            next=None
            if status in ("running", "finished")
            else shlex.join(["dao", "eval", "run", state.terms.source, *state.terms.options]),
        )

    def rows(
        self, workspace: Workspace, search: str, on_fault: OnFault, live_panes: LivePanes
    ) -> Iterator[Row]:
        """From the summaries, since a view reads every review."""
        for journal in self.journals(workspace, on_fault):
            run = self.summary(journal)
            if all(
                word in f"{run.id} {run.title}".casefold() for word in search.casefold().split()
            ):
                yield Row(run.id, run.title, mark_of(run.state), [run.detail], journal.began)


EVALUATIONS = Evaluations()
