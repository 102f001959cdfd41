"""The tools for lane runs. Their docstrings are what the calling model reads."""

from functools import partial
from typing import Annotated

from pydantic import Field, StrictInt

from dao_core.errors import RecordError, UsageError
from dao_core.lanes.journals import open_run
from dao_core.lanes.report import report_of
from dao_core.lanes.request import example_request, spec_data
from dao_core.lanes.status import progress_of
from dao_tmux.lanes.api import (
    cancel_lanes,
    clean_all_lanes,
    clean_lanes,
    get_lanes,
    retry_lane,
    run_lanes,
    validate_lanes,
)
from dao_tmux.lanes.diffing import diff_lanes
from dao_tmux.lanes.locations import workspace_of
from dao_tmux.lanes.merging import merge_lanes
from dao_tmux.mcp.arguments import Json, Review, Root
from dao_tmux.mcp.waiting import WaitSeconds, wait_while
from dao_tmux.system.background import failure_of, is_exiting

Request = Annotated[Json | str, Field(description="The request itself, or the path of its file.")]
Run = Annotated[str | None, Field(description="The runId. By default, the latest run.")]


def dao_lanes_spec() -> Json:
    """The JSON Schema of a lanes request, its rules, and an example. Read it before writing one."""
    return spec_data() | {"example": example_request()}


def dao_lanes_validate(request: Request, root: Root = ".") -> Json:
    """Every problem of a request, checked against HEAD. Runs nothing, and costs nothing."""
    return validate_lanes(request, work_dir=root).to_dict()


def dao_lanes_run(
    request: Request,
    runtime: Annotated[
        str | None,
        Field(description="Such as claude, codex or command. By default, an installed one."),
    ] = None,
    model: str | None = None,
    command: Annotated[
        list[str] | None,
        Field(description="For the runtime command: an argv, with {worktree} and {prompt_file}."),
    ] = None,
    solo: Annotated[bool, Field(description="For grok: one worker, and no team.")] = False,
    max_lanes: Annotated[
        int | None, Field(ge=1, description="Lanes at once, in place of half the cores.")
    ] = None,
    proposal: Annotated[
        StrictInt | str | None, Field(description="A proposal that has passed its gates.")
    ] = None,
    review: Review = False,
    root: Root = ".",
) -> Json:
    """Start an agent on each target, in a git worktree of its own, and return the runId at once.

    dao_lanes_status waits for the end. Every call starts a new run, which costs model calls.
    Lanes begin from HEAD and end as branches, which dao_lanes_merge brings in.
    """
    warnings: list[str] = []
    started = run_lanes(
        request,
        runtime=runtime,
        model=model,
        command=command,
        solo=solo,
        max_lanes=max_lanes,
        proposal_id=proposal,
        review=review,
        detach=True,
        work_dir=root,
        on_warning=warnings.append,
    )
    return started.to_dict() | {"warnings": warnings}


async def dao_lanes_status(
    run: Run = None, wait_seconds: WaitSeconds = 0, root: Root = "."
) -> Json:
    """A run's status, and each lane's status, branch, attempts and reason.

    While the status is running, call again. `green` is true once every lane has ended green.
    """
    first = await wait_while("running", partial(_status, run, root), 0)
    # By its id from here on, since another run may become the latest.
    return await wait_while("running", partial(_status, first["runId"], root), wait_seconds)


def dao_lanes_cancel(run: Run = None, root: Root = ".") -> Json:
    """Stop a run and its workers. Its branches and finished attempts are kept."""
    return cancel_lanes(run, work_dir=root).to_dict()


def dao_lanes_report(run: Run = None, root: Root = ".") -> Json:
    """A run as Markdown: lanes, cost, whether the green ones work together, and how to review."""
    progress = get_lanes(run, work_dir=root)
    return {"runId": progress.run_id, "status": progress.status, "markdown": report_of(progress)}


def dao_lanes_diff(run: Run = None, lane: str | None = None, root: Root = ".") -> Json:
    """What one lane changed, or each, as a unified diff. Read it before you merge."""
    return diff_lanes(run, lane, work_dir=root).to_dict()


def dao_lanes_retry(
    lane: str,
    run: Run = None,
    note: Annotated[str, Field(description="What the worker should do differently.")] = "",
    root: Root = ".",
) -> Json:
    """Try a lane again, and return at once. dao_lanes_status waits for the end.

    A fix made by hand is checked first. If it is green and there is no note, no worker is paid.
    """
    return retry_lane(lane, run, note=note, detach=True, work_dir=root).to_dict()


def dao_lanes_merge(
    run: Run = None,
    branch: Annotated[
        str | None, Field(description="A new branch to make, in place of the current one.")
    ] = None,
    lanes: Annotated[
        list[str] | None, Field(description="Green lanes. By default, all that passed together.")
    ] = None,
    root: Root = ".",
) -> Json:
    """Commit a run's checked work on the user's branch, as the user. Call it only if they want it.

    If the branch has moved, this waits while the checks run again. The status is merged,
    already-merged, conflict or red; the last two leave all as it was. Nothing is pushed.
    """
    return merge_lanes(run, branch=branch, lanes=lanes or (), work_dir=root).to_dict()


def dao_lanes_clean(
    run: Run = None,
    all: Annotated[bool, Field(description="Every run that has ended.")] = False,
    root: Root = ".",
) -> Json:
    """Remove a run's worktrees, and never a branch or uncommitted work."""
    if not all:
        return clean_lanes(run, work_dir=root).to_dict()
    if run is not None:
        raise UsageError("Give run or all, and not both.")
    faults: list[RecordError] = []
    cleaned = clean_all_lanes(work_dir=root, on_fault=faults.append)
    return cleaned.to_dict() | {"faults": [str(fault) for fault in faults]}


def _status(run: str | None, root: str) -> Json:
    journal = open_run(workspace_of(root), run)
    status = progress_of(journal).to_dict() | {"failure": None}
    if status["status"] != "interrupted":
        return status
    if is_exiting(journal):
        return status | {"status": "running"}
    recover = f"`dao lanes recover {status['runId']}` goes on with it."
    return status | {"failure": f"{failure_of(journal) or 'Its process was ended.'} {recover}"}


ACTING = (dao_lanes_run, dao_lanes_cancel, dao_lanes_retry, dao_lanes_merge, dao_lanes_clean)
READING = (dao_lanes_spec, dao_lanes_validate, dao_lanes_status, dao_lanes_report, dao_lanes_diff)
