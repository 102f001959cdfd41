"""Follows lines through a history by their text: who wrote each, and whether a fix touched it.

This stands in for `git blame`, a few dozen runs of which take longer than reading every patch.
Where the text leaves a doubt, a fix has no cause and a commit is not presumed clean.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from dao_core.evaluation.code_edits import squeezed
from dao_core.evaluation.commit_messages import is_bug_fix, is_housekeeping, may_be_a_fix
from dao_core.evaluation.languages import role_of
from dao_core.review.diff import ChangedFile

MOST_FILES = 3
MOST_LINES = 80
"""Added and removed in a commit's source files, with their comments."""

_Line = tuple[str, str]
"""The first name that its file had, and its squeezed text."""


class FileVersions(NamedTuple):
    path: str
    status: str
    """As git abbreviates it: `A`dded, `M`odified, and so on."""
    mode: str
    old_blob: str
    new_blob: str


@dataclass(eq=False)
class Commit:
    id: str
    parent: str | None
    subject: str
    body: str
    sources: list[FileVersions] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    """The names of the files that it changes and that are not source files."""
    added: list[_Line] = field(default_factory=list)
    removed: list[_Line] = field(default_factory=list)
    beside: list[_Line] = field(default_factory=list)
    """The lines between which it only inserts."""

    @property
    def is_small(self) -> bool:
        return (
            self.parent is not None
            and 0 < len(self.added) + len(self.removed) <= MOST_LINES
            and 0 < len(self.sources) <= MOST_FILES
            and all(f.status in "AM" and f.mode.startswith("100") for f in self.sources)
        )

    @property
    def may_be_a_fix(self) -> bool:
        return may_be_a_fix(f"{self.subject}\n{self.body}")


class Fix(NamedTuple):
    commit: Commit
    cause: Commit | None
    """The small commit that wrote all the lines that it changes."""


def note_lines(patches: Iterable[tuple[Commit, list[ChangedFile]]]) -> None:
    """Give each commit its lines. They come oldest first, with one line of context."""
    first_names: dict[str, str] = {}
    for commit, files in patches:
        for file in files:
            name = first_names[file.name] = first_names.get(file.old_name, file.old_name)
            if role_of(file.name) != "source":
                continue
            for hunk in file.hunks:
                lines: dict[str, list[_Line]] = {"added": [], "removed": [], "same": []}
                for line in hunk.lines():
                    if text := squeezed(line.text):
                        lines[line.kind].append((name, text))
                commit.added += lines["added"]
                commit.removed += lines["removed"]
                commit.beside += [] if lines["removed"] else lines["same"]


def small_fixes(commits: Sequence[Commit]) -> list[Fix]:
    """Those with a cause come first, and then the newest. `commits` are oldest first."""
    writers: dict[_Line, Commit | None] = {}
    fixes = []
    for commit in commits:
        if commit.is_small and is_bug_fix(commit.subject):
            fixes.append(Fix(commit, _cause_of(commit, writers)))
        moved = {text for _, text in commit.removed}
        kept = set(commit.removed)
        for line in set(commit.added) - kept:
            writers[line] = None if line in writers or line[1] in moved else commit
    fixes.reverse()
    return sorted(fixes, key=lambda fix: fix.cause is None)


def _cause_of(fix: Commit, writers: dict[_Line, Commit | None]) -> Commit | None:
    """A line that was written more than once, such as `else:`, names nobody."""
    named = {commit for line in fix.removed if (commit := writers.get(line))}
    if len(named) != 1:
        return None
    [cause] = named
    wrote_all = set(fix.removed) <= set(cause.added)
    return cause if wrote_all and cause.is_small and not is_housekeeping(cause.subject) else None


def presumed_clean(commits: Sequence[Commit]) -> Iterator[Commit]:
    """Newest first. One that also changes settings or data may look wrong without them."""
    touched: set[_Line] = set()
    restored: set[_Line] = set()
    for commit in reversed(commits):
        if commit.may_be_a_fix:
            touched.update(commit.removed, _with_words(commit.beside))
            restored.update(_with_words(commit.added))
        elif (
            commit.is_small
            and touched.isdisjoint(commit.added)
            and restored.isdisjoint(commit.removed)
            and all(role_of(path) != "other" for path in commit.others)
        ):
            yield commit


def _with_words(lines: Iterable[_Line]) -> Iterator[_Line]:
    """A lone bracket says nothing about where it stands."""
    return (line for line in lines if line[1].strip("{}()[];,"))
