"""Tells a change from what only git's conversions, of line ends or by a filter, show as one."""

import os
from collections.abc import Sequence
from filecmp import cmp
from pathlib import Path
from stat import S_IXUSR
from tempfile import TemporaryDirectory

from dao_core.errors import HostError, file_errors_as
from dao_tmux.review.repository import Repository
from dao_tmux.review.trees import scratch_index
from dao_tmux.system.git import run_git


def untouched_among(
    paths: Sequence[str], worktree: Path, commit: str, indexes: dict[str, bytes] | None = None
) -> list[str]:
    """The files that are, byte for byte, what a checkout of the commit writes.

    `indexes` keeps each commit's index for later calls, which must name commits by their ids.
    """
    if not paths:
        return []
    indexes = {} if indexes is None else indexes
    with file_errors_as(HostError, "compare a worktree's files"), TemporaryDirectory() as folder:
        if commit not in indexes:
            with scratch_index(Repository(worktree), commit) as made:
                indexes[commit] = made.read_bytes()
        index, fresh = Path(folder, "index"), Path(folder, "files")
        index.write_bytes(indexes[commit])
        names = b"\0".join(map(os.fsencode, paths))
        command = ("checkout-index", f"--prefix={fresh}/", "-z", "--stdin")
        run_git(worktree, *command, index=index, stdin=names)
        return [path for path in paths if _same_file(worktree / path, fresh / path)]


def _same_file(one: Path, other: Path) -> bool:
    return (
        all(path.is_file() and not path.is_symlink() for path in (one, other))
        and one.stat().st_mode & S_IXUSR == other.stat().st_mode & S_IXUSR
        and cmp(one, other, shallow=False)
    )
