"""Reads what a commit changed, and makes a variant of one. Neither needs a worktree."""

import posixpath
from collections.abc import Sequence
from itertools import dropwhile
from pathlib import Path

from dao_core.lanes.scopes import SYMLINK
from dao_tmux.lanes.lane_git import SETTINGS, git, reset_paths
from dao_tmux.review.repository import Repository
from dao_tmux.review.trees import scratch_index
from dao_tmux.system.git import run_git


def changes_between(top: Path, base: str, commit: str) -> tuple[list[str], list[str]]:
    """Every path that differs from the base, and the links among them that lead outside."""
    listing = ("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none")
    fields = git(top, *listing, base, commit).split("\0")
    changed, escaping = [], []
    for facts, path in zip(fields[::2], fields[1::2], strict=False):
        changed.append(path)
        _, mode, _, blob, _ = facts.split()
        if mode == SYMLINK and _leads_outside(path, git(top, "cat-file", "blob", blob)):
            escaping.append(path)
    return changed, escaping


def with_files_of(top: Path, base: str, commit: str, paths: Sequence[str]) -> str:
    """A commit on top of `commit`, with these paths as `base` has them, or lacks them."""
    with scratch_index(Repository(top), commit) as index:
        reset_paths(top, base, paths, index)
        tree = run_git(top, "write-tree", settings=SETTINGS, index=index).decode().strip()
    return git(top, "commit-tree", tree, "-p", commit, "-m", "With the base's tests")


def _leads_outside(link: str, target: str) -> bool:
    """A `..` after a name counts too: that name may be a link, and then nothing can be told."""
    if ".." in dropwhile(lambda step: step in ("", ".", ".."), target.split("/")):
        return True
    reached = posixpath.normpath(posixpath.join(posixpath.dirname(link), target))
    return reached.startswith("/") or reached.split("/")[0] in ("..", ".git")
