"""The worktrees of a run's workers and checks. The user's own checkout is never written."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from dao_core.errors import HostError, UsageError
from dao_core.model import digest
from dao_core.record.locks import locked
from dao_tmux.lanes.conversions import untouched_among
from dao_tmux.lanes.git_folders import git_folder, index_stamp, unhide
from dao_tmux.lanes.lane_git import PATHS_ON_STDIN, PATIENCE_S, SETTINGS, git, reset_paths
from dao_tmux.review.repository import Repository
from dao_tmux.system.checkout import changed_paths
from dao_tmux.system.checkouts.locations import remove_tree, state_home
from dao_tmux.system.checkouts.prepared import Prepared
from dao_tmux.system.checkouts.repository import common_folder
from dao_tmux.system.git import GitFailed, run_git

_GIT_CRYPT_KEYS = "git-crypt"
_UNSTAGE = ("--literal-pathspecs", "rm", "-rqf", "--cached", "--ignore-unmatch", *PATHS_ON_STDIN)


def state_folder(top: Path) -> Path:
    return state_home() / "lanes" / digest(top)[:16]


class Worktrees:
    def __init__(self, top: Path, run_id: str) -> None:
        self.top = top
        self.folder = state_folder(top) / run_id
        self._idle_checkouts: list[Path] = []
        self._checkouts = 0
        self._committed: set[str] = set()
        self._base_indexes: dict[str, bytes] = {}
        self._indexes: dict[Path, tuple[int, int] | None] = {}
        self._untouched: dict[Path, str] = {}
        """The commit that a worktree held, and nothing else, when it was last looked at."""

    def of_lane(self, lane: str) -> Path:
        return self.folder / "lanes" / lane

    @property
    def installs(self) -> Path:
        return self.folder / "installs"

    def notes_of(self, worktree: Path) -> Path:
        """Where it is written down how the worktree was prepared."""
        return self.folder / "notes" / f"{worktree.parent.name}-{worktree.name}"

    def find_if_moved(self) -> None:
        """Takes over the worktrees that the run made before the user's folder was renamed.

        Those of a project that this one is a copy of still have their repository, and are left.
        """
        found = (state_home() / "lanes").glob(f"*/{self.folder.name}")
        if self.folder.exists() or not (folder := next(found, None)):
            return
        registry, links = common_folder(self.top) / "worktrees", {}
        for worktree in (*folder.glob("lanes/*"), *folder.glob("benches/*")):
            with suppress(GitFailed):
                old = git_folder(worktree).resolve()
                if old.exists() and old.parent != registry:
                    return
                links[worktree / ".git"] = registry / old.name
        # `git worktree repair` would also rewrite the user's own worktrees.
        for link, target in links.items():
            link.write_bytes(os.fsencode(f"gitdir: {target}\n"))
        self.folder = folder

    def try_filters(self, commit: str) -> None:
        """Refuses a repository that has a required filter which fails outside its own checkout."""
        if not Repository(self.top).find("config", "--get-regexp", r"^filter\..*\.required$"):
            return
        path = self.folder / "benches" / "trial"
        try:
            self._add(path, "--detach", str(path), commit)
        except GitFailed as error:
            raise UsageError(
                "Lanes need git worktrees, and git cannot fill one here. Unlock or mend the "
                f"repository's filter, until `git worktree add` works. {error}"
            ) from error
        finally:
            self.remove(path)
            remove_tree(self.folder)

    def refuse_if_checked_out(self, *branches: str) -> None:
        """To move a branch is to move the HEAD of whoever has it checked out."""
        with self._worktree_lock():
            entries = git(self.top, "worktree", "list", "--porcelain")
        for where, *facts in (entry.split("\n") for entry in entries.split("\n\n")):
            path = Path(where.removeprefix("worktree "))
            held = [branch for branch in branches if f"branch refs/heads/{branch}" in facts]
            if held and not path.resolve().is_relative_to(self.folder.resolve()):
                raise UsageError(
                    f"The branch {held[0]} is checked out in {path}, and its lane would move it. "
                    "Leave it there with `git switch -`, and then `dao lanes recover` or `retry`."
                )

    def catch_up(self, lane: str, last_commit: str | None) -> None:
        """Brings in what was committed to the lane's branch from another checkout."""
        if last_commit:
            with suppress(GitFailed):  # A file that was edited in both places stays as it is here.
                git_folder(path := self.of_lane(lane))
                git(path, "read-tree", "-m", "-u", last_commit, "HEAD")

    def open_lane(self, lane: str, branch: str, base: str, *, is_new: bool) -> None:
        """Until a worker has begun in it, a worktree that a crash left half made is replaced."""
        path = self.of_lane(lane)
        if is_new:
            self.refuse_if_checked_out(branch)
            self._add(path, "-B", branch, str(path), base)
            self._indexes[path] = index_stamp(path)
        elif not path.exists():
            self._add(path, str(path), branch)

    def commit_work(self, lane: str, branch: str, base: str, message: str) -> str:
        """Commit all that the worker left, on top of what it committed, wherever it put HEAD."""
        path = self.of_lane(lane)
        (git_folder(path) / "index.lock").unlink(missing_ok=True)
        if index_stamp(path) != self._indexes.get(path):  # Only git can hide a change.
            unhide(path)
        elif (last := self._untouched.get(path)) and not self._differences(path, last, branch):
            return last
        git(path, "add", "--all")
        if supplied := self._supplied(path):
            names = b"\0".join(map(os.fsencode, supplied))
            run_git(path, *_UNSTAGE, settings=SETTINGS, stdin=names)
        modified = ("diff-index", "--cached", "--name-only", "--diff-filter=M", "-z", base, "--")
        edited = os.fsdecode(run_git(path, *modified, settings=SETTINGS)).split("\0")[:-1]
        if untouched := untouched_among(edited, path, base, self._base_indexes):
            reset_paths(path, base, untouched)
        tree = git(path, "write-tree")
        ref = f"refs/heads/{branch}"
        try:
            facts = git(path, "rev-parse", "HEAD", "HEAD^{tree}", "--symbolic-full-name", "HEAD")
            commit, held, head = facts.split("\n")
            if commit != base and commit not in self._committed:
                git(path, "merge-base", "--is-ancestor", base, commit)
        except GitFailed:  # HEAD is unborn, or does not descend from the base.
            commit, held, head = base, git(path, "rev-parse", f"{base}^{{tree}}"), ""
        if tree != held:
            commit = git(path, "commit-tree", tree, "-p", commit, "-m", message)
        if tree != held or head != ref:
            self.refuse_if_checked_out(branch)
            git(path, "update-ref", ref, commit)
        if head != ref:
            git(path, "symbolic-ref", "HEAD", ref)
        self._committed.add(commit)
        self._indexes[path], self._untouched[path] = index_stamp(path), commit
        return commit

    def apply(self, lane: str, old: str, new: str) -> None:
        """Changes the worktree's files as from one tree to another, and stages nothing."""
        path = self.of_lane(lane)
        git(path, "reset", "--quiet")
        try:
            git(path, "read-tree", "-m", "-u", old, new)
        except GitFailed:  # A file was changed by hand too. That version stays in the history.
            git(path, "read-tree", "--reset", "-u", new)
        git(path, "reset", "--quiet")

    def set_aside(self, lane: str, branch: str, ref: str, bad: str | None, good: str) -> None:
        self.refuse_if_checked_out(branch)
        if bad:
            git(self.top, "update-ref", ref, bad)
        git(self.top, "update-ref", f"refs/heads/{branch}", good)
        path = self.of_lane(lane)
        if bad and path.exists():
            git(path, "reset", "--hard", "--quiet")
        else:
            self._add(path, str(path), branch)

    @contextmanager
    def clean_checkout(self, commit: str) -> Iterator[Path]:
        """A worktree that holds this commit and nothing else, and that no worker has been in."""
        if self._idle_checkouts:
            path = self._idle_checkouts.pop()
            if self._untouched.pop(path, None) != commit:
                git(path, "checkout", "--quiet", "--force", "--detach", commit)
            git(path, "clean", "-ffdxq")
            remove_tree(self.notes_of(path))
        else:
            self._checkouts += 1
            path = self.folder / "benches" / str(self._checkouts)
            self._add(path, "--detach", str(path), commit)
        self._indexes[path] = index_stamp(path)
        yield path
        if path in self._indexes and not (path / ".gitmodules").exists():  # `clean` spares those.
            self._idle_checkouts.append(path)

    @contextmanager
    def scratch_checkout(self, commit: str) -> Iterator[Path]:
        """A clean checkout in which git may write the index, so it is not used again."""
        with self.clean_checkout(commit) as checkout:
            del self._indexes[checkout]
            yield checkout

    def dirtied_paths(self, checkout: Path, commit: str) -> list[str]:
        """What differs from the commit, ignored files aside."""
        try:
            if index_stamp(checkout) != self._indexes[checkout]:
                del self._indexes[checkout]  # The check used git, so it is not used again.
                unhide(checkout)
            dirt = self._differences(checkout, commit)
        except (HostError, OSError):
            self._indexes.pop(checkout, None)
            return [".git"]
        if not dirt:
            self._untouched[checkout] = commit
        return dirt

    def has_unsaved_work(self, path: Path) -> bool:
        """Changes, or commits that no branch holds. What git cannot read counts as such."""
        try:
            git_folder(path)
            unhide(path)
            changes = self._differences(path)
            return bool(changes or git(path, "rev-list", "-1", "HEAD", "--not", "--branches"))
        except GitFailed:
            return True

    def remove_checkouts(self) -> None:
        self._idle_checkouts.clear()
        for path in sorted((self.folder / "benches").glob("*")):
            self.remove(path)

    def remove(self, path: Path) -> None:
        """Only this one: `git worktree prune` would also forget the user's unmounted ones."""
        with self._worktree_lock():
            try:
                git(self.top, "worktree", "remove", "--force", "--force", str(path))
            except GitFailed:
                remove_tree(path)
        remove_tree(self.notes_of(path))

    def _supplied(self, worktree: Path) -> list[str]:
        prepared = Prepared.load(self.notes_of(worktree))
        return prepared.supplied if prepared else []

    def _differences(
        self, worktree: Path, commit: str | None = None, branch: str | None = None
    ) -> list[str]:
        """The changed paths but those that `workspace` supplied, and HEAD if it is elsewhere."""
        flags = ("--porcelain=v2", "--branch", "--no-renames", "--ignore-submodules=none", "-uall")
        entries = git(worktree, "status", *flags, "-z").split("\0")
        head = {"oid": commit, "head": branch}
        moved = any(at and f"# branch.{what} {at}" not in entries for what, at in head.items())
        supplied = tuple(f"{name}/" for name in self._supplied(worktree))
        changed = [path for path in changed_paths(entries) if not f"{path}/".startswith(supplied)]
        edited = changed_paths(entry for entry in entries if entry.startswith("1 .M N"))
        untouched = set(untouched_among(edited, worktree, "HEAD"))
        changed = [path for path in changed if path not in untouched]
        return ["HEAD", *changed] if moved else changed

    def _add(self, path: Path, *arguments: str) -> None:
        remove_tree(self.notes_of(path))
        if path.exists():
            self.remove(path)
        # git-crypt looks for its keys in the worktree's own git folder, so they go there first.
        has_keys = (common_folder(self.top) / _GIT_CRYPT_KEYS).is_dir()
        flags = ("--quiet", "--force", "--force", "--no-checkout" if has_keys else "--checkout")
        with self._worktree_lock():
            git(self.top, "worktree", "add", *flags, *arguments)
        if has_keys:
            (git_folder(path) / _GIT_CRYPT_KEYS).symlink_to(f"../../{_GIT_CRYPT_KEYS}")
            git(path, "reset", "--hard", "--quiet")

    def _worktree_lock(self) -> AbstractContextManager[None]:
        """`git worktree` reads its siblings' files, and fails on one that is half written."""
        return locked(state_folder(self.top) / "worktrees.lock", patience_s=PATIENCE_S)
