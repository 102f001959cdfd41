"""Writes a tree into a small repository of its own, which borrows the user's objects.

Unlike a worktree, it is unknown to the user's repository, and cannot move a branch there.
"""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from dao_core.errors import UsageError
from dao_tmux.system.git import GitFailed, run_git

LINK, SUBMODULE = "120000", "160000"
_SETTINGS = (
    "core.sparseCheckout=false",
    "index.sparse=false",
    "core.splitIndex=false",
    "core.fsmonitor=false",
    "core.untrackedCache=false",
    "core.ignoreStat=false",
    "submodule.recurse=false",
    "commit.gpgSign=false",
    "user.name=dao",
    "user.email=dao@localhost",
    "lfs.skipDownloadErrors=true",  # A file that cannot be had stays a pointer.
)
_CONVERSIONS = r"^(core\.(autocrlf|eol|symlinks|filemode)|filter\..*\.(clean|smudge|process))$"
_PATIENCE_S = 1800

Entries = dict[str, tuple[str, str]]
"""The mode and the object of each path."""


def git(folder: Path, *arguments: str, index: Path | None = None, stdin: Iterable[str] = ()) -> str:
    """Each item of `stdin` ends with a NUL."""
    fed = b"".join(os.fsencode(item) + b"\0" for item in stdin)
    return os.fsdecode(
        run_git(
            folder, *arguments, settings=_SETTINGS, index=index, stdin=fed, timeout_s=_PATIENCE_S
        )
    )


def listed(folder: Path, *flags: str) -> list[str]:
    """The paths that `git ls-files` gives."""
    return [name.rstrip("/") for name in git(folder, "ls-files", "-z", *flags).split("\0") if name]


def entries_of(top: Path, tree: str | None) -> Entries:
    lines = git(top, "ls-tree", "-r", "-z", tree).split("\0")[:-1] if tree else []
    rows = (line.split("\t", 1) for line in lines)
    return {name: (facts[:6], facts.rpartition(" ")[2]) for facts, name in rows}


def common_folder(top: Path) -> Path:
    """The `.git` that all worktrees of a repository have in common."""
    if (top / ".git").is_dir():
        return (top / ".git").resolve()
    return (top / git(top, "rev-parse", "--git-common-dir")[:-1]).resolve()


def ignore(checkout: Path, names: Iterable[str]) -> None:
    patterns = ("/" + re.sub(r"([\\*?\[ ])", r"\\\1", name).replace("\n", "?") for name in names)
    with (checkout / ".git/info/exclude").open("ab") as exclude:
        exclude.write(os.fsencode("".join(f"\n{pattern}" for pattern in patterns) + "\n"))


