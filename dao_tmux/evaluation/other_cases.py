"""Finds the files of cases that are committed in a tree, since they too hold answers."""

import re
from pathlib import Path

from dao_core.limits import MAX_CASES_BYTES
from dao_tmux.review.repository import Repository

_SUFFIXES = (".jsonl", ".ndjson", ".json")
_BLOBS_AT_ONCE = 100
_KEYS = [re.compile(rb'"%s"\s*:' % key) for key in (b"defects", b"diff", b"base")]


class CaseFiles:
    """The trees of one history share most of their files, so each is read only once."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._holds_cases: dict[str, bool] = {}

    def within(self, tree: str) -> list[Path]:
        entries = (
            entry.partition("\t") for entry in self._repository.listing("ls-tree", "-r", tree)
        )
        blobs = {name: about.split()[2] for about, _, name in entries if name.endswith(_SUFFIXES)}
        unread = list(set(blobs.values()) - self._holds_cases.keys())
        self._holds_cases |= dict.fromkeys(unread, False)
        for start in range(0, len(unread), _BLOBS_AT_ONCE):
            some = unread[start : start + _BLOBS_AT_ONCE]
            for blob, content in self._repository.contents(some, MAX_CASES_BYTES):
                self._holds_cases[blob] = _has_a_case(content)
        top = self._repository.top
        return [top / name for name, blob in blobs.items() if self._holds_cases[blob]]


def _has_a_case(content: bytes) -> bool:
    """The keys are enough: a file with a mistake in it gives its answers away too."""
    return any(all(key.search(line) for key in _KEYS) for line in content.split(b"\n"))
