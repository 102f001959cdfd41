"""Packs what a checkout is made from, so that a machine without the repository can make it."""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from dao_core.errors import HostError, UsageError, file_errors_as
from dao_core.limits import MAX_SENT_TREE_BYTES, MIB
from dao_core.turns.host import CheckoutSpec, TurnSpec
from dao_tmux.system.checkouts.locations import make_folder, remove_tree
from dao_tmux.system.checkouts.repository import Clone, entries_of, git
from dao_tmux.system.checkouts.sharing import folders_to_share
from dao_tmux.system.checkouts.store import named_files
from dao_tmux.system.git import GitFailed, run_git

Files = dict[str, bytes]
Parcel = dict[str, Files]
"""Plain data: the `packs` by their repository's path, and untracked `programs` and `scripts`."""


@dataclass(frozen=True)
class Contents:
    """What goes into a parcel: the objects of some trees, and nothing of their history."""

    top: Path
    trees: tuple[str, ...]
    scripts: frozenset[str]

    def covers(self, other: "Contents") -> bool:
        is_within = {*other.trees} <= {*self.trees} and other.scripts <= self.scripts
        return self.top == other.top and is_within


def by_trees(top: Path, wanted: CheckoutSpec) -> CheckoutSpec:
    """The request with trees in place of commits, whose messages are not to travel."""
    asked = (f"{name}^{{tree}}" for name in (wanted.tree, wanted.base) if name)
    try:
        tree, *base = git(top, "rev-parse", *asked).split()
    except GitFailed as error:
        raise UsageError(
            f"git does not have {wanted.tree}, which is to be judged, or its base. "
            "Fetch it, or review the change again."
        ) from error
    return replace(wanted, tree=tree, base=base[0] if base else None, history=False)


def contents_for(
    top: Path, wanted: CheckoutSpec, turns: Sequence[TurnSpec]
) -> tuple[Contents, list[str]]:
    """Also returns warnings. A file that git ignores may hold keys, so it is left out."""
    trees = tuple(filter(None, (wanted.tree, wanted.base)))
    runners = [turn for turn in turns if turn.checkout and turn.checkout.purpose != "agent"]
    names = {name for name in named_files(wanted, runners) if os.path.isfile(top / name)}
    names.difference_update(*(entries_of(top, tree) for tree in trees if names))
    if names:
        supplied = [*wanted.copy, *folders_to_share([top], wanted.share)]
        names = {name for name in names if not any(map(Path(name).is_relative_to, supplied))}
    ignored: list[str] = []
    with suppress(GitFailed):  # It fails if there is none.
        if names:
            ignored = git(top, "check-ignore", "-z", "--stdin", stdin=names).split("\0")[:-1]
    checks = [turn for turn in runners if turn.checkout and turn.checkout.purpose == "check"]
    if needed := sorted({*ignored} & {*named_files(wanted, checks)}):
        raise UsageError(
            f"A check names {', '.join(needed)}, which git ignores and no worker is sent, so it "
            "would fail whatever the change. Commit that, or use --host tmux or --host process."
        )
    warnings = [
        f"{name} is not sent to the workers: git ignores it, so it may hold keys."
        for name in sorted(ignored)
    ]
    if wanted.copy and runners:
        warnings.append(
            "What workspace.copy names is not sent to the workers, since it may hold keys: "
            f"{', '.join(wanted.copy)}."
        )
    return Contents(top, trees, frozenset(names.difference(ignored))), warnings


def pack(contents: Contents) -> Parcel:
    """The size is checked first, which reads no file's content."""
    top, (tree, *base) = contents.top, contents.trees
    objects = dict(_objects(Clone(top, top, tree, base[0] if base else None)))
    with file_errors_as(HostError, "read a seat's script"):
        size = sum((top / name).stat().st_size for name in contents.scripts)
        for source, listing in objects.items():
            sizes = run_git(
                source, "cat-file", "--batch-check=%(objectsize) %(rest)", stdin=listing
            )
            size += sum(int(line.split()[0]) for line in sizes.split(b"\n")[:-1])
        if size > MAX_SENT_TREE_BYTES:
            raise UsageError(
                f"The files to be judged come to {size / MIB:.0f} MiB, and at most "
                f"{MAX_SENT_TREE_BYTES // MIB} MiB are sent to a cluster's workers. "
                "Use --host tmux or --host process."
            )
        parcel: Parcel = {"packs": {}, "programs": {}, "scripts": {}}
        for name in contents.scripts:
            kind = "programs" if (top / name).stat().st_mode & stat.S_IXUSR else "scripts"
            parcel[kind][name] = (top / name).read_bytes()
    for source, listing in objects.items():
        packed = run_git(source, "pack-objects", "--quiet", "--stdout", stdin=listing)
        parcel["packs"][str(source.relative_to(top))] = packed
    return parcel


def unpack(parcel: Parcel, source: Path, tree: str) -> None:
    """Makes `source` a repository with the objects, and no ref. It appears whole or not at all."""
    partial = source.with_name(f"{source.name}.partial")
    object_format = "sha256" if len(tree) == 64 else "sha1"
    with file_errors_as(HostError, "keep the files to be judged"):
        remove_tree(partial)
        partial.mkdir(parents=True)
        for name, packed in parcel["packs"].items():
            folder = make_folder(partial, name)
            git(folder, "init", "--quiet", "--template=", f"--object-format={object_format}")
            run_git(folder, "index-pack", "--stdin", stdin=packed)
        for kind, mode in (("programs", 0o755), ("scripts", 0o644)):
            for name, content in parcel[kind].items():
                make_folder(partial, Path(name).parent)
                (partial / name).write_bytes(content)
                (partial / name).chmod(mode)
        partial.rename(source)


def _objects(clone: Clone) -> Iterator[tuple[Path, bytes]]:
    """Each repository with its list of objects. A submodule's commits come without parents."""
    tips = filter(None, (clone.tree, clone.base))
    yield clone.source, run_git(clone.source, "rev-list", "--objects", "--no-walk", *tips, "--")
    for submodule in clone.submodules_of_tree():
        if submodule.is_available():
            yield from _objects(submodule)
