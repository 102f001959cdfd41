"""Puts the work of several lanes together, in a checkout that is thrown away."""

from collections.abc import Mapping, Sequence

from dao_core.review.warnings import listed
from dao_tmux.lanes.lane_git import git
from dao_tmux.lanes.worktrees import Worktrees
from dao_tmux.system.git import GitFailed


class Conflict(GitFailed):
    """A lane's change does not apply on top of other work."""


def joined(worktrees: Worktrees, commits: Sequence[str]) -> str:
    """A commit with the work of all. Raises `GitFailed` if they conflict."""
    first, *others = git(worktrees.top, "merge-base", "--independent", *commits).split()
    if not others:
        return first
    with worktrees.scratch_checkout(first) as checkout:
        for other in others:
            flags = ("--quiet", "--no-ff", "--no-verify-signatures")
            git(checkout, "merge", *flags, "-m", "Join lanes", other)
        return git(checkout, "rev-parse", "HEAD")


def trees_with(
    worktrees: Worktrees, onto: str, changes: Mapping[str, tuple[str, str]]
) -> dict[str, str]:
    """The tree after each lane's change, from one commit to another, is merged in three ways.

    A lane that adds nothing is left out.
    """
    trees, last = {}, git(worktrees.top, "rev-parse", f"{onto}^{{tree}}")
    with worktrees.scratch_checkout(onto) as checkout:
        for lane, (old, new) in changes.items():
            change = git(checkout, "commit-tree", f"{new}^{{tree}}", "-p", old, "-m", lane)
            try:
                git(checkout, "cherry-pick", "--no-commit", change)
            except GitFailed as error:
                entries = git(checkout, "ls-files", "--unmerged", "-z").split("\0")[:-1]
                if not (paths := {entry.partition("\t")[2] for entry in entries}):
                    raise
                raise Conflict(f"lane {lane} has a conflict in {listed(paths)}") from error
            if (tree := git(checkout, "write-tree")) != last:
                trees[lane] = last = tree
    return trees
