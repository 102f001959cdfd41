"""Each lane's work as a diff, from the commits in the record."""

from dao_core.errors import UsageError
from dao_core.lanes.journals import open_run
from dao_core.lanes.merging import lane_named
from dao_core.lanes.status import progress_of
from dao_core.model import Model
from dao_core.workspace import StrPath
from dao_tmux.lanes.locations import top_of, workspace_of
from dao_tmux.review.repository import Repository


class LaneDiff(Model):
    id: str
    status: str
    base: str
    commit: str
    diff: str
    winner: bool = False
    """Whether it won the run's contest."""


class RunDiff(Model):
    run_id: str
    lanes: tuple[LaneDiff, ...]
    """Those that have been judged, and changed something."""


def diff_lanes(
    run: str | None = None, lane: str | None = None, *, work_dir: StrPath = "."
) -> RunDiff:
    """What one lane changed, or each, as it was last judged."""
    journal = open_run(workspace_of(work_dir), run)
    progress, state = progress_of(journal), journal.state
    repository, diffs = Repository(top_of(journal.workspace.root)), []
    statuses = {each.id: each.status for each in progress.lanes}
    winner = state.ranked.winner if state.ranked else None
    for each in state.lanes.values() if lane is None else [lane_named(state, lane)]:
        name, judged = each.target.id, each.last_judged
        if judged and judged.commit and judged.changed:
            base, commit = recorded_commits(repository, name, each.base, judged.commit)
            patch = repository.ask(
                "diff-tree", "-p", "-M", "--ignore-submodules=none", base, commit
            )
            text = patch.decode(errors="backslashreplace")
            diffs.append(
                LaneDiff(
                    id=name,
                    status=statuses[name],
                    base=base,
                    commit=commit,
                    diff=text,
                    winner=name == winner,
                )
            )
    return RunDiff(run_id=state.run_id, lanes=tuple(diffs))


def recorded_commits(repository: Repository, lane: str, base: str, commit: str) -> tuple[str, str]:
    """A record may have come from another clone, or have outlived its branches."""
    old, new = repository.commit_of(base), repository.commit_of(commit)
    if not (old and new):
        raise UsageError(
            f"This repository lacks the commit {(commit if old else base)[:12]} of lane {lane}. "
            "Fetch the lane's branch from where it was built, or start a new run."
        )
    return old, new
