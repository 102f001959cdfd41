"""Reads the state of the user's checkout, and keeps git from pruning the trees that a run needs.

It is on the path of `dao deliberate`, and so does without `sh`. Throwaway copies are `checkouts/`.
"""

import hashlib
import os
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from dao_core.errors import HostError
from dao_core.turns.host import Checkout
from dao_core.workspace import repository_top
from dao_tmux.system.programs import Finished, run_program

_OUTSIDE_DAO = ("--", ":/", ":(exclude).dao")
_OUTSIDE_RECORD = ("--", ":/", ":(exclude).dao/record")
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}


class _Status(NamedTuple):
    commit: str | None
    edited: dict[str, Path]
    untracked: dict[str, Path]


def git(folder: Path, *arguments: str) -> Finished:
    return run_program("git", ["--no-optional-locks", *arguments], cwd=folder)


def read_checkout(
    root: Path, earlier: Checkout | None, *, untracked: bool = False
) -> Checkout | None:
    """The commit and the changes to its files, `.dao/` aside: `earlier`, if that still holds."""
    if not (status := _status(root, "-uall" if untracked else "-uno", *_OUTSIDE_DAO)):
        return None
    now = Checkout(
        commit=status.commit,
        changes=_digest(status.edited) if status.edited else None,
        untracked=_digest(status.untracked) if untracked else None,
        content=status.commit and _content_of(root, status.commit),
    )
    holds = (
        earlier
        and earlier.changes == now.changes
        and (earlier.untracked in (None, now.untracked) or not untracked)
        and _same_but_for_dao(root, earlier, now.commit)
    )
    return earlier if holds else now


def read_snapshot(root: Path) -> dict[str, str] | None:
    """Enough to tell later which files were touched. Those that git ignores are left out."""
    if not (status := _status(root, "-uall", *_OUTSIDE_RECORD)):
        return None
    changed = status.edited | status.untracked
    stamps = {os.fsencode(name).decode(errors="replace"): _stamp(p) for name, p in changed.items()}
    return stamps | {"HEAD (another commit)": str(status.commit)}


def _status(root: Path, *arguments: str) -> _Status | None:
    top = repository_top(root)
    if not top or not shutil.which("git"):
        return None
    flags = ("--porcelain=v2", "--branch", "--no-ahead-behind", "--no-renames", "-z")
    status = git(root, "status", *flags, *arguments)
    if status.status:
        if not _is_in_repository(root, top):
            return None
        raise HostError(f"Cannot tell whether the checkout has changed. git says: {status.stderr}")
    entries = os.fsdecode(status.stdout).split("\0")
    (commit,) = (entry.split()[-1] for entry in entries if entry.startswith("# branch.oid "))
    edited = changed_paths(entry for entry in entries if not entry.startswith("?"))
    untracked = changed_paths(entry for entry in entries if entry.startswith("?"))
    return _Status(
        None if commit == "(initial)" else commit,
        {name: top / name for name in edited},
        {name: top / name for name in untracked},
    )


def keep_trees(top: Path, refs: Mapping[str, str | None]) -> None:
    """Points each name under `refs/dao/` at its tree, or removes it."""
    for name, tree in refs.items() if top.is_dir() else ():
        update = (f"refs/dao/{name}", tree) if tree else ("-d", f"refs/dao/{name}")
        git(top, "-c", f"core.hooksPath={os.devnull}", "update-ref", *update)


def changed_paths(entries: Iterable[str]) -> list[str]:
    """The paths in the entries of `git status --porcelain=v2 --no-renames`."""
    return [e.split(" ", n)[-1] for e in entries if (n := _FIELDS_BEFORE_PATH.get(e[:1]))]


def _is_in_repository(root: Path, top: Path) -> bool:
    """Not if `.git` is no repository, or if a ceiling or a mount point hides it from `root`."""
    if git(top, "rev-parse", "--resolve-git-dir", ".git").status:
        return False
    return git(root, "rev-parse", "--git-dir").status == git(top, "rev-parse", "--git-dir").status


def _stamp(path: Path) -> str:
    try:
        stat = path.lstat()
    except OSError:
        return "gone"
    return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_mode}"


def _digest(files: dict[str, Path]) -> str:
    listing = "\0".join(f"{name}\0{_content_digest(files[name])}" for name in sorted(files))
    return hashlib.sha256(os.fsencode(listing)).hexdigest()


def _content_digest(path: Path) -> str:
    try:
        if path.is_symlink():
            return "link to " + os.readlink(path)
        if path.is_dir():
            return f"submodule at {read_checkout(path, None) if (path / '.git').exists() else None}"
        content = hashlib.sha256()
        with path.open("rb") as stream:
            while block := stream.read(1 << 20):
                content.update(block)
        return f"{content.hexdigest()} {path.stat().st_mode & 0o100}"
    except OSError:
        return "gone"


def _same_but_for_dao(root: Path, earlier: Checkout, new: str | None) -> bool:
    """Committing the record must not make the recorded verdict stale."""
    old = earlier.commit
    if old == new or not (old and new and old.isalnum()):
        return old == new
    compare = ("diff-tree", "-r", "--quiet", old, new)
    if (outside := git(root, *compare, *_OUTSIDE_DAO).status) > 1:  # A shallow clone lacks `old`.
        return earlier.content == _content_of(root, new)
    return outside == 0 and git(root, *compare).status == 1


def _content_of(root: Path, commit: str) -> str:
    """Git has a hash for each folder, so only those on the way to `.dao/` are listed."""
    inside = root.relative_to(repository_top(root) or root)
    folders = (f"{folder.as_posix()}/" for folder in (inside, *inside.parents))
    listing = git(root, "--literal-pathspecs", "ls-tree", "-z", "--full-tree", commit, *folders)
    own = os.fsencode((inside / ".dao").as_posix())
    entries = (entry for entry in listing.stdout.split(b"\0") if entry.partition(b"\t")[2] != own)
    return hashlib.sha256(b"\0".join(entries)).hexdigest()
