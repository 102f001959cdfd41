"""Packs what a turn changed in its checkout, and takes that in on the machine that asked for it."""

import os
from collections.abc import Collection
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from dao_core.errors import HostError, file_errors_as
from dao_core.limits import MAX_RETURNED_BYTES, MIB
from dao_core.turns.host import Changes, CheckoutSpec
from dao_tmux.system.checkouts.prepared import Prepared
from dao_tmux.system.checkouts.repository import SUBMODULE, common_folder, entries_of, git
from dao_tmux.system.git import GitFailed, run_git

_GONE = "000000"
_NO_PLACE = {"", ".", "..", ".git"}


class Refused(GitFailed):
    """What a turn changed could not be sent, or may not come in."""


def changes_in(checkout: Prepared, wanted: CheckoutSpec) -> Changes:
    """The repository that the checkout was made from reads it: the turn had its `.git` in reach."""
    assert wanted.source
    source, index = Path(wanted.source), Path(checkout.notes, "returned-index")
    left_out = tuple(f"{name}/" for name in (*checkout.supplied, *wanted.disregarded))

    found = partial(Changes, base=wanted.tree, is_work=wanted.sends_back == "work")

    def in_checkout(*arguments: str, stdin: Collection[str] = ()) -> str:
        place = (f"--git-dir={source / '.git'}", f"--work-tree={checkout.path}")
        return git(Path(checkout.path), *place, *arguments, index=index, stdin=stdin)

    def untracked(*flags: str) -> list[str]:
        listing = in_checkout("ls-files", "-z", "--others", "--exclude-standard", *flags)
        names = (name.rstrip("/") for name in listing.split("\0")[:-1])
        return [name for name in names if not f"{name}/".startswith(left_out)]

    try:
        index.unlink(missing_ok=True)
        in_checkout("read-tree", wanted.tree)
        new = untracked("--directory", "--no-empty-directory")
        added, entries = untracked(), entries_of(source, wanted.tree)
        # A submodule's checkout has a commit of its own making, which is no change.
        files = [name for name, (mode, _) in entries.items() if mode != SUBMODULE]
        edited = {*in_checkout("ls-files", "-z", "--modified").split("\0")}.intersection(files)
        paths = tuple(sorted({*added, *edited}))
        if wanted.sends_back == "names":
            return found(paths=paths, new=tuple(new))
        present = (Path(checkout.path, name) for name in paths)
        _refuse_if_large(sum(path.lstat().st_size for path in present if os.path.lexists(path)))
        in_checkout("update-index", "--force-remove", "-z", "--stdin", stdin=edited)
        kept = [name for name in paths if name not in edited or _is_file(Path(checkout.path), name)]
        in_checkout("update-index", "--add", "--replace", "-z", "--stdin", stdin=kept)
        tree = in_checkout("write-tree").strip()
        asked = f"{tree}\n^{wanted.tree}\n".encode()
        pack = run_git(source, "pack-objects", "--quiet", "--revs", "--stdout", stdin=asked)
    except (HostError, OSError) as error:
        return found(problem=str(error))
    return found(paths=paths, tree=tree, pack=pack)


def take_in(top: Path, changes: Changes) -> None:
    """Adds the objects to the repository, once they have passed in one that is thrown away."""
    if changes.problem:
        raise Refused(changes.problem)
    _refuse_if_large(len(changes.pack))
    if not all(name.isalnum() for name in (changes.base, changes.tree)):
        raise Refused("it names no git tree")
    object_format = git(top, "rev-parse", "--show-object-format").strip()
    with file_errors_as(HostError, "look over a turn's work"), TemporaryDirectory() as folder:
        trial = Path(folder)
        git(trial, "init", "--quiet", "--template=", f"--object-format={object_format}")
        objects = os.fsencode(common_folder(top) / "objects")
        (trial / ".git/objects/info/alternates").write_bytes(objects)
        try:
            run_git(trial, "index-pack", "--strict", "--stdin", stdin=changes.pack)
            _look_over(trial, changes)
        except GitFailed as error:
            raise Refused(" ".join(str(error).split())) from error
    run_git(top, "unpack-objects", "-q", stdin=changes.pack)


def _look_over(trial: Path, changes: Changes) -> None:
    trees = (f"{name}^{{tree}}" for name in (changes.base, changes.tree))
    fields = git(trial, "diff-tree", "-r", "-z", "--no-renames", *trees).split("\0")
    blobs = []
    for facts, path in zip(fields[::2], fields[1::2], strict=False):
        _, mode, _, blob, _ = facts.split()
        if not _NO_PLACE.isdisjoint(path.lower().split("/")):
            raise Refused(f"{path} is outside the tree, or in .git")
        if mode == SUBMODULE:
            raise Refused(f"{path} is a git repository of its own")
        blobs += [f"{blob}\n"] * (mode != _GONE)
    sizes = run_git(trial, "cat-file", "--batch-check=%(objectsize)", stdin="".join(blobs).encode())
    if b"missing" in sizes:
        raise Refused("a file's content did not come with it")
    _refuse_if_large(sum(map(int, sizes.split())))


def _is_file(top: Path, name: str) -> bool:
    """As git sees it: a link is a file, and nothing lies beyond one."""
    path = top / name
    is_beyond_link = any((top / parent).is_symlink() for parent in Path(name).parents[:-1])
    return not is_beyond_link and (path.is_symlink() or path.is_file())


def _refuse_if_large(size: int) -> None:
    if size > MAX_RETURNED_BYTES:
        raise Refused(
            f"the changed files come to {size / MIB:.0f} MiB, and at most "
            f"{MAX_RETURNED_BYTES // MIB} MiB come back from another machine. "
            "Have git ignore what is built"
        )
