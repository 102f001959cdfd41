"""Writes what is to be reviewed as a git tree: the work tree, the index, or a patch applied."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from dao_core.errors import HostError, UsageError, file_errors_as
from dao_core.review.warnings import listed
from dao_core.workspace import CONFIG_SCHEMA_FILE
from dao_tmux.review.repository import OWN_ATTRIBUTES_ONLY, Repository, nul_separated, readable
from dao_tmux.system.git import GitFailed

_WRITTEN_BY_A_RUN = ("tmux/", "scratch/", ".gitignore\0", ".gitattributes\0")
_WRITTEN_BY_INIT = ("config.json", CONFIG_SCHEMA_FILE)
_GENERATED = {("linguist-generated", "set"), ("linguist-generated", "true"), ("diff", "unset")}
_RECORD_FILE = re.compile(
    r"record/[^/]+/[^/]+/((proposal/[^/]+/)?(events\.jsonl|seal)|cases\.jsonl|"
    r"joined/[0-9a-f]{16}\.jsonl|.+[/-]"
    r"(prompt\.md|output(-[0-9a-f]{8})?\.md|result\.json(\.pending)?|stderr\.log))"
)
_APPLY = ("apply", "--cached", "--whitespace=nowarn", "--no-ignore-whitespace")


def head_tree(repository: Repository) -> str:
    """Before the first commit, it is the empty tree."""
    return repository.tree_of("HEAD") or empty_tree(repository)


def empty_tree(repository: Repository) -> str:
    return repository.ask("mktree").decode().strip()


def staged_tree(repository: Repository) -> str:
    with scratch_index(repository) as index:
        if unmerged := repository.listing("ls-files", "--unmerged", index=index):
            names = listed({readable(entry.partition("\t")[2]) for entry in unmerged})
            raise UsageError(
                f"These files have a merge conflict, so there is no staged change yet: {names}. "
                "Resolve it, and `git add` them."
            )
        return _write_tree(repository, index)


def work_tree(repository: Repository, dao_dir: Path) -> tuple[str, list[str]]:
    """The tree that `git add -A` would stage, and warnings about what it leaves out."""
    own = repository.inside(dao_dir)

    def is_ours(name: str) -> bool:
        rest = name.removeprefix(f"{own}/")
        ours = f"{rest}\0".startswith(_WRITTEN_BY_A_RUN) or _RECORD_FILE.fullmatch(rest)
        return bool(own and rest != name and ours)

    with scratch_index(repository) as index:
        edited = repository.listing(
            "diff-files", "--name-only", "--ignore-submodules=dirty", index=index
        )
        others = repository.listing("ls-files", "--others", "--exclude-standard", index=index)
        nested = {name: _why_left_out(repository.top / name) for name in others if name[-1] == "/"}
        if f"{own}/{CONFIG_SCHEMA_FILE}" in others:  # It is what `dao init` wrote, and no work yet.
            others = [n for n in others if n not in (f"{own}/{each}" for each in _WRITTEN_BY_INIT)]
        names = (n.rstrip("/") for n in edited + others if not (is_ours(n) or nested.get(n)))
        # Unlike `git add`, it matches no pathspecs: that is quadratic, and fails when sparse.
        update = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
        repository.ask(*update, index=index, stdin=nul_separated(names))
        warnings = [f"{readable(n)} is {why}, and is left out." for n, why in nested.items() if why]
        return _write_tree(repository, index), warnings + _dirty_submodules(repository, index)


def patched_trees(repository: Repository, tree: str, patch: bytes) -> tuple[str, str] | None:
    """The trees before and after a patch that `tree` either lacks or holds already."""
    if after := patched_tree(repository, tree, patch):
        return tree, after
    before = patched_tree(repository, tree, patch, reverse=True)
    return (before, tree) if before else None


def patched_tree(
    repository: Repository, tree: str, patch: bytes, *, reverse: bool = False
) -> str | None:
    """None if the patch does not apply."""
    with scratch_index(repository, tree) as index, suppress(GitFailed):
        whole = patch.removesuffix(b"\n") + b"\n"
        repository.ask(*_APPLY, *["--reverse"] * reverse, index=index, stdin=whole)
        return _write_tree(repository, index)
    return None


def without_folders(repository: Repository, tree: str, folders: Iterable[Path]) -> str:
    inside = [f":(literal){path}" for path in map(repository.inside, folders) if path]
    names = (
        repository.listing("ls-tree", "-r", "--name-only", tree, "--", *inside) if inside else []
    )
    return _without(repository, tree, names)


def without_record(repository: Repository, tree: str, dao_dir: Path) -> str:
    """The tree less the logs, prompts and replies of a committed record. Other files there stay.

    So committing a verdict does not make it stale, and no seat finds an earlier ballot.
    """
    if not (own := repository.inside(dao_dir)):
        return tree
    entries = repository.listing("ls-tree", "-r", tree, "--", f":(literal){own}/record")
    plain = (entry.partition("\t")[2] for entry in entries if entry.startswith("100644 "))
    names = [name for name in plain if _RECORD_FILE.fullmatch(name.removeprefix(f"{own}/"))]
    return _without(repository, tree, names)


def _without(repository: Repository, tree: str, names: Sequence[str]) -> str:
    if not names:
        return tree
    with scratch_index(repository, tree) as index:
        remove = ("update-index", "--force-remove", "-z", "--stdin")
        repository.ask(*remove, index=index, stdin=nul_separated(reversed(names)))
        return _write_tree(repository, index)


def marked_as_generated(repository: Repository, revision: str, names: Iterable[str]) -> set[str]:
    """Those of the files that the revision's `.gitattributes` mark as not worth reading."""
    asked = ("check-attr", "-z", "--cached", "--stdin", "linguist-generated", "diff")
    with scratch_index(repository, revision) as index:
        said = repository.ask(*OWN_ATTRIBUTES_ONLY, *asked, index=index, stdin=nul_separated(names))
    fields = os.fsdecode(said).split("\0")[:-1]
    marks = zip(fields[::3], fields[1::3], fields[2::3], strict=True)
    return {name for name, attribute, value in marks if (attribute, value) in _GENERATED}


def _why_left_out(nested: Path) -> str | None:
    if (nested / ".git").is_file():
        return "a linked worktree"
    return None if Repository(nested).commit_of("HEAD") else "a git repository with no commit"


def _dirty_submodules(repository: Repository, index: Path) -> list[str]:
    if not (repository.top / ".gitmodules").exists():
        return []
    entries = repository.listing("diff-files", "--ignore-submodules=none", index=index)
    pairs = zip(entries[::2], entries[1::2], strict=True)
    return [
        f"The uncommitted changes in the submodule {readable(name)} are left out."
        for entry, name in pairs
        if entry.startswith(":160000 160000 ")
    ]


@contextmanager
def scratch_index(repository: Repository, tree: str | None = None) -> Iterator[Path]:
    """An index that holds `tree`, or else a copy of the user's."""
    with file_errors_as(HostError, "copy git's index"), TemporaryDirectory() as folder:
        index = Path(folder, "index")
        if tree:
            repository.ask("read-tree", "--no-sparse-checkout", tree, index=index)
        elif (real := repository.index()).exists():
            shutil.copy2(real, index)  # With its time, by which git knows what to read again.
        yield index


def _write_tree(repository: Repository, index: Path) -> str:
    return repository.ask("write-tree", index=index).decode().strip()
