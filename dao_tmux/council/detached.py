"""Starts a deliberation that outlives its caller, waits for one, and cancels one."""

import time

from dao_core.council.reports.proposal_view import view_of
from dao_core.council.rules.lifecycle import Status, how_to_resume, require
from dao_core.council.rules.names import ProposalRef
from dao_core.council.state.events import RunResumed, RunStarted
from dao_core.council.state.journals import ProposalJournal, open_proposal, ref_of
from dao_core.council.state.result import Result
from dao_core.errors import UsageError
from dao_core.model import Model
from dao_core.turns.nesting import refuse_inside_turn
from dao_core.workspace import StrPath, Workspace
from dao_tmux.hosts.abandoning import end_leftovers
from dao_tmux.system.background import POLL_S, failure_of, is_exiting, start_detached, stop_holder


class DeliberationState(Model):
    """Where a proposal's deliberation has got to."""

    id: int
    name: str
    title: str
    status: Status
    result: Result | None
    failure: str | None
    """Why its last run stopped short of a result."""


def start_deliberation(
    proposal_id: ProposalRef,
    *,
    rounds: int | None = None,
    host: str | None = None,
    address: str | None = None,
    budget_usd: float | None = None,
    keep_sessions: bool = False,
    precedents: bool = True,
    fresh: bool = False,
    work_dir: StrPath = ".",
) -> DeliberationState:
    """`dao deliberate ID` in a process of its own. Returns once the run is in the record."""
    refuse_inside_turn("convene a council")
    journal = open_proposal(Workspace.find(work_dir), proposal_id)
    values = {"--rounds": rounds, "--host": host, "--address": address, "--budget": budget_usd}
    flags = {"--keep-sessions": keep_sessions, "--no-precedents": not precedents, "--fresh": fresh}
    options = [f"{name}={value}" for name, value in values.items() if value is not None]
    options += [name for name, given in flags.items() if given]
    argv = ["deliberate", journal.state.proposal.name, *options]
    start_detached(journal, argv, begins_with=(RunStarted, RunResumed))
    return _state_of(journal)


def wait_for_deliberation(
    proposal_id: ProposalRef, *, timeout_s: float = 0, work_dir: StrPath = "."
) -> DeliberationState:
    """Returns when the run ends, or after `timeout_s` with the status still `deliberating`."""
    if not timeout_s >= 0:
        raise UsageError(f"Cannot wait for {timeout_s} seconds. Give 0 or more.")
    journal = open_proposal(Workspace.find(work_dir), proposal_id)
    give_up = time.monotonic() + timeout_s
    while (state := _state_of(journal)).status == "deliberating" and time.monotonic() < give_up:
        time.sleep(POLL_S)
    return state


def cancel_deliberation(proposal_id: ProposalRef, *, work_dir: StrPath = ".") -> DeliberationState:
    """Stop a run and its agents, and wait for that. Its ballots are kept for the next run."""
    refuse_inside_turn("cancel a run")
    workspace = Workspace.find(work_dir)
    journal = open_proposal(workspace, proposal_id)
    # As the log has it: a killed coordinator's proposal shows as open, and its turns may go on.
    require("cancel", journal.state.status, proposal_id)
    stop_holder(journal)
    with journal.claim(f"Proposal {proposal_id} was stopped, and is being worked on again"):
        journal.refresh()
        end_leftovers(journal, "cancelled")
    return _state_of(journal)


def _state_of(journal: ProposalJournal) -> DeliberationState:
    # The locks are looked at first: a run that ends in between is then read with its ending.
    busy = journal.is_claimed() or is_exiting(journal)
    journal.refresh()
    history = journal.state
    view, run = view_of(journal), history.current_run
    status, failure = view.status, None
    if status == "open" and run and not run.finished:
        if busy:
            status = "deliberating"
        elif not (failure := failure_of(journal)) and not run.stopped:
            failure = (
                f"The process that ran it was killed. To go on, {how_to_resume(ref_of(journal))}; "
                f"`dao cancel {ref_of(journal)}` ends its agents."
            )
    return DeliberationState(
        id=view.id,
        name=view.name,
        title=view.title,
        status=status,
        result=view.result,
        failure=failure,
    )
