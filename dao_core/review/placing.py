"""Finds the file and the line of the diff that a finding means."""

import posixpath
import re
from collections import defaultdict
from functools import cache, cached_property

from dao_core.review.diff import ChangedFile, changed_files, unquoted, without_prefix
from dao_core.review.surroundings import Surroundings, endings_of

_ABSOLUTE = re.compile(r"/|~/|[A-Za-z]:/")
# Where the hosts put a prepared checkout: a digest, then `tree`, then the repository's name.
_IN_CHECKOUT = re.compile(r"/[0-9a-f]{12}/tree/[^/]+/(.+)")


class Places:
    def __init__(self, diff: str, surroundings: Surroundings | None = None) -> None:
        self.files: dict[str, list[ChangedFile]] = defaultdict(list)
        for file in changed_files(diff):
            self.files[file.name].append(file)
        self._around = surroundings or Surroundings()
        self._changed = {f.old_name: name for name, files in self.files.items() for f in files}
        self._changed |= {name: name for name in self.files}
        self._lines = cache(self._read_lines)
        self._numbers = cache(self._numbers_by_text)

    def file_meant(self, written: str | None, line: int | None = None) -> str | None:
        """Its path from the top of the repository. A file that exists is never taken for another.

        Models keep git's prefix and quotes, start from another folder, or use a file's old name.
        """
        if not written:
            return None
        spellings = (written, unquoted(written), unquoted(f'"{written}"'))
        known = (s for s in spellings if s in self._changed or without_prefix(s) in self._changed)
        path = posixpath.normpath(next(known, written.replace("\\", "/")))
        if inside := _IN_CHECKOUT.search(path):
            return self.name_now(inside[1])
        if _ABSOLUTE.match(path):
            names = self._changed.keys() | self._around.namesakes
            return self.name_now(next((e for e in endings_of(path) if e in names), path))
        return self._from_relative(path, line)

    def name_now(self, name: str) -> str:
        """The name that the change gives a file."""
        return self._changed.get(name, name)

    def _from_relative(self, path: str, line: int | None) -> str:
        from_folder = posixpath.normpath(self._around.folder + path)
        readings = [path, from_folder]
        if changed := [self._changed[name] for name in readings if name in self._changed]:
            return next((name for name in changed if self.shows(name, line)), changed[0])
        if unchanged := [name for name in readings if name in self._around.namesakes]:
            return unchanged[0]
        if (bare := without_prefix(path)) in self._changed:
            return self._changed[bare]
        longer = self._by_ending.get(path, set())
        if len(longer) > 1:
            longer = {name for name in longer if line and self.shows(name, line)}
        if len(longer) == 1:
            return min(longer)
        start = path.partition("/")[0]
        return from_folder if start in ("..", *self._around.only_in_folder) else path

    @cached_property
    def _by_ending(self) -> dict[str, set[str]]:
        files = defaultdict(set)
        for written, name in self._changed.items():
            for ending in endings_of(written):
                files[ending].add(name)
        return files

    def shows(self, file: str | None, line: int | None) -> bool:
        return any(each.shows(line) for each in self.files.get(file or "", ()))

    def text_at(self, file: str | None, line: int | None) -> str | None:
        return self._lines(file or "").get(line or 0)

    def line_with(self, file: str | None, text: str, near: int) -> int | None:
        """Where a line has moved to, if its text is still there."""
        same = self._numbers(file or "").get(text, ())
        return min(same, key=lambda number: (abs(number - near), number), default=None)

    def _numbers_by_text(self, file: str) -> dict[str, list[int]]:
        numbers = defaultdict(list)
        for number, text in self._lines(file).items():
            numbers[text].append(number)
        return numbers

    def _read_lines(self, file: str) -> dict[int, str]:
        hunks = (hunk for each in self.files.get(file, ()) for hunk in each.hunks)
        lines = (line for hunk in hunks for line in hunk.lines())
        return {line.new_number: line.text.strip() for line in lines if line.new_number}
