"""Tells which files a program read, and which folders it listed, by their access times."""

import os
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path


def read_during(run: Callable[[], None], top: Path, names: Collection[str]) -> set[str]:
    """All of `names`, if the file system does not keep those times."""
    probes = [top / ".git", top]  # In a worktree, a file and a folder.
    _mark_unread(probes)
    for probe in probes:
        _ = os.listdir(probe) if probe.is_dir() else probe.read_bytes()
    is_kept = all(map(_was_read, probes))
    _mark_unread([top / name for name in names])
    run()
    return {name for name in names if not is_kept or _was_read(top / name)}


def _mark_unread(paths: Collection[Path]) -> None:
    for path in paths:
        with suppress(OSError):  # It then counts as read.
            os.utime(path, ns=(0, path.lstat().st_mtime_ns), follow_symlinks=False)


def _was_read(path: Path) -> bool:
    with suppress(OSError):
        return path.lstat().st_atime_ns != 0
    return True
