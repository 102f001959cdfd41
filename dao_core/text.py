"""Text that a program we do not control has written."""

import re

# No part runs past a line's end or another escape, so a stray introducer swallows little and
# the search stays linear.
_ESCAPE = re.compile(
    r"""[\x1b\x90\x98\x9b\x9d-\x9f] (?:
        (?: (?<=\x1b)\[ | (?<=\x9b) ) [0-?]* [ -/]* [@-~]               # CSI
      | (?: (?<=\x1b)[\]PX^_] | (?<![\x1b\x9b]) )                       # OSC, DCS, SOS, PM, APC
        [^\x07\x1b\x90-\x9f\n]* (?: \x07 | \x1b\\ | \x9c )
      | (?<=\x1b) [ -/]* [0-~]
    )""",
    re.VERBOSE,
)
# The last two ranges reorder what a terminal shows.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def decode(raw: bytes) -> str:
    return raw.decode("utf-8-sig", errors="replace")


def plain(text: str) -> str:
    """The text without terminal escapes and control characters, but for newlines and tabs."""
    return encodable(_CONTROLS.sub("", _ESCAPE.sub("", text)))


def encodable(text: str) -> str:
    """JSON can spell half of a surrogate pair, which UTF-8 and so the record cannot hold."""
    return _SURROGATE.sub("\ufffd", text)


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters, the last of them an ellipsis if any were cut."""
    if len(text) <= limit:
        return text
    return text[: limit - 1] + "…" if limit > 0 else ""


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
