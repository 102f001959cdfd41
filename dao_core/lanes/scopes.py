"""Who may change what. Letter case is set aside here, because some file systems ignore it."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from posixpath import normpath

from dao_core.lanes.request import Request, covers, is_pattern, is_reserved

SYMLINK = "120000"
"""The git mode of a symbolic link."""
FOLDER = "040000"

Claim = tuple[str, str]
"""A lane, and one entry of its scope."""


class Scopes:
    def __init__(self, request: Request, modes: Mapping[str, str]) -> None:
        """`modes` holds the git mode of every path in the base commit."""
        self.problems: list[str] = []
        self._at: dict[str, list[Claim]] = {}
        self._beneath: dict[str, dict[str, Claim]] = {}
        self._patterns: list[Claim] = []
        self._request = request
        self._below = {target.id: request.dependencies_of(target) for target in request.targets}
        entries = [(t.id, entry) for t in request.targets for entry in t.scope]
        # A pattern claims the files that it takes in, of the base and of other scopes.
        known = [path for path, mode in modes.items() if mode != FOLDER]
        known += (normpath(entry) for _, entry in entries)
        for lane, entry in entries:
            if fault := _fault(entry, modes):
                self.problems.append(f'target "{lane}": scope "{entry}" {fault}')
            elif normpath(entry) == "." or (is_pattern(entry) and normpath(entry) not in modes):
                self._patterns.append((lane, entry))
                taken = [p for p in known if covers([entry], p)] if self._has_rivals else []
                self._add(lane, entry, [entry, *taken])
            else:
                self._add(lane, entry, [entry])

    def touching(self, path: str) -> Iterator[Claim]:
        """The claims on this path, on a folder above it, or on something inside it."""
        matching = (claim for claim in self._patterns if covers(claim[1:], path))
        yield from dict.fromkeys([*self._claims_on(path), *matching])

    @property
    def _has_rivals(self) -> bool:
        return len(self._request.targets) > 1 and not self._request.contest

    def _claims_on(self, path: str) -> Iterator[Claim]:
        folded = _folded(path)
        yield from (claim for each in _with_parents(folded) for claim in self._at.get(each, ()))
        yield from self._beneath.get(folded, {}).values()

    def _works_beside(self, lane: str, other: str) -> bool:
        """Two lanes may share a file if one starts from the other's work, or only one is kept."""
        is_in_line = lane == other or other in self._below[lane] or lane in self._below[other]
        return self._has_rivals and not is_in_line

    def _add(self, lane: str, entry: str, paths: Sequence[str]) -> None:
        claims = (claim for path in paths for claim in self._claims_on(path))
        if other := next((claim for claim in claims if self._works_beside(lane, claim[0])), None):
            self.problems.append(
                f'target "{lane}": scope "{entry}" overlaps "{other[1]}" of target "{other[0]}". '
                "Give it to one of them, or let one depend on the other."
            )
        for path, *parents in map(_with_parents, map(_folded, paths)):
            self._at.setdefault(path, []).append((lane, entry))
            for parent in parents:
                self._beneath.setdefault(parent, {}).setdefault(lane, (lane, entry))


def _fault(entry: str, modes: Mapping[str, str]) -> str | None:
    path = normpath(entry)
    if path.split("/")[0] in ("", "..", "~"):
        return "leaves the repository. Give a path from the repository's top."
    if is_reserved(path):
        return "is in .git or .dao, which no lane may change. Remove it."
    if path not in modes and re.search(r"\\|^\s|\s$", path):
        return "has a backslash, or a space at one end. Write it as git does, with /."
    if link := next((p for p in _with_parents(path)[1:] if modes.get(p) == SYMLINK), None):
        return f'lies behind the link "{link}". Name the place that the link leads to.'
    return None


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", normpath(path)).casefold()


def _with_parents(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[:length]) for length in range(len(parts), 0, -1)]
