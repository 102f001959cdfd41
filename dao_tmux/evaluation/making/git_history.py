"""Reads a history with git's plumbing, which no setting of the user's alters."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from dao_core.evaluation.history import Commit, FileVersions, note_lines
from dao_core.evaluation.languages import RUNS_ON, role_of, suffix_of
from dao_core.limits import MAX_HISTORY_COMMITS, MIB
from dao_core.review.diff import ChangedFile, changed_files
from dao_core.review.exclusions import Exclusions
from dao_tmux.review.repository import OWN_ATTRIBUTES_ONLY, WHOLE_PATCH, Repository
from dao_tmux.review.trees import marked_as_generated

_MOST_BYTES_OF_SOURCE = MIB
_DIFF_TREE = ("--stdin", "-r", "--root", "-M")
_COMMIT_LINE = re.compile(r"\n([0-9a-f]{40,64})(?=\n)")


def read_history(repository: Repository, head: str, since: str | None) -> list[Commit]:
    """Oldest first, and without merges."""
    commits = {commit.id: commit for commit in _commits(repository, head, since)}
    changed = list(_changed_files(repository, commits))
    sources = {file.path for _, file in changed if role_of(file.path) == "source"}
    exclusions = Exclusions(generated=marked_as_generated(repository, head, sources))
    sources = {path for path in sources if not exclusions.covers(ChangedFile(path, path))}
    for commit, file in changed:
        if file.path in sources:
            commit.sources.append(file)
        else:
            commit.others.append(file.path)
    if suffixes := sorted({f"*{suffix_of(path)}" for path in sources}):
        asked = (commit.id for commit in commits.values() if commit.sources)
        found = patches(repository, asked, "-U1", "--", *suffixes)
        note_lines((commits[id], changed_files(patch)) for id, patch in found)
    return list(commits.values())


def patches(repository: Repository, asked: Iterable[str], *more: str) -> Iterator[tuple[str, str]]:
    """Each commit with its diff. A second id after a commit's stands for its parent."""
    words = (*OWN_ATTRIBUTES_ONLY, "diff-tree", *_DIFF_TREE, *WHOLE_PATCH, *more)
    said = repository.ask(*words, stdin=_lines(asked))
    parts = _COMMIT_LINE.split("\n" + said.decode(errors="replace").removesuffix("\n"))
    return ((id, f"{patch[1:]}\n") for id, patch in zip(parts[1::2], parts[2::2], strict=True))


def source_texts(repository: Repository, commits: Iterable[Commit]) -> dict[str, str]:
    """By blob. A file that is not UTF-8 is left out, since a case's diff is text."""
    blobs = {blob for c in commits for f in c.sources for blob in (f.old_blob, f.new_blob)}
    texts = {}
    for blob, content in repository.contents(blobs, _MOST_BYTES_OF_SOURCE):
        with suppress(UnicodeDecodeError):
            texts[blob] = content.decode()
    return {blob: text for blob, text in texts.items() if RUNS_ON not in text}


def _commits(repository: Repository, head: str, since: str | None) -> Iterator[Commit]:
    order = ("--no-merges", "--date-order", "--reverse", f"--max-count={MAX_HISTORY_COMMITS}")
    form = ("--encoding=UTF-8", "--format=%x00%H%x00%P%x00%s%x00%b%x00")
    said = repository.ask("rev-list", *order, *form, f"{since}..{head}" if since else head, "--")
    fields = said.decode(errors="replace").split("\0")
    for start in range(1, len(fields), 5):
        id, parent, subject, body = fields[start : start + 4]
        yield Commit(id, parent or None, subject, body)


def _changed_files(
    repository: Repository, commits: dict[str, Commit]
) -> Iterator[tuple[Commit, FileVersions]]:
    fields = iter(repository.listing("diff-tree", *_DIFF_TREE, stdin=_lines(commits)))
    for field in fields:
        if not field.startswith(":"):
            commit = commits[field]
            continue
        _, mode, old_blob, new_blob, status = field.split()
        if status[0] == "R":
            next(fields)  # The old name comes first.
        yield commit, FileVersions(next(fields), status[0], mode, old_blob, new_blob)


def _lines(texts: Iterable[str]) -> bytes:
    return "".join(f"{text}\n" for text in texts).encode()
