"""Proposals as a kind of run."""

from collections.abc import Iterator
from functools import partial

from pydantic import Field

from dao_core.council.reports.actions import with_actions
from dao_core.council.reports.listing import list_proposals, search_proposals
from dao_core.council.reports.proposal_view import view_of
from dao_core.council.reports.questions import with_questions
from dao_core.council.reports.recompute import recompute
from dao_core.council.reports.view import mark_of, proposal_view
from dao_core.council.rules.lifecycle import NEXT_STEPS
from dao_core.council.state.events import EVENTS
from dao_core.council.state.folders import (
    KIND,
    folder_of,
    folders_called,
    proposal_folders,
    shortest_ref,
)
from dao_core.council.state.history import History
from dao_core.council.state.journals import ProposalJournal, ref_of, status_now, unread_journal
from dao_core.council.state.pushes import ReviewIndex
from dao_core.council.state.run import LATE_FILES
from dao_core.errors import OnFault
from dao_core.record.kind import Kind, RunSummary
from dao_core.record.verify import Discrepancy, Verification
from dao_core.view.model import LivePanes, Row, View, ViewRequest
from dao_core.workspace import Workspace, holds_record


class ProposalVerification(Verification):
    proposal_id: int = Field(exclude=False)
    replies: int
    verdicts: int
    reader_differences: tuple[Discrepancy, ...] = ()


class Proposals(Kind[History]):
    name, noun, json_key = KIND, "proposal", "proposals"
    events = EVENTS
    numbers_runs = True
    recompute = staticmethod(recompute)
    late_files = LATE_FILES

    def new_state(self, name: str) -> History:
        return History(name)

    def journal(self, workspace: Workspace, name: str) -> ProposalJournal:
        return unread_journal(workspace, name)

    def view(self, journal: ProposalJournal, request: ViewRequest) -> View:
        view = with_actions(proposal_view(journal, request), journal, request)
        run = journal.state.runs.get(request.run or 0, journal.state.current_run)
        return with_questions(view, journal, run, live=request.claimed)

    def names(self, workspace: Workspace) -> list[str]:
        record = workspace.record_dir(KIND)
        return [name for name in proposal_folders(workspace) if holds_record(record / name)]

    def called(self, workspace: Workspace, id: str) -> list[str]:
        return [folder_of(workspace, id)] if folders_called(workspace, id) else []

    def address(self, workspace: Workspace, name: str) -> str:
        return name if "-" in name else str(shortest_ref(workspace, name))

    def describe(self, found: Verification, state: History) -> Verification:
        return ProposalVerification(**dict(found) | {"proposal_id": state.proposal_id})

    def rows(
        self, workspace: Workspace, search: str, on_fault: OnFault, live_panes: LivePanes
    ) -> Iterator[Row]:
        """The rows come from the listing's cache, since there may be thousands."""
        find = partial(search_proposals, search) if search else list_proposals
        for found in reversed(find(work_dir=workspace.root, on_fault=on_fault)):
            notes = (found.type, "checklist verdict" * found.checklist, "imported" * found.imported)
            shown = [*filter(None, notes), *found.dismissals]
            yield Row(found.ref, found.title, mark_of(found.state), shown, found.created_at)

    def summary(self, journal: ProposalJournal) -> RunSummary:
        status = status_now(journal)
        name, step = journal.state.proposal.name, NEXT_STEPS.get(status)
        settles = None
        if journal.state.proposal.review and step:
            result = view_of(journal).result
            settles = result and result.next
            if ReviewIndex(journal.workspace).done({name: status}):
                step = None
        ref = ref_of(journal)
        return RunSummary(
            kind=self.name,
            id=str(ref),
            title=journal.state.proposal.title,
            state=status,
            next=step and (settles or f"dao {step} {ref}"),
        )


PROPOSALS = Proposals()
