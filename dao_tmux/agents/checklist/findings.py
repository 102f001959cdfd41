"""The result of one check, and the vote that a seat's results add up to."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_LONGEST_QUOTE = 200
_MARKUP = str.maketrans({"<": "\u2039", '"': "'", "`": None})


class Finding(NamedTuple):
    name: str
    met: bool
    required: bool
    detail: str
    indirect: bool = False
    pointed_out_in: str = ""
    """The peer's ballot or answer without which this would be a gap."""


def decide(findings: Sequence[Finding]) -> str:
    if not findings:
        return "abstain"
    gaps = [finding for finding in findings if not finding.met]
    blocked = any(gap.required for gap in gaps) or 2 * len(gaps) > len(findings)
    return "against" if blocked else "for"


def quote(text: str) -> str:
    """Put foreign text on one line, where it cannot act as a heading, a tag, code or JSON."""
    shown = "".join(ch if ch.isprintable() else " " for ch in text[:_LONGEST_QUOTE])
    shown = " ".join(re.sub(r"#+(?=\s)", "", shown.translate(_MARKUP)).split())
    return f'"{shown}…"' if len(text) > _LONGEST_QUOTE else f'"{shown}"'
