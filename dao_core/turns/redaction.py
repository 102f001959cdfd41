"""Keeps keys out of the messages that `dao` makes from an agent's output."""

import os
import re
from collections.abc import Callable, Mapping
from functools import lru_cache

HIDDEN = "[hidden]"
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL", re.IGNORECASE)
_PREFIXES = ("sk-", "xai-", "AIza", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_")
_BEARER = "Bearer "
# The code for a colour or an erased line ends in a letter, so no word begins after it.
_WORD_START = r"(?:\b|(?<=[\d\[][mK]))"
_PREFIXED, _TOKEN = rf"{_WORD_START}(?:{'|'.join(_PREFIXES)})[\w-]", r"[\w.~+/=-]"
_SECRET_SHAPE = rf"{_PREFIXED}{{16,}}|(?<={_BEARER}){_TOKEN}{{16,}}"
_SECRET_BEGUN = rf"{_PREFIXED}*|{_BEARER}{_TOKEN}*"
_SHORTEST = 8

Redact = Callable[[str], str]


def redactor(added: Mapping[str, str]) -> Redact:
    """Hides what looks like a key, and the values of variables that are named like one."""

    def redact(text: str) -> str:
        for value in _secrets(added):
            text = text.replace(value, HIDDEN)
        return re.sub(_SECRET_SHAPE, HIDDEN, text)

    return redact


def redact_bytes(raw: bytes, redact: Redact) -> bytes:
    """Bytes that are no UTF-8 stay as they are."""
    return redact(raw.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def settled_length(text: str, added: Mapping[str, str]) -> int:
    """How much of a text that is still growing can be redacted now, with no key cut in two."""
    values = _secrets(added)
    # Each span is one that no cut may fall in. One that reaches the end may yet grow.
    spans = [(each.start(), each.end() + 1) for each in re.finditer(_SECRET_BEGUN, text)]
    for value in values:
        spans += [each.span() for each in re.finditer(re.escape(value), text)]
    for opening in (*values, *_PREFIXES, _BEARER):
        starts = range(max(0, len(text) - len(opening) + 1), len(text))
        begun = [at for at in starts if opening.startswith(text[at:])]
        if opening in _PREFIXES:  # Or a prompt that ends in "yes" would lack its last letter.
            begun = [at for at in begun if re.compile(_WORD_START).match(text, at)]
        spans += [(at, len(text) + 1) for at in begun]
    length = len(text)
    for start, end in sorted(spans, reverse=True):
        if start < length < end:
            length = start
    return length


def _secrets(added: Mapping[str, str]) -> list[str]:
    """The longest first. A pasted key often ends in a newline, which is not sent with it."""
    variables = [(name, v.strip()) for name, v in (*os.environ.items(), *added.items())]
    values = [v for name, v in variables if len(v) >= _SHORTEST and _SECRET_NAME.search(name)]
    return sorted(values, key=len, reverse=True)


@lru_cache(maxsize=16_384)
def hide_keys(text: str) -> str:
    """For the short texts of a view, which is built again and again from the same ones."""
    return redactor({})(text)
