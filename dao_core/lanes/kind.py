"""Lane runs as a kind of run."""

import re

from dao_core.lanes.actions import with_actions
from dao_core.lanes.events import EVENTS, KIND
from dao_core.lanes.journals import LanesJournal, run_ids
from dao_core.lanes.recompute import recompute
from dao_core.lanes.report import summary_of
from dao_core.lanes.state import LaneRun
from dao_core.lanes.status import progress_of
from dao_core.lanes.view import lanes_view
from dao_core.record.kind import Kind, RunSummary
from dao_core.record.verify import Verification
from dao_core.text import counted
from dao_core.view.model import View, ViewRequest
from dao_core.workspace import Workspace


class LanesVerification(Verification):
    run_id: str
    turns: int
    judgements: int

    def what_agrees(self) -> str:
        return f"{counted(self.turns, 'turn')} and {counted(self.judgements, 'judgement')} agree"


class Lanes(Kind[LaneRun]):
    name, noun, json_key = KIND, "lane run", "lanes"
    events = EVENTS
    recompute = staticmethod(recompute)

    def new_state(self, name: str) -> LaneRun:
        return LaneRun(name)

    def view(self, journal: LanesJournal, request: ViewRequest) -> View:
        return with_actions(lanes_view(journal, request), journal, request)

    def names(self, workspace: Workspace) -> list[str]:
        return run_ids(workspace)

    def is_short_for(self, id: str, name: str) -> bool:
        """A start or an end of the id, but not a few digits, which would be a proposal's."""
        is_part = re.fullmatch(r"[0-9]{8}|[0-9a-f]{4}|[0-9]+-[0-9a-f-]*", id)
        return bool(is_part) and (name.endswith(id) or (len(id) > 4 and name.startswith(id)))

    def describe(self, found: Verification, state: LaneRun) -> Verification:
        return LanesVerification(
            **dict(found), run_id=found.id, turns=len(state.turns), judgements=found.verdicts
        )

    def summary(self, journal: LanesJournal) -> RunSummary:
        run = progress_of(journal)
        return RunSummary(
            kind=self.name,
            id=run.run_id,
            title=run.objective,
            state=run.status,
            detail=summary_of(run) + ", merged" * bool(run.merges),
            next=f"dao lanes recover {run.run_id}" if run.status == "interrupted" else None,
        )


LANES = Lanes()
