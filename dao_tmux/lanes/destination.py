"""The branch that a merge goes into. Nothing else in `dao` writes the user's branch or files."""

import os
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from dao_core.errors import HostError, UsageError, file_errors_as
from dao_core.record.locks import locked
from dao_core.review.warnings import listed
from dao_core.text import decode
from dao_tmux.lanes.worktrees import state_folder
from dao_tmux.review.repository import Repository, readable
from dao_tmux.system.checkout import changed_paths
from dao_tmux.system.git import GitFailed, run_git
from dao_tmux.system.programs import start_in_background

_PATIENCE_S = 1800
_UNDER_WAY = {
    "rebase-merge": "A rebase",
    "rebase-apply": "A rebase or `git am`",
    "MERGE_HEAD": "A merge",
    "CHERRY_PICK_HEAD": "A cherry-pick",
    "REVERT_HEAD": "A revert",
    "BISECT_LOG": "A bisection",
}
# None of these may start a process that outlives git, and holds its lock.
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "gc.auto=0",
    "maintenance.auto=false",
)
_FAST_FORWARD = (
    *("merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash"),
    *("--no-overwrite-ignore", "--no-verify-signatures"),
)


class Destination:
    """The current branch, or a new one that starts where that is."""

    def __init__(self, top: Path, branch: str | None) -> None:
        self.repository = Repository(top)
        self._lock = state_folder(top) / "merge.lock"
        self._wait_for_git()  # That of a merge which was killed may still be at work.
        self._current = self.repository.branch()
        self.branch = self._current if branch is None else branch
        self.is_current = self.branch == self._current
        if not self.is_current and branch != self.repository.find(
            "check-ref-format", "--branch", str(branch)
        ):
            raise UsageError(f'"{branch}" is no name that git takes for a branch. Give another.')
        existing = None if self.is_current else self.tip_of(branch)
        if not (tip := existing or self.tip_of(None)):
            raise UsageError("The current branch has no commit. Switch to one that has.")
        self.tip, self._is_taken = tip, bool(existing)

    def tip_of(self, branch: str | None) -> str | None:
        return self.repository.commit_of(f"refs/heads/{branch}" if branch else "HEAD")

    def holds(self, commit: str, tip: str | None) -> bool:
        asked = ("merge-base", "--is-ancestor", "--end-of-options", commit)
        return tip is not None and self.repository.find(*asked, tip) is not None

    def refuse_unless_ready(self, base: str) -> None:
        """`base` is the run's, which may be a commit made up of work that was uncommitted."""
        find = self.repository.find
        if self._is_taken:
            raise UsageError(
                f"The branch {self.branch} exists. Switch to it and merge there, or name a new one."
            )
        folder = Path(os.fsdecode(self.repository.ask("rev-parse", "--absolute-git-dir")[:-1]))
        if doing := next((what for at, what in _UNDER_WAY.items() if (folder / at).exists()), None):
            raise UsageError(f"{doing} is under way here. Finish or abort it, then merge again.")
        if not (find("var", "GIT_AUTHOR_IDENT") and find("var", "GIT_COMMITTER_IDENT")):
            raise UsageError(
                "The commits will be yours, and git does not know who you are. "
                "Run `git config user.name NAME` and `git config user.email ADDRESS`."
            )
        if (lacking := self.lacking(base)) and (names := lacking & self._uncommitted()):
            raise UsageError(
                f"The run began from work that is still uncommitted: {listed(names)}. "
                "Commit it first, then merge again."
            )

    def lacking(self, base: str) -> set[str]:
        """The files that `base` has changed since it left this branch, and the branch has not."""
        fork = self.repository.find("merge-base", base, self.tip) or self.tip
        return set() if fork == base else self._changed(fork, base) - self._changed(fork, self.tip)

    def refuse_to_overwrite(self, tree: str) -> None:
        if not self.is_current:
            return
        changed = self._changed(self.tip, tree)
        taken = changed | _folders_of(changed)
        if names := {n for n in self._uncommitted() if n in taken or _folders_of([n]) & changed}:
            raise UsageError(
                f"The merge would overwrite uncommitted work in {listed(names)}. "
                "Commit, stash or move it, then merge again. Or give --branch NAME."
            )

    def commit(self, tree: str, parent: str, message: str) -> str:
        """As the user, and signed if their commits are. No branch has it yet."""
        signs = self.repository.find("config", "--type=bool", "commit.gpgSign") == "true"
        asked = ("commit-tree", *["-S"] * signs, "-p", parent, tree)
        top, utf8 = self.repository.top, ["i18n.commitEncoding=UTF-8"]
        try:
            return run_git(top, *asked, settings=utf8, stdin=message.encode()).decode().strip()
        except GitFailed as error:
            raise UsageError(f"Nothing was merged, since {error}") from error

    def advance(self, commit: str) -> None:
        """Git takes this step in the background, so that it finishes even if `dao` is killed."""
        if self.is_current and (self.repository.branch(), self.tip_of(None)) != (
            self._current,
            self.tip,
        ):
            raise UsageError("HEAD moved during the merge, so nothing was merged. Merge again.")
        create = ("update-ref", "-m", "dao lanes merge", f"refs/heads/{self.branch}", commit, "")
        options = [word for setting in _SETTINGS for word in ("-c", setting)]
        argv = ["git", *options, *((*_FAST_FORWARD, commit) if self.is_current else create)]
        log, env = self._lock.with_suffix(".log"), {"GIT_REFLOG_ACTION": "dao lanes merge"}
        with file_errors_as(HostError, "run git"):
            log.write_bytes(b"")
            start_in_background(argv, cwd=self.repository.top, lock=self._lock, log=log, env=env)
            self._wait_for_git()
            said = decode(log.read_bytes()).strip() or "another merge is at work. Merge again."
        if not self.holds(commit, self.tip_of(self.branch)):
            raise UsageError(f"Nothing was merged, since git refused: {said}")

    def _wait_for_git(self) -> None:
        with locked(self._lock, patience_s=_PATIENCE_S):
            pass

    def _changed(self, old: str, new: str) -> set[str]:
        return {*self.repository.modes_changed(old, new)}

    def _uncommitted(self) -> set[str]:
        entries = self.repository.listing("status", "--porcelain=v2", "--no-renames", "-uall")
        return {readable(name).rstrip("/") for name in changed_paths(entries)}


def _folders_of(paths: Iterable[str]) -> set[str]:
    return {str(folder) for path in paths for folder in PurePosixPath(path).parents}
