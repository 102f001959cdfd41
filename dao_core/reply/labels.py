"""The headings and labels with which models name a section."""

import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass

_ROUND = r"round[ ]\d\d?"
_IN_ROUND = rf"[ ](?:for|in|[—\u2013-])[ ]{_ROUND}"
# To read another section, add it here.
_SPELLINGS = {
    "analysis": "analysis|assessment",
    "vote": rf"vote(?:[ ](?:and|&)[ ](?:reasoning|rationale)|[ ]cast|[ /]{{1,3}}decision"
    rf"|[ ]on[ ](?:the[ ]|this[ ])?proposal(?:[ ]\#?\d{{1,9}})?)?(?!{_IN_ROUND})",
    # These give way to a Vote section that follows them.
    "decision": "decision|verdict|recommendation|position|ballot|voting|final[ ]answer"
    rf"|(?<=\#[ ])(?<!\#\#\#[ ])conclusion|(?:current|{_ROUND})[ ]vote|vote{_IN_ROUND}",
    "reasoning": "reasoning|rationale|reasons?|justification",
    "scores": "(?:composite[ _]?)?score[ _]?inputs|composite[ _]?scores?|scores",
    "risk": "risk(?:[ _]?score)?",
    "findings": "(?:(?:key|review)[ _])?findings",
    "ranking": "rankings?",
    "data": "data",
}
_NAME = "(?:(?:{})[ _]?){{0,3}}(?:{})".format(
    r"my|your|final|overall|revised|updated|official|(?:new|corrected|amended|the)(?=[ ]vote)",
    "|".join(f"(?P<{name}>{spelling})" for name, spelling in _SPELLINGS.items()),
)
_KEY = re.compile(_NAME, re.IGNORECASE)
_SYMBOL = r"[^\w\x00-\x7f‘’“”«»—–→]"  # noqa: RUF001
_STYLE = r"</?(?:b|strong|em|i|u|p|li|summary)>"
_MARGIN = rf"""[ \x00]{{0,3}} (?P<bullet>[-*+][ ]{{1,3}})? (?P<row>\|)?
    (?P<opening>(?:[ *_=\[\#]|--|{_SYMBOL}|{_STYLE}|\d\ufe0f|(?:\d\d?|[ivx]{{1,3}}|[a-e])[.)]
        |(?:step|section|part)[ ]\d:?|(?<=\#[ ])\d(?::|[ ][-—]?)){{0,16}})"""
# Matching the margin ahead and then again makes it atomic, which Python 3.10 cannot say outright.
_LABEL = re.compile(
    rf"""\n(?=[^\n]{{4}})
    (?!(?-i:[a-z ]{{4,24}})\n)  # the likes of "vote" in wrapped prose
    (?=(?P<margin>{_MARGIN}))(?P=margin)(?=[a-z]{{2}}|i[ ])
    (?:{_NAME}|I[ ]vote(?=[*_]{{0,2}}:))
    (?:[ *_]{{0,4}}\((?P<note>[^()\n]{{1,60}})\))?
    (?:(?:[ \t*_\#\]]|==|--|{_SYMBOL}|{_STYLE}){{0,16}})
    (?: (?=\n)
      | (?P<separator>[:\uff1a=|—\u2013→]>?|(?<=[ ])(?:->?(?=\s)|is(?:[ ]to)?\b:?))
        (?:[*_]{{1,3}}(?=\s))?
      | (?<=[ ])(?P<unseparated>)(?=[*_`]{{0,3}}(?:for|against|abstain)[*_`.]{{0,4}}[ ]?\n)
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_HTML_HEADING = re.compile(
    r"(?<![^>\s])(?<!\w )<(?:h[1-6]|vote|reasoning|analysis|risk)>|</h[1-6]>", re.IGNORECASE
)
_LABELLED_LINE = re.compile(r"\n\*{0,2}(?:Analysis|Vote|Reasoning)\*{0,2}:.{0,4000}")
_NEXT_ON_LINE = re.compile(r"(?<=[.;]) (?=\*{0,2}(?:Vote|Reasoning)\*{0,2}:)")
# Some CLIs join one piece of output to the next with nothing between them.
_JOINED_HEADING = re.compile(r"[.!](?=#{2,3} (?:Analysis|Vote)\n)")
_LIST_FOLLOWS = re.compile(r" {0,9}(?:[\n\[|-]|none\b)", re.IGNORECASE)
_MAX_REWRITTEN = 10_000
_UNDERLINE = re.compile(r"\n(?:={2,99}|-{2,99}) *(?=\n)")


@dataclass(frozen=True, slots=True)
class Label:
    name: str
    start: int
    end: int
    level: int  # of an ATX or underlined heading, or else 0
    listed: bool
    in_table: bool
    note: str


def name_of_key(key: str) -> str | None:
    found = _KEY.fullmatch(key.strip())
    return found.lastgroup if found else None


def label_over(labels: list[Label], position: int) -> Label | None:
    index = bisect(labels, position, key=lambda label: label.start)
    return labels[index - 1] if index else None


def is_bare_label(line: str) -> bool:
    found = _LABEL.match(f"\n{line}\n")
    return found is not None and found.end() > len(line.rstrip())


def find_labels(prose: str) -> Iterator[Label]:
    if "</" in prose:
        prose = _HTML_HEADING.sub(_as_markdown, prose, _MAX_REWRITTEN)
    prose = _JOINED_HEADING.sub("\n", prose, _MAX_REWRITTEN)
    prose = _LABELLED_LINE.sub(lambda line: _NEXT_ON_LINE.sub("\n", line[0]), prose, _MAX_REWRITTEN)
    for found in _LABEL.finditer(prose):
        if not _is_label(found):
            continue
        name = next((name for name in _SPELLINGS if found[name]), "vote")
        underline = _UNDERLINE.match(prose, found.end())
        yield Label(
            name,
            start=found.start() + 1,
            end=underline.end() if underline else found.end(),
            level=2 if underline else found["opening"].count("#"),
            listed=bool(found["bullet"]),
            in_table=bool(found["row"]),
            note=found["note"] or "",
        )


def _is_label(found: re.Match[str]) -> bool:
    """False for a line of prose that merely begins with a section's name."""
    if found["data"]:
        return found.string.startswith("\n", found.end())
    if re.search(r"round 1\b", found["decision"] or "", re.IGNORECASE):
        return "#" in found["opening"]  # In running text it is the past.
    if found["findings"] and "#" not in found["opening"]:
        return bool(_LIST_FOLLOWS.match(found.string, found.end()))
    if found["separator"]:
        return not found["separator"].lower().startswith("is") or "my" in found[0].lower()
    return found["unseparated"] is None or bool(found["opening"].strip(" 0123456789.)"))


def _as_markdown(tag: re.Match[str]) -> str:
    """A label of the tag's own length."""
    if tag[0][1] == "/":
        return "    \n"
    return "\n## " if tag[0][2].isdigit() else f"\n{tag[0][1:-1]}:"
