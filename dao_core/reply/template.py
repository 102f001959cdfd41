"""Recognises the blanks of the prompt's template, however they are wrapped or cut."""

import re

_MAX_CHARACTERS = 600
_CHOICE = r"\W{0,4}(?:for|against|abstain)\W{0,4}"
_BLANK = re.compile(
    rf"""\(\s*(?:one\s+word|what\s+you\s+examined|the\s+few\s+reasons|number
            |every\s+option|one\s+to\s+a\s+line|one\s+fenced\s+json)\b[^()\n]*
            (?:(?:\n[^()\n]*){{0,9}}\))?
       | [\[<{{(]\s*(?:your|insert|vote|choice|choose|one[ ]of)(?![a-z])[^\]>}})\n]*[\]>}})]
       | (?:\W?(?:\w+[ ]){{0,3}}(?:of|word|one|either):?)?
           {_CHOICE}(?:[|/,]{_CHOICE})(?:[|/,]|,?\s*or){_CHOICE}$""",
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_BLANK_SCORE = re.compile(r"\w+:\s+\(number\)")


def is_placeholder(body: str) -> bool:
    """Whether a section holds blanks and nothing else. Prose may follow an echo's last blank."""
    start = body[:_MAX_CHARACTERS].strip()
    if _BLANK_SCORE.search(start):
        return not re.search(r":\s*\d", start)
    blank = _BLANK.match(start)
    if not blank:
        return False
    rest = start[blank.end() :].strip()
    is_lead_in = rest.rstrip("*_").endswith(":")
    return is_lead_in or not re.search(r"\w", rest)


def without_blank(body: str) -> str:
    """A section less the blank that its author left standing above the answer."""
    start = len(body) - len(body.lstrip())
    blank = _BLANK.match(body, start, start + _MAX_CHARACTERS)
    return body[blank.end() :] if blank else body
