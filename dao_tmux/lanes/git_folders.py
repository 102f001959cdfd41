"""A worktree's link to its repository, and its index. A worker or a check may have changed both."""

import os
from contextlib import suppress
from pathlib import Path

from dao_tmux.lanes.lane_git import SETTINGS
from dao_tmux.system.git import GitFailed, run_git


def git_folder(worktree: Path) -> Path:
    """Without its link, git would look upward, and might find another repository."""
    with suppress(OSError):
        link = os.fsdecode((worktree / ".git").read_bytes())
        if link.startswith("gitdir: "):
            return worktree / link.removeprefix("gitdir: ").rstrip("\n")
    raise GitFailed("the worktree's link to the repository was removed")


def index_stamp(worktree: Path) -> tuple[int, int] | None:
    with suppress(FileNotFoundError):
        stat = (git_folder(worktree) / "index").stat()
        return stat.st_ino, stat.st_ctime_ns
    return None


def unhide(worktree: Path) -> None:
    """Undo skip-worktree and assume-unchanged, which hide a change from git."""
    entries = run_git(worktree, "ls-files", "-v", "-z", settings=SETTINGS).split(b"\0")
    if hidden := b"\0".join(entry[2:] for entry in entries if entry[:1] in (b"S", b"s", b"h")):
        for flag in ("--no-skip-worktree", "--no-assume-unchanged"):
            command = ("update-index", flag, "-z", "--stdin")
            run_git(worktree, *command, settings=SETTINGS, stdin=hidden)
