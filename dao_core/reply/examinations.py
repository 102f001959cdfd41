"""Reads the lines of an Examination section: `- f-1a2b3c refuted: shlex is imported`.

The stance is the one word after the id, and is set off from the reason. Whatever qualifies it, as
in "not confirmed" or "confirmed in part", makes the line say nothing.
"""

import re
from itertools import islice

from dao_core.limits import MAX_FINDINGS
from dao_core.reply.layout import Layout
from dao_core.reply.reading import Examined
from dao_core.reply.severity import WORD, severity_named
from dao_core.text import plain, shorten

_SECTION = re.compile(
    r"\n[ ]{0,3}(?:\#{1,6}[ ]|\*\*)[\W\d_]{0,8}examinations?[\W_]{0,4}?(?=\n)"
    r"(.*?)(?=\n\#{1,2}[ ](?![*`]{0,3}f-)|\Z)",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
# Outside ASCII, ignoring case would also match a dotless i, and so a word that is no stance.
_STANCE = "(?a:confirmed|refuted|fixed|withdrawn)"
_SET_OFF = r"[ *_`)\]]{0,6}(?:[:|—\u2013]|-{1,2}[ ]|\.(?=[ *_\n]|\Z)|(?=\n|\Z))"
_LINE = re.compile(
    rf"""\n[ ]{{0,3}}(?:[-*+•|]|\d{{1,3}}[.)]|\#{{1,6}})?[ *_`\[]{{0,6}}(?:finding[ ][*`]{{0,3}})?
    (?P<id>f-[0-9a-f]{{1,64}})[ *_`:|\[\]>→—\u2013-]{{1,16}}(?P<stance>{_STANCE})
    (?:[ *_`,:|(\[]{{1,8}}(?:as[ ]|severity:?[ ])?(?P<severity>{WORD})(?:[ ]severity)?)?
    {_SET_OFF}(?P<reason>.*(?:\n[ ]{{2,3}}(?![^\n]{{0,12}}f-)\S.*){{0,20}})""",
    re.IGNORECASE | re.VERBOSE,
)
# As in "Confirmed: no." and "Fixed: not yet", where the stance is a question.
_TAKEN_BACK = re.compile(
    r"(?:no|not(?: yet| really| quite| fully| entirely)?|false|unclear|unknown|unsure|maybe"
    rf"|(?:only )?(?:part(?:ial)?ly|in part)|(?:not )?(?:{_STANCE}))[*_` ]*(?:$|[.,;:|—\u2013]|- )",
    re.IGNORECASE,
)
_MAX_REASON_CHARS = 1000


def read_examinations(layouts: list[Layout]) -> tuple[Examined, ...]:
    """Only from the agent's own prose: not from code, a quotation or a thought."""
    sections = (found[1] for layout in layouts for found in _SECTION.finditer(layout.prose))
    lines = islice((line for body in sections for line in _LINE.finditer(body)), 2 * MAX_FINDINGS)
    return tuple(filter(None, map(_examined, lines)))


def _examined(line: re.Match[str]) -> Examined | None:
    reason = " ".join(plain(line["reason"][: 2 * _MAX_REASON_CHARS]).split()).strip("*_| ")
    stance = line["stance"].lower()
    if _TAKEN_BACK.match(reason) and not reason.lower().startswith(stance):
        return None
    severity = severity_named(line["severity"]) if line["severity"] else None
    return Examined(line["id"].lower(), stance, severity, shorten(reason, _MAX_REASON_CHARS))
