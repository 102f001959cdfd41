"""Where a change comes from. Each origin gives two git trees, and says whose settings judge."""

import os
import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from dao_core.errors import RecordError, UsageError, file_errors_as
from dao_core.limits import MAX_CONFIG_BYTES, MAX_GIVEN_DIFF_BYTES
from dao_core.review.change import as_git_wrote_it
from dao_core.review.warnings import listed
from dao_core.settings.files import read_user_file
from dao_core.settings.schema import Config
from dao_core.workspace import StrPath, Workspace, repository_top, shown
from dao_tmux.review.change import Change, Trees
from dao_tmux.review.diffs import require_size
from dao_tmux.review.paths import Paths
from dao_tmux.review.repository import LINK_MODE, Repository
from dao_tmux.review.settings import (
    CONFIGS,
    SETTINGS,
    committed_settings,
    settings_in_file,
    staged_settings,
)
from dao_tmux.review.trees import empty_tree, head_tree, patched_trees, staged_tree, work_tree
from dao_tmux.system.checkout import read_checkout


class Origin(Protocol):
    def change_at(self, folder: Path, has_config: bool) -> Change:
        """The change, as seen from the folder in which the review was asked for.

        With `has_config` the user has named the settings, and it looks for none.
        """


def find_change(
    work_dir: StrPath,
    *,
    staged: bool = False,
    base: str | None = None,
    commit: str | None = None,
    diff: str | None = None,
    paths: Sequence[str] = (),
    config_file: StrPath | None = None,
) -> Change:
    """`paths` and `config_file` are relative to `work_dir`."""
    origin, folder = _origin_of(staged, base, commit, diff), Path(work_dir).resolve()
    if not folder.is_dir():
        raise UsageError(f"There is no folder {folder}. Check the path.")
    if paths and diff is not None:
        raise UsageError("Paths do not narrow a --diff. Make the diff of those paths alone.")
    file = None if config_file is None else Path(os.path.abspath(folder / config_file))
    if file:
        read_user_file(file, MAX_CONFIG_BYTES, shown(file))  # Before anything is made for it.
        _make_dao_dir(folder)
    change = origin.change_at(folder, has_config=bool(file))
    if paths and (trees := change.trees):
        narrowed = Paths(trees.repository, folder, paths)
        narrowed.require_in(trees.old, trees.new)
        change = replace(change, paths=narrowed)
    return _under_config(change, file) if file else change


def _origin_of(staged: bool, base: str | None, commit: str | None, diff: str | None) -> Origin:
    if staged + sum(each is not None for each in (base, commit, diff)) > 1:
        raise UsageError("Give only one of --staged, --base, --commit and --diff.")
    if base is not None:
        return Branch(base)
    if commit is not None:
        return Commit(commit)
    if diff is not None:
        return Patch(diff)
    return Staged() if staged else Uncommitted()


class Uncommitted:
    def change_at(self, folder: Path, has_config: bool) -> Change:
        workspace, repository = Workspace.find(folder), Repository.around(folder)
        tree, warnings = work_tree(repository, workspace.dao_dir)
        trees = Trees(repository, head_tree(repository), tree)
        return Change(workspace, trees, warnings=warnings, name=work_in_progress(repository))


class Staged:
    def change_at(self, folder: Path, has_config: bool) -> Change:
        workspace, repository = Workspace.find(folder), Repository.around(folder)
        trees = Trees(repository, head_tree(repository), staged_tree(repository))
        settings = None if has_config else staged_settings(repository, trees.new, workspace)
        name = work_in_progress(repository)
        return Change(workspace, trees, settings=settings, is_staged=True, name=name)


@dataclass(frozen=True)
class Patch:
    text: str

    def change_at(self, folder: Path, has_config: bool) -> Change:
        workspace = Workspace.find(folder)
        require_size(len(self.text), MAX_GIVEN_DIFF_BYTES)
        try:
            patch = as_git_wrote_it(self.text).encode(errors="surrogateescape")
        except UnicodeEncodeError:
            raise UsageError("The diff is not valid UTF-8. Convert it.") from None
        trees = _applied(patch, folder, workspace)
        warning = (
            "The diff applies neither to HEAD nor to the work tree, so the seats and checks ran "
            "on the folder's own files, and not on the changed ones."
        )
        diff = patch.decode(errors="backslashreplace")
        return Change(workspace, trees, given_diff=diff, warnings=[] if trees else [warning])


@dataclass(frozen=True)
class Commit:
    """What one commit changed. For a merge, that is what it brought to its first parent."""

    revision: str

    def change_at(self, folder: Path, has_config: bool) -> Change:
        workspace, repository = Workspace.find(folder), Repository.around(folder)
        commit = _known_commit(repository, "--commit", self.revision)
        # Only the commit itself tells a first commit from the edge of a shallow clone.
        second_line = repository.ask("cat-file", "commit", commit).split(b"\n")[1]
        parent = second_line[7:].decode() if second_line.startswith(b"parent ") else None
        if parent and not repository.commit_of(parent):
            raise UsageError(
                f'--commit: git does not have the commit before "{self.revision}". '
                "In a shallow clone, run `git fetch --deepen 1`."
            )
        trees = Trees.between(repository, parent or empty_tree(repository), commit)
        messages = repository.messages(commit, *([f"^{parent}"] if parent else []))
        return Change(workspace, trees, commits=messages)


