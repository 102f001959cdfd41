"""Compares two versions of a source file by their code alone, and undoes only that."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import compress, count
from operator import ne
from typing import NamedTuple

from dao_core.evaluation.languages import RUNS_ON, without_comments

_NO_CODE = f" \t\r\f{RUNS_ON}"
_LAYOUT = str.maketrans("'", '"', " \t\r\f")


def squeezed(code: str) -> str:
    """The same whatever a formatter does to spaces and quotes."""
    return code.translate(_LAYOUT)


class Source:
    """A file's lines of code. Between each two is a gap, of comments and blank lines."""

    def __init__(self, path: str, text: str) -> None:
        self.lines = text.split("\n")
        self._uncommented = without_comments(path, text).split("\n")
        bare = [line.rstrip(_NO_CODE) for line in self._uncommented]
        self.rows = list(compress(count(), bare))
        self.code = list(filter(None, bare))

    def gap_before(self, position: int) -> range:
        start = self.rows[position - 1] + 1 if position else 0
        return range(start, self.rows[position] if position < len(self.rows) else len(self.lines))

    def text_of(self, rows: range) -> list[str]:
        return self.lines[rows.start : rows.stop]

    def comment_on(self, position: int) -> str:
        return self.lines[self.rows[position]].removeprefix(self.code[position]).strip()

    def shares_a_comment(self, positions: range) -> bool:
        """Whether a comment runs across the start or the end of one of these lines."""
        rows = (self.rows[position] for position in positions)
        return any(RUNS_ON in self._uncommented[row] + self._uncommented[row - 1] for row in rows)


class Edit(NamedTuple):
    """Positions among the lines of code."""

    removed: range
    added: range


class CodeChange:
    """What a change does to one file. Its base gets no comment that `after` lacks."""

    def __init__(self, path: str, before: str, after: str) -> None:
        self.path, self.before, self.after = path, Source(path, before), Source(path, after)
        self.edits = list(_edits(self.before.code, self.after.code))
        self.removed = [self.before.code[at] for edit in self.edits for at in edit.removed]
        self.added = [self.after.code[at] for edit in self.edits for at in edit.added]

    def is_separable(self) -> bool:
        """A line that holds part of a longer comment cannot be changed without the rest."""
        return not any(
            self.before.shares_a_comment(removed) or self.after.shares_a_comment(added)
            for removed, added in self.edits
        )

    def lines_of(self, added: range) -> tuple[int, int]:
        """The first and the last line in `after`. Of a bare removal, the line next to it."""
        if added:
            return self.after.rows[added[0]] + 1, self.after.rows[added[-1]] + 1
        gap = self.after.gap_before(added.start)
        removed = next(edit.removed for edit in self.edits if edit.added.start == added.start)
        row = gap.stop if self._gap_stays_above(Edit(removed, added)) else gap.start
        line = max(min(row + 1, len(self.after.lines) - (not self.after.lines[-1])), 1)
        return line, line

    def base_text(self) -> str:
        """`after`, with its code as it is in `before`."""
        lines, done = [], 0
        for edit in self.edits:
            lines += self.after.lines[done : self.after.gap_before(edit.added.start).start]
            lines += self._undone(edit)
            done = self.after.gap_before(edit.added.stop).stop
        return "\n".join(lines + self.after.lines[done:])

    def _undone(self, edit: Edit) -> list[str]:
        """What stands for the added lines, and for the gaps above and below them."""
        before, after, (removed, added) = self.before, self.after, edit
        above, below = (after.text_of(after.gap_before(at)) for at in (added.start, added.stop))
        old_above, old_below = (
            before.text_of(before.gap_before(at)) for at in (removed.start, removed.stop)
        )
        if not removed:
            return max(above, below, key=lambda gap: _likeness(gap, old_above))
        if not added:  # There is one gap, and it stays on the side where it was.
            if self._gap_stays_above(edit):
                below = _blank_lines(old_below)
            else:
                above = _blank_lines(old_above)
        gaps = [after.text_of(after.gap_before(at)) for at in added[1:]]
        comments = {"", *map(after.comment_on, added)}
        lines = []
        for at in removed:
            if at != removed.start:
                gap = before.text_of(before.gap_before(at))
                lines += gap if gap in gaps else _blank_lines(gap)
            line = before.lines[before.rows[at]]
            bare = before.code[at] + "\r" * line.endswith("\r")
            lines.append(line if before.comment_on(at) in comments else bare)
        return above + lines + below

    def _gap_stays_above(self, removal: Edit) -> bool:
        gap = self.after.text_of(self.after.gap_before(removal.added.start))
        edges = (removal.removed.start, removal.removed.stop)
        above, below = (self.before.text_of(self.before.gap_before(at)) for at in edges)
        return _likeness(gap, above) >= _likeness(gap, below)


def _edits(old: list[str], new: list[str]) -> Iterator[Edit]:
    """The ends that are alike are cut off first, because the matcher is slow."""
    start = _shared_start(old, new)
    end = _shared_start(old[start:][::-1], new[start:][::-1])
    middles = old[start : len(old) - end], new[start : len(new) - end]
    for tag, a, b, c, d in SequenceMatcher(None, *middles).get_opcodes():
        if tag != "equal":
            yield Edit(range(start + a, start + b), range(start + c, start + d))


def _shared_start(old: Sequence[str], new: Sequence[str]) -> int:
    differing = compress(count(), map(ne, old, new))
    return next(differing, min(len(old), len(new)))


def _likeness(one: list[str], other: list[str]) -> float:
    return SequenceMatcher(None, one, other).ratio()


def _blank_lines(gap: list[str]) -> list[str]:
    """Those that come before its first comment."""
    return gap[: next((at for at, line in enumerate(gap) if line.strip()), len(gap))]
