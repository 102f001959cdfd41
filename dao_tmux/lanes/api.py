"""The calls that the command line and other programs share."""

import threading
from collections.abc import Callable, Sequence

from dao_core.council.rules.names import ProposalRef
from dao_core.council.rules.proposal import check_text
from dao_core.errors import OnFault, UsageError, raise_fault
from dao_core.lanes.events import LaneReopened
from dao_core.lanes.journals import open_run
from dao_core.lanes.kind import LANES
from dao_core.lanes.merging import lane_named
from dao_core.lanes.runtime import TEAM
from dao_core.lanes.state import retry_problems
from dao_core.lanes.status import RunProgress, progress_of
from dao_core.record.journal import OnEvent
from dao_core.turns.nesting import refuse_inside_turn
from dao_core.workspace import StrPath
from dao_tmux.lanes.cleanup import AllCleaned, Cleaned, cancel_orphaned, clean
from dao_tmux.lanes.locations import workspace_of
from dao_tmux.lanes.preparation import RunOptions
from dao_tmux.lanes.starting import claim, go_on, start_run
from dao_tmux.lanes.validation import Source, Validation, inspect_request
from dao_tmux.system.background import stop_holder


def validate_lanes(request: Source, *, work_dir: StrPath = ".") -> Validation:
    """`request` is a file or a mapping. Its problems are in the result, and are not raised."""
    return inspect_request(request, work_dir)[0]


def run_lanes(
    request: Source,
    *,
    runtime: str | None = None,
    model: str | None = None,
    command: Sequence[str] | None = None,
    solo: bool = False,
    max_lanes: int | None = None,
    proposal_id: ProposalRef | None = None,
    review: bool = False,
    host: str | None = None,
    address: str | None = None,
    keep_sessions: bool = False,
    detach: bool = False,
    work_dir: StrPath = ".",
    on_event: OnEvent | None = None,
    on_warning: Callable[[str], object] = lambda warning: None,
    stop: threading.Event | None = None,
) -> RunProgress:
    """Run a request to its end, or with `detach` hand it to a process of its own.

    Setting `stop` from any thread cancels the run, which is then returned as `cancelled`.
    """
    options = RunOptions(
        runtime=runtime,
        preferred=TEAM,  # The first release had no other default.
        model=model,
        command=tuple(command or ()),
        solo=solo,
        max_lanes=max_lanes,
        review=review,
        host=host,
        address=address,
        keep_sessions=keep_sessions,
        detach=detach,
        on_event=on_event,
        on_warning=on_warning,
        stop=stop,
    )
    return start_run(request, options, work_dir, proposal_id=proposal_id)


def recover_lanes(
    run: str | None = None,
    *,
    address: str | None = None,
    detach: bool = False,
    work_dir: StrPath = ".",
    on_event: OnEvent | None = None,
    stop: threading.Event | None = None,
) -> RunProgress:
    """Go on with a run that was killed or cancelled. A finished one is only returned."""
    return go_on(
        open_run(workspace_of(work_dir), run), on_event, stop, detached=detach, address=address
    )


def retry_lane(
    lane: str,
    run: str | None = None,
    *,
    note: str = "",
    host: str | None = None,
    address: str | None = None,
    detach: bool = False,
    work_dir: StrPath = ".",
    on_event: OnEvent | None = None,
    stop: threading.Event | None = None,
) -> RunProgress:
    """Try a lane again, from where its branch and worktree are now.

    What a person has changed there is checked first, and needs no worker if it is green.
    `host` and `address` move the run, for this retry and all that follows.
    """
    journal = open_run(workspace_of(work_dir), run)
    state = journal.state
    retried = lane_named(state, lane)
    if problems := [*check_text("The note", note), *retry_problems(state, retried)]:
        raise UsageError(*problems)
    reopened = LaneReopened(lane=lane, note=note.strip())
    return go_on(
        journal, on_event, stop, reopened=reopened, detached=detach, host_name=host, address=address
    )


def cancel_lanes(run: str | None = None, *, work_dir: StrPath = ".") -> RunProgress:
    """Stop a run and its workers, and wait for that. Branches and worktrees stay."""
    refuse_inside_turn("cancel a run")
    journal = open_run(workspace_of(work_dir), run)
    stop_holder(journal)
    with claim(journal):
        cancel_orphaned(journal)
    return progress_of(journal)


def clean_lanes(run: str | None = None, *, force: bool = False, work_dir: StrPath = ".") -> Cleaned:
    """Remove a run's worktrees, and never a branch. Only `force` removes uncommitted work."""
    refuse_inside_turn("remove worktrees")
    journal = open_run(workspace_of(work_dir), run)
    with claim(journal):
        cancel_orphaned(journal)
        return clean(journal, force=force)


def clean_all_lanes(
    *, force: bool = False, work_dir: StrPath = ".", on_fault: OnFault = raise_fault
) -> AllCleaned:
    """Clean every run that has ended. `on_fault` hears of each damaged log, as in `list_lanes`."""
    refuse_inside_turn("remove worktrees")
    cleaned, skipped = [], []
    for journal in [*LANES.journals(workspace_of(work_dir), on_fault)][::-1]:
        if journal.is_claimed() or not (journal.state.finished or journal.state.stopped):
            skipped.append(journal.state.run_id)
        else:
            cleaned.append(clean_lanes(journal.state.run_id, force=force, work_dir=work_dir))
    return AllCleaned(runs=tuple(cleaned), skipped=tuple(skipped))


def get_lanes(run: str | None = None, *, work_dir: StrPath = ".") -> RunProgress:
    """`run` is an id, or a start or an end that only one has. Without it, the latest."""
    return progress_of(open_run(workspace_of(work_dir), run))


def list_lanes(*, work_dir: StrPath = ".", on_fault: OnFault = raise_fault) -> list[RunProgress]:
    """Oldest first. `on_fault` hears of each damaged log. If it returns, the others are listed."""
    journals = LANES.journals(workspace_of(work_dir), on_fault)
    return [progress_of(journal) for journal in journals][::-1]
