"""Chooses the changes that become cases, and says where their defects are."""

import hashlib
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise, zip_longest

from dao_core.evaluation.cases import Defect, Origin, Place
from dao_core.evaluation.code_edits import CodeChange, squeezed
from dao_core.evaluation.history import Commit, Fix
from dao_core.text import shorten

MOST_LINES_OF_A_FIX = 20
MOST_PLACES_OF_A_FIX = 4
_BATCH = 100
"""How many commits' files are asked of git at a time, at most."""

ReadTexts = Callable[[Iterable[Commit]], Mapping[str, str]]
"""Gives the text of each blob of these commits' source files, if it is text."""


@dataclass(frozen=True)
class Choice:
    """A case, but for its base and its diff, which take git to make."""

    origin: Origin
    commit: Commit
    changes: list[CodeChange]
    defects: list[Defect]
    note: str

    @property
    def id(self) -> str:
        """It does not show the origin or the commit."""
        return hashlib.sha256(f"{self.origin} {self.commit.id}".encode()).hexdigest()[:8]

    @property
    def leads_to(self) -> str:
        assert self.commit.parent, "a first commit is never small"
        return self.commit.parent if self.origin == "reverted" else self.commit.id

    @property
    def key(self) -> str:
        """The same for a commit that was also picked onto another branch."""
        return squeezed(repr([(each.path, each.removed, each.added) for each in self.changes]))


def defect_choices(fixes: Sequence[Fix], count: int, read: ReadTexts) -> list[Choice]:
    chosen: dict[str, Choice] = {}
    seen: set[str] = set()
    waiting = iter(fixes)
    while len(chosen) < count and (batch := list(islice(waiting, min(2 * count, _BATCH)))):
        texts = read(commit for fix in batch for commit in fix if commit)
        for fix in batch:
            if len(chosen) < count and (back := _taken_back(fix.commit, texts)):
                blamed = _blamed(fix, back, texts)
                choice = blamed if blamed and blamed.key not in chosen else back
                if back.key not in seen:
                    chosen.setdefault(choice.key, choice)
                seen.add(back.key)
    return list(chosen.values())


def clean_choices(clean: Iterable[Commit], like: Sequence[Choice], read: ReadTexts) -> list[Choice]:
    """For each of `like`, the commit that is nearest in lines added and removed."""
    sizes = {commit: _size(len(commit.added), len(commit.removed)) for commit in clean}
    chosen: dict[str, Choice] = {}
    taken = {choice.key for choice in like}
    for choice in like:
        sizes.pop(choice.commit, None)
    waiting = list(like)
    while waiting and sizes:
        pairs: list[tuple[Choice, Commit]] = []
        while waiting and sizes and len(pairs) < _BATCH:
            changes = (model := waiting.pop(0)).changes
            size = _size(sum(len(c.added) for c in changes), sum(len(c.removed) for c in changes))
            nearest = min(sizes, key=lambda commit: math.dist(sizes[commit], size))
            del sizes[nearest]
            pairs.append((model, nearest))
        texts = read(commit for _, commit in pairs)
        for model, commit in pairs:
            choice = Choice("clean", commit, _code_changes(commit, texts), [], _named(commit))
            if choice.changes and choice.key not in taken:
                chosen[choice.key] = choice
                taken.add(choice.key)
            else:
                waiting.append(model)
    return list(chosen.values())


def in_balanced_order(defective: Iterable[Choice], clean: Iterable[Choice]) -> list[Choice]:
    """In pairs of one of each sort, so that a run which stops early has seen both."""

    def shuffled(choices: Iterable[Choice | None]) -> list[Choice]:
        """The same on every run, yet a case's place in its pair does not show its sort."""
        return sorted(filter(None, choices), key=lambda choice: choice.id[::-1])

    pairs = zip_longest(*(sorted(sort, key=lambda c: c.id) for sort in (defective, clean)))
    return [choice for pair in pairs for choice in shuffled(pair)]


def _taken_back(fix: Commit, texts: Mapping[str, str]) -> Choice | None:
    if any(file.status != "M" for file in fix.sources):
        return None
    changes = _code_changes(fix, texts, backwards=True)
    spans = [(change, edit.added) for change in changes for edit in change.edits]
    lines = sum(len(change.added) + len(change.removed) for change in changes)
    if not 0 < len(spans) <= MOST_PLACES_OF_A_FIX or lines > MOST_LINES_OF_A_FIX:
        return None
    return Choice("reverted", fix, changes, [_defect(spans)], f"takes back {_named(fix)}")


def _blamed(fix: Fix, back: Choice, texts: Mapping[str, str]) -> Choice | None:
    if not fix.cause:
        return None
    changes = _code_changes(fix.cause, texts)
    spans = []
    for change in back.changes:
        for faulty in (edit.added for edit in change.edits if edit.added):
            code = [squeezed(change.after.code[at]) for at in faulty]
            found = [(each, span) for each in changes for span in _written_at(each, code)]
            if len(found) != 1:
                return None
            spans += found
    # A commit that only moved these lines, or edited another part of them, is not the cause.
    altered = _word_pairs(c.added for c in back.changes) - _word_pairs(
        c.removed for c in back.changes
    )
    if not spans or altered <= _word_pairs(change.removed for change in changes):
        return None
    note = f"{_named(fix.cause)}; fixed by {_named(fix.commit)}"
    return Choice("blamed", fix.cause, changes, [_defect(spans)], note)


def _word_pairs(files: Iterable[list[str]]) -> set[tuple[str, str]]:
    """Each two words or signs that follow one another in these lines."""
    lines = (re.findall(r"\w+|[^\s'\"]", line) for lines in files for line in lines)
    return {pair for words in lines for pair in pairwise(["", *words, ""])}


def _written_at(change: CodeChange, code: list[str]) -> Iterator[range]:
    """Where the change adds these lines."""
    for edit in change.edits:
        added = [squeezed(change.after.code[at]) for at in edit.added]
        for start in range(len(added)):
            if added[start : start + len(code)] == code:
                yield edit.added[start : start + len(code)]


def _code_changes(
    commit: Commit, texts: Mapping[str, str], *, backwards: bool = False
) -> list[CodeChange]:
    """Empty if the commit changes only comments or layout, or its code cannot be had alone."""
    changes = []
    for file in commit.sources:
        old, new = "" if file.status == "A" else texts.get(file.old_blob), texts.get(file.new_blob)
        if old is None or new is None:
            return []
        change = CodeChange(file.path, *((new, old) if backwards else (old, new)))
        if not change.is_separable():
            return []
        if change.edits:
            changes.append(change)
    is_layout = all(squeezed("".join(c.added)) == squeezed("".join(c.removed)) for c in changes)
    return [] if is_layout else changes


def _defect(spans: Sequence[tuple[CodeChange, range]]) -> Defect:
    """The longest run of faulty lines leads. The last one wins a tie, since imports come first."""
    places = []
    for change, span in sorted(spans, key=lambda each: len(each[1]))[::-1]:
        first, last = change.lines_of(span)
        places.append(Place(file=change.path, line=first, end_line=last if last > first else None))
    return Defect(**dict(places[0]), also=places[1:])


def _size(added: int, removed: int) -> tuple[float, float]:
    return math.log1p(added), math.log1p(removed)


def _named(commit: Commit) -> str:
    return f"{commit.id[:10]} {shorten(commit.subject, 200)}"
