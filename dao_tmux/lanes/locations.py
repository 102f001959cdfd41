"""Where a lane run's record, worktrees and runtime are."""

import json
from contextlib import suppress
from pathlib import Path

from dao_core.errors import HostError, UsageError, file_errors_as
from dao_core.lanes.fix_terms import FixTerms
from dao_core.lanes.journals import LanesJournal
from dao_core.lanes.runtime import Runtime
from dao_core.settings.loading import load_config
from dao_core.settings.schema import Config
from dao_core.workspace import StrPath, Workspace, repository_top
from dao_tmux.lanes.worktrees import Worktrees
from dao_tmux.review.settings import base_config

_RUNTIME_FILE = "runtime.json"


def workspace_of(work_dir: StrPath) -> Workspace:
    """The nearest `.dao/` inside the repository, or else the one that its top would get."""
    folder = Path(work_dir).resolve()
    if not folder.is_dir() or not (top := repository_top(folder)):
        try:
            return Workspace.find(folder)  # A record can be read without its repository.
        except UsageError:
            top = top_of(folder)
    inside = (each for each in (folder, *folder.parents) if each.is_relative_to(top))
    return Workspace(next((each for each in inside if (each / ".dao").is_dir()), top))


def config_of(workspace: Workspace, fix: FixTerms | None = None) -> Config:
    """A run that mends a review has that review's settings, which the change cannot pick."""
    if fix and (own := base_config(fix.review_name, work_dir=workspace.root)):
        return own
    return load_config(workspace.dao_dir) if workspace.dao_dir.is_dir() else Config()


def worktrees_of(journal: LanesJournal) -> Worktrees:
    run = journal.state
    worktrees = Worktrees(top_of(journal.workspace.root), run.run_id)
    with file_errors_as(HostError, "find the run's worktrees"):
        worktrees.find_if_moved()
    return worktrees


def save_runtime(runtime: Runtime, folder: Path) -> None:
    with file_errors_as(HostError, "make a folder for the worktrees"):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / _RUNTIME_FILE).touch(mode=0o600)
        (folder / _RUNTIME_FILE).write_text(json.dumps(runtime.to_dict()))


def load_runtime(folder: Path) -> Runtime:
    try:
        return Runtime.model_validate(json.loads((folder / _RUNTIME_FILE).read_bytes()))
    except (OSError, ValueError) as error:
        raise UsageError(
            f"Cannot read {folder / _RUNTIME_FILE}. A run goes on only on the machine where it "
            "began, and not in a copy of its folder. Start a new one."
        ) from error


def runtime_or_none(folder: Path) -> Runtime | None:
    """For what starts no worker, and so can do without the run's own."""
    with suppress(UsageError):
        return load_runtime(folder)
    return None


def top_of(work_dir: StrPath) -> Path:
    folder = Path(work_dir).resolve()
    if not folder.is_dir():
        raise UsageError(f"There is no folder {folder}. Check the path.")
    if not (top := repository_top(folder)):
        raise UsageError(f"{folder} is in no git repository. Name one with --root.")
    return top
