"""What a person can do to a lane run and its lanes now."""

from collections.abc import Iterator

from dao_core.lanes.journals import LanesJournal
from dao_core.lanes.state import Lane, LaneRun, retry_problems
from dao_core.lanes.status import progress_of
from dao_core.view.actions import Action, Field, dao_command
from dao_core.view.model import View, ViewRequest


def with_actions(view: View, journal: LanesJournal, request: ViewRequest) -> View:
    progress, run = progress_of(journal), journal.state
    about, actions = {"run": run.run_id}, []
    if any(map(_has_diff, run.lanes.values())):
        command = dao_command("lanes", "diff", run.run_id)
        actions.append(Action("diff", "Read the diff", command, about))
    if progress.can_be_merged and not request.claimed:
        command = dao_command("lanes", "merge", run.run_id)
        branch = Field("branch", "A new branch, in place of the current one")
        actions.append(Action("merge", "Merge", command, about, [branch], is_grave=True))
    if progress.status in ("running", "interrupted"):
        command = dao_command("lanes", "cancel", run.run_id)
        actions.append(Action("cancel-lanes", "Cancel", command, about, is_grave=True))
    seats = [
        seat._replace(actions=list(_of_lane(run, run.lanes[seat.name], request.claimed)))
        for seat in view.seats
    ]
    return view._replace(actions=actions, seats=seats)


def _has_diff(lane: Lane) -> bool:
    return bool((judged := lane.last_judged) and judged.commit and judged.changed)


def _of_lane(run: LaneRun, lane: Lane, claimed: bool) -> Iterator[Action]:
    name = lane.target.id
    about = {"run": run.run_id, "lane": name}
    if _has_diff(lane):
        yield Action("diff", "Read the diff", dao_command("lanes", "diff", run.run_id, name), about)
    if not claimed and not retry_problems(run, lane):
        command = dao_command("lanes", "retry", name, "--run", run.run_id)
        note = Field("note", "What the worker should do differently", "lines")
        yield Action("retry", "Retry", command, about, [note])
