"""Reads proposals and their results from the record. Nothing here runs an agent."""

from collections.abc import Callable, Iterator

from dao_core.errors import RecordError, UsageError
from dao_core.lifecycle import Status
from dao_core.model import Model
from dao_core.proposal import Proposal
from dao_core.record.history import Gate
from dao_core.record.proposals import ProposalJournal, open_proposal, proposal_ids, status_now
from dao_core.result import Result, result_of
from dao_core.tally import PersonVote
from dao_core.workspace import StrPath, Workspace


class ProposalView(Proposal):
    """A proposal as it stands."""

    status: Status
    result: Result | None
    """Of its latest run, once that has ended."""
    votes: tuple[PersonVote, ...]
    """Those of people, and those that were imported."""
    gates: tuple[Gate, ...]
    imported: bool


class Summary(Model):
    id: int
    title: str
    type: str
    status: Status
    checklist: bool
    """Whether the offline reviewer had a part in the verdict."""


def get_proposal(proposal_id: int, *, work_dir: StrPath = ".") -> ProposalView:
    return view_of(open_proposal(Workspace.find(work_dir), proposal_id))


def view_of(journal: ProposalJournal) -> ProposalView:
    history = journal.state
    run = history.current_run
    return ProposalView(
        **dict(history.proposal),
        status=status_now(journal),
        result=result_of(journal, run) if run and run.finished else None,
        votes=(*(history.imported.votes if history.imported else ()), *history.people.values()),
        gates=history.gates.gates if history.gates else (),
        imported=bool(history.origin),
    )


def list_proposals(*, work_dir: StrPath = ".") -> list[Summary]:
    def fail(error: RecordError) -> None:
        raise error

    return list(summaries(Workspace.find(work_dir), fail))


def summaries(workspace: Workspace, on_fault: Callable[[RecordError], None]) -> Iterator[Summary]:
    """One damaged log need not hide the others."""
    for proposal_id in proposal_ids(workspace):
        try:
            journal = open_proposal(workspace, proposal_id)
        except UsageError:
            continue  # A folder whose first event was never written.
        except RecordError as error:
            on_fault(error)
            continue
        proposal, run = journal.state.proposal, journal.state.current_run
        yield Summary(
            id=proposal_id,
            title=proposal.title,
            type=proposal.type,
            status=status_now(journal),
            checklist=bool(run and run.finished and run.finished.checklist),
        )
