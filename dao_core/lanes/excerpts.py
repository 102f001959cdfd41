"""Picks the lines of a failed check's output that say why it failed."""

import re
from itertools import groupby

from dao_core.text import counted, shorten

_LAST_LINES = 12
_ERROR_LINES = 24
_AROUND = range(-1, 4)
_LINE_CHARS = 300
# The forms in which tools report one. The bare word is also in the names of tests that pass.
_ERROR = re.compile(
    r"(?i:error|exception|fatal|panic)( ?\[\w+\]| [A-Z]+\d+)?:|\b(ERROR|FAIL|FAILED|panicked)\b"
    r"|^\s*(not ok|E  |[✖✗●])"
)


def excerpt(output: str) -> str:
    """The first errors, each with the lines around it, and the end. A short output stays whole."""
    lines = output.rstrip().splitlines()
    end = len(lines) - _LAST_LINES if len(lines) > _LAST_LINES + _ERROR_LINES else 0
    errors = (number for number in range(end) if _ERROR.search(lines[number]))
    kept = set(sorted({number + step for number in errors for step in _AROUND})[:_ERROR_LINES])
    shown: list[str] = []
    for is_kept, numbers in groupby(range(len(lines)), lambda n: n >= end or n in kept):
        if is_kept:
            shown += (shorten(lines[number], _LINE_CHARS) for number in numbers)
        else:
            shown.append(f"[{counted(len(list(numbers)), 'line')} left out]")
    return "\n".join(shown)
