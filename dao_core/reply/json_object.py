"""Finds JSON objects amid prose, at a bounded cost."""

import json
import re
from collections.abc import Iterator

from dao_core.reply.mask import HIDDEN

_MAX_ATTEMPTS = 200
_MAX_CHARACTERS = 2 * 1024 * 1024  # decoded, JSON can take fifty times its size
_TRAILING_COMMA = re.compile(r",(?=\s{0,80}[}\]]\s{0,80}(?:[,}\]\n]|$))")
_STRING_OR_COMMENT = re.compile(r""""(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?|//.*""")
_MAX_REPAIRED_CHARACTERS = 16 * 1024


class Members(tuple[tuple[str, object], ...]):
    """An object's members in order. A dict would hide a key that is given twice."""


_DECODER = json.JSONDecoder(object_pairs_hook=Members, parse_int=float, strict=False)


class JsonFinder:
    def __init__(self, text: str) -> None:
        self._text = text
        self._attempts_left = _MAX_ATTEMPTS
        self._characters_left = _MAX_CHARACTERS

    def object_at(self, start: int) -> tuple[int, Members] | None:
        """The end and the members of the object that starts here."""
        if not self._attempts_left:
            return None
        self._attempts_left -= 1
        window = self._text[start : start + self._characters_left]
        found = self._decode(window) or self._decode(_repaired(window[:_MAX_REPAIRED_CHARACTERS]))
        return (start + found[1], found[0]) if found else None

    def _decode(self, window: str) -> tuple[Members, int] | None:
        try:
            members, length = _DECODER.raw_decode(window)
        except json.JSONDecodeError as error:
            self._spend(error.pos)
        except RecursionError:
            self._spend(len(window))
        else:
            self._spend(length)
            return members, length
        return None

    def _spend(self, characters: int) -> None:
        self._characters_left = max(0, self._characters_left - characters)


def _repaired(text: str) -> str:
    """Without comments, single quotes and trailing commas, and of the same length."""
    return _TRAILING_COMMA.sub(" ", _STRING_OR_COMMENT.sub(_as_json, text))


def _as_json(found: re.Match[str]) -> str:
    written = found[0]
    if written.startswith("//"):
        return " " * len(written)
    if len(written) > 1 and written[0] == written[-1] == "'":
        inner = written[1:-1].replace('"', "'").replace("\\'", f"{HIDDEN}'")
        return f'"{inner}"'
    return written


def strings_in(members: Members) -> Iterator[str]:
    """The object's own strings and those of its lists, but not those of deeper objects."""
    for _, value in members:
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, str):
                yield item