@dataclass
class Clone:
    """One repository of a checkout: the outer one, or a submodule."""

    source: Path
    path: Path
    tree: str
    base: str | None
    has_history: bool = True
    common: Path = field(init=False)

    def write(self, history: Path) -> None:
        """`history` stands for the user's objects, so a mount can keep them within reach."""
        self.common = common_folder(self.source)
        own = self.path / ".git"
        for folder in (own / "objects/info", own / "refs", own / "info", history / "info"):
            folder.mkdir(parents=True, exist_ok=True)
        if self.has_history:
            (own / "objects/info/alternates").write_bytes(os.fsencode(history))
            (history / "info/alternates").write_bytes(os.fsencode(self.common / "objects"))
        if (own / "index").exists():  # A lane's submodule, which is only linked again.
            return
        (own / "HEAD").write_text("ref: refs/heads/main\n")
        (own / "config").write_bytes(os.fsencode(self._config()))
        self._copy_from_source("info/exclude", "info/attributes")
        head = self._link_history() if self.has_history else self._begin_history()
        (own / "HEAD").write_text(f"{head}\n")
        self._write_files("read-tree", "--reset", "-u", self.tree, index=own / "index")

    def replace(self, names: Sequence[str], entries: Entries) -> None:
        """Puts `entries` where `names` were, unseen by git: its diffs stay those of the change."""
        for name in names:
            (self.path / name).unlink(missing_ok=True)
            with suppress(OSError):
                os.removedirs((self.path / name).parent)
        index = self.path / ".git/replaced"
        rows = (f"{mode} {blob}\t{name}" for name, (mode, blob) in entries.items())
        git(self.source, "update-index", "-z", "--index-info", index=index, stdin=rows)
        self._write_files("checkout-index", "--all", "--force", index=index)
        git(self.path, "update-index", "--skip-worktree", "-z", "--stdin", stdin=names)
        ignore(self.path, entries.keys() - names)

    def submodules(self) -> Iterator["Clone"]:
        if (self.path / ".gitmodules").exists():
            yield from self.submodules_of_tree()

    def submodules_of_tree(self) -> Iterator["Clone"]:
        """It reads the whole tree, and needs no file to have been written."""
        before = entries_of(self.source, self.base)
        for name, (mode, commit) in entries_of(self.source, self.tree).items():
            if mode == SUBMODULE:
                was, base = before.get(name, ("", ""))
                known = was == SUBMODULE and _holds(self.source / name, base)
                paths = self.source / name, self.path / name
                yield Clone(*paths, commit, base if known else None, self.has_history)

    def is_available(self) -> bool:
        return _holds(self.source, self.tree)

    def _copy_from_source(self, *names: str) -> None:
        for name in names:
            with suppress(FileNotFoundError):
                shutil.copyfile(self.common / name, self.path / ".git" / name)

    def _link_history(self) -> str:
        """Returns the commit for HEAD."""
        refs = ("--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags")
        listing = git(self.source, "for-each-ref", *refs)
        (self.path / ".git/packed-refs").write_bytes(os.fsencode(listing))
        self._copy_from_source("shallow")
        return self._head()

    def _begin_history(self) -> str:
        """Copies the objects of the two trees and no others, and returns a commit of the base."""
        asked = (f"{name}^{{tree}}" for name in (self.base or self.tree, self.tree))
        trees = git(self.source, "rev-parse", *asked)
        pack = ("pack-objects", "--quiet", "--revs", "--stdout")
        objects = run_git(self.source, *pack, stdin=trees.encode(), timeout_s=_PATIENCE_S)
        run_git(self.path, "index-pack", "--stdin", stdin=objects, timeout_s=_PATIENCE_S)
        return git(self.path, "commit-tree", trees.split()[0], "-m", "Base").strip()

    def _head(self) -> str:
        """A commit of the tree, or else of the base, on top of which the tree is then staged."""
        names = [f"{self.tree}^{{commit}}", f"{self.base}^{{commit}}", "HEAD"]
        names += [f"{name}^{{tree}}" for name in (self.tree, self.base, "HEAD")]
        asked = "".join(f"{name}\n" for name in names).encode()
        found = run_git(self.source, "cat-file", "--batch-check=%(objectname)", stdin=asked)
        ids = ["" if " " in line else line for line in found.decode().splitlines()]
        commit, base, head, tree, base_tree, head_tree = ids
        if not tree:
            raise UsageError(
                f"git does not have {self.tree}, which is to be judged. "
                "Fetch it, or review the change again."
            )
        if commit or base:
            return commit or base
        if head_tree in (tree, base_tree) and head:
            return head
        parents = ("-p", head) if head else ()
        return git(self.path, "commit-tree", base_tree or tree, *parents, "-m", "Base").strip()

    def _config(self) -> str:
        """Only how files are converted: no remote, hook or credential of the user's comes along."""
        settings = {"core.bare": "false", "gc.auto": "0", "lfs.storage": str(self.common / "lfs")}
        if len(self.tree) == 64:
            settings |= {"core.repositoryFormatVersion": "1", "extensions.objectFormat": "sha256"}
        else:
            settings |= {"core.repositoryFormatVersion": "0"}
        with suppress(GitFailed):  # It fails if there is none.
            for found in git(self.source, "config", "-z", "--get-regexp", _CONVERSIONS).split("\0"):
                key, has_value, value = found.partition("\n")
                settings |= {key: value if has_value else "true"} if key else {}
        return "".join(_config_entry(key, value) for key, value in settings.items())

    def _write_files(self, *arguments: str, index: Path) -> None:
        """The user's repository writes them, so its filters run, and a partial clone can fetch."""
        git(self.source, f"--work-tree={self.path}", *arguments, index=index)


def _holds(top: Path, commit: str) -> bool:
    with suppress(GitFailed):
        return (top / ".git").exists() and not git(top, "cat-file", "-e", commit)
    return False


def _config_entry(key: str, value: str) -> str:
    def quoted(text: str) -> str:
        return '"' + re.sub(r'(["\\])', r"\\\1", text).replace("\n", r"\n") + '"'

    section, *middle, name = key.split(".")
    heading = f"{section} {quoted('.'.join(middle))}" if middle else section
    return f"[{heading}]\n\t{name} = {quoted(value)}\n"
