"""The checks for a proposal that is a unified diff."""

import re
from collections.abc import Callable
from typing import NamedTuple

from dao_tmux.agents.checklist.findings import Finding, quote

MOST_CHANGED_LINES = 1000

_CODE = re.compile(r"\.(?:py|[cm]?[jt]sx?|go|rs|java|kt|rb|php|c|cc|cpp|h|cs|swift|sh)$")
_TEST = re.compile(r"(?:^|[/_.-])(?:tests?|specs?|conftest)[/_.-]|Tests?\.\w+$")
_PROSE = re.compile(r"\.(?:md|rst|txt|adoc)$")
_LOCK_FILE = re.compile(r"(?:\.lock|-lock\.(?:json|yaml)|go\.sum)$")
_SECRET_FORMAT = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY|\bAKIA[0-9A-Z]{16}|\bgh[pousr]_\w{30}|\bsk-[\w-]{32}"
)
_SECRET_LITERAL = re.compile(
    r"""(?:password|passwd|secret|token|(?:api|secret|access)[_-]?key)["']? ?[:=] ?["']"""
    r"""(?![$<{]|your|example|changeme|xxx|(?-i:[A-Z_]{8,60})["'])[^\s"']{8,200}["']""",
    re.I,
)
_CONFLICT = re.compile(r"^(?:<{7}|>{7}) ")
_DEBUG = re.compile(
    r"\b(?:breakpoint\(\)|set_trace\(|console\.log\(|dbg!\(|binding\.pry|(?:it|describe)\.only\()"
    r"|^debugger;?$"
)
_DESTRUCTIVE_SQL = re.compile(
    r"\b(?:drop (?:table|column|database|schema)|truncate table)\b"
    r"""|\bdelete from [\w."]{1,80} ?(?:;|["']\))""",
    re.I,
)


class _Change(NamedTuple):
    added: dict[str, list[str]]
    """Each file's added lines."""
    size: int


def diff_findings(diff: str, seat: str) -> list[Finding]:
    """Return nothing if the diff changes no text."""
    change = _read_change(diff)
    if not change.added:
        return []
    findings = []
    for name in (*_EVERY_SEAT, *_BY_SEAT.get(seat, _OPTIONAL)):
        fault = _CHECKS[name](change)
        findings.append(Finding(name, fault is None, True, fault or "nothing to object to"))
    return findings


def _read_change(diff: str) -> _Change:
    added: dict[str, list[str]] = {}
    path, size = "", 0
    lines = diff.split("\n")
    for previous, line, following in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        if line.startswith("--- ") and following.startswith("+++ "):
            continue
        if line.startswith("+++ ") and previous.startswith("--- "):
            header = previous if line.startswith("+++ /dev/null") else line
            path = header[4:].partition("\t")[0].strip('"').removeprefix("b/")
            added.setdefault(path, [])
        elif path and line.startswith(("+", "-")):
            size += not _LOCK_FILE.search(path[-20:])
            if line.startswith("+"):
                added[path].append(" ".join(line[1:].split()))
    return _Change(added, size)


def _is_product(path: str) -> bool:
    return not (_TEST.search(path) or _PROSE.search(path))


def _first_addition(
    change: _Change, pattern: re.Pattern[str], in_path: Callable[[str], object] = bool
) -> str | None:
    for path, lines in change.added.items():
        if in_path(path) and (line := next(filter(pattern.search, lines), None)):
            holds_secret = _SECRET_FORMAT.search(line) or _SECRET_LITERAL.search(line)
            # A ballot is recorded and forwarded, so it must not repeat a secret.
            return f"{quote(path)} adds {'a credential' if holds_secret else quote(line)}"
    return None


def _secrets(change: _Change) -> str | None:
    return _first_addition(change, _SECRET_FORMAT) or _first_addition(
        change, _SECRET_LITERAL, _is_product
    )


def _untested_code(change: _Change) -> str | None:
    grown = [path for path, lines in change.added.items() if any(lines)]
    code = [path for path in grown if _CODE.search(path)]
    if code and not any(map(_TEST.search, grown)):
        return f"{quote(code[0])} changes, and no test does"
    return None


def _oversize(change: _Change) -> str | None:
    if change.size > MOST_CHANGED_LINES:
        return f"{change.size} lines change; split it into parts of {MOST_CHANGED_LINES} or fewer"
    return None


_CHECKS: dict[str, Callable[[_Change], str | None]] = {
    "secrets": _secrets,
    "conflict markers": lambda change: _first_addition(change, _CONFLICT),
    "tests": _untested_code,
    "debug leftovers": lambda change: _first_addition(change, _DEBUG, _CODE.search),
    "destructive SQL": lambda change: _first_addition(change, _DESTRUCTIVE_SQL, _is_product),
    "size": _oversize,
}
_EVERY_SEAT = ("secrets", "conflict markers")
_OPTIONAL = tuple(name for name in _CHECKS if name not in _EVERY_SEAT)
_BY_SEAT = {
    "strategist": ("size",),
    "researcher": ("tests",),
    "architect": ("size", "destructive SQL", "debug leftovers"),
    "critic": ("tests", "destructive SQL", "debug leftovers"),
    "prioritizer": ("size",),
    "spec-writer": ("tests",),
    "delivery": ("tests", "destructive SQL", "debug leftovers"),
}