@dataclass(frozen=True)
class Branch:
    """The commits of HEAD since it left `base`."""

    base: str

    def change_at(self, folder: Path, has_config: bool) -> Change:
        repository, ref = Repository.around(folder), self.base
        commit = _known_commit(repository, "--base", ref)
        if not (head := repository.commit_of("HEAD")):
            raise UsageError("--base: this branch has no commit yet. Commit, or leave --base out.")
        if not (merge_base := repository.find("merge-base", commit, head)):
            raise UsageError(
                f'--base: "{ref}" and HEAD have no commit in common. '
                "In a shallow clone, run `git fetch --unshallow`."
            )
        trees = Trees.between(repository, merge_base, head)
        workspace = self._workspace(repository, commit, folder, has_config)
        carried = _carried(trees, workspace)
        with file_errors_as(RecordError, "make .dao/"):  # The change may have removed it.
            workspace.dao_dir.mkdir(exist_ok=True)
        if (nearer := Workspace.find(folder)) != workspace:
            raise UsageError(
                f'{shown(nearer.dao_dir)} has no config in "{ref}". '
                f"Run the review from {shown(workspace.root)}."
            )
        settings: Config | None = None
        if (is_inside := bool(repository.inside(workspace.root))) and not has_config:
            settings = committed_settings(repository, commit, workspace)
        checkout = read_checkout(workspace.root if is_inside else repository.top, None)
        is_dirty = checkout and checkout.changes
        branch, onto = repository.branch(), repository.branch_named(ref) or commit
        return Change(
            workspace,
            trees,
            settings=settings,
            base=commit,
            name=branch and f"{branch} onto {onto}",
            commits=repository.messages("--no-merges", head, f"^{commit}"),
            salt=secrets.token_hex(16) if carried else "",
            warnings=["Uncommitted changes are not part of this review."] if is_dirty else [],
        )

    def _workspace(
        self, repository: Repository, commit: str, folder: Path, has_config: bool
    ) -> Workspace:
        """Where the base has its config. Failing that, a `.dao/` out of the change's reach."""
        inside = folder.relative_to(repository.top)
        for root in (inside, *inside.parents):
            if any(repository.blob_at(commit, str(root / ".dao" / name)) for name in CONFIGS):
                return Workspace(repository.top / root)
        with suppress(UsageError):
            nearest = Workspace.find(folder)
            if has_config or not repository.inside(nearest.root):
                return nearest
        raise UsageError(
            f'--base: "{self.base}" has no .dao/config.json or config.toml, and a change may not '
            "bring its own. Commit the config there first. To try one that you trust, add "
            "--config FILE, as in --config .dao/config.json."
        )


def _known_commit(repository: Repository, flag: str, ref: str) -> str:
    if not (commit := repository.commit_of(ref)):
        raise UsageError(f'{flag}: git knows no commit "{ref}". Check the name, or fetch it.')
    return commit


def _make_dao_dir(folder: Path) -> None:
    """A config from elsewhere needs no `dao init`, but the record needs a place."""
    try:
        Workspace.find(folder)
    except UsageError:
        with file_errors_as(RecordError, "make .dao/"):
            Workspace(repository_top(folder) or folder).dao_dir.mkdir()


def _under_config(change: Change, file: Path) -> Change:
    workspace, trees, warnings = change.workspace, change.trees, [*change.warnings]
    if change.base and trees and os.path.relpath(file, trees.repository.top) in trees.modes:
        warnings.append(f"The change wrote {shown(file)}, and so chose its own judges.")
    return replace(
        change,
        settings=settings_in_file(file, workspace, change.settings_base),
        config_file=os.path.relpath(file, workspace.root),
        warnings=warnings,
    )


def work_in_progress(repository: Repository) -> str | None:
    branch = repository.branch()
    return branch and f"uncommitted on {branch} at {repository.commit_of('HEAD') or 'its start'}"


def _applied(patch: bytes, folder: Path, workspace: Workspace) -> Trees | None:
    try:
        repository = Repository.around(folder)
    except UsageError:
        return None
    pair = patched_trees(repository, head_tree(repository), patch) or patched_trees(
        repository, work_tree(repository, workspace.dao_dir)[0], patch
    )
    return Trees(repository, *pair) if pair else None


def _carried(trees: Trees, workspace: Workspace) -> list[str]:
    """The changed paths at or under `.dao/`, except settings, which come from the base."""
    if not (own := trees.repository.inside(workspace.dao_dir)):
        return []
    folder = own.as_posix().casefold()
    settings = {f"{folder}/{name}" for name in SETTINGS}
    carried = [
        name
        for name in trees.modes
        if f"{name.casefold()}/".startswith(f"{folder}/") and name not in settings
    ]
    if links := [name for name in carried if trees.modes[name] == LINK_MODE]:
        raise UsageError(
            f"The change puts symbolic links where dao writes: {listed(links)}. "
            "Remove them from the change."
        )
    return carried
