"""Tells a statement that supplies something from one that denies it or puts it off.

Every function takes text in lower case.
"""

import re

_PLACEHOLDER = re.compile(
    r"\b(?:tbd|tba|tbc|todo|fixme|xxx|lorem ipsum|coming soon|not yet|not sure|no idea"
    r"|to be (?:determined|decided|defined|written|confirmed|done|added|assigned)"
    r"|(?:figure|work|sort)\w* (?:\w+ )?out later|(?:add|writ|decid)\w* (?:\w+ ){0,3}later)\b"
)
_REFUSAL = re.compile(
    r"\W{0,9}(?:(?:there (?:is|are)|we have) )?(?:none|n/?a|no|nothing|nobody|no one|unknown"
    r"|unassigned|pending|later|wip|to do|skipped)(?: (?:yet|so far|for now|needed|required"
    r"|planned|at all|at this time))?\W{0,9}$"
    r"|.{0,40}(?:\bno (?:plan|way back)|(?:\bnot|n't) (?:been )?(?:applicable|needed|necessary"
    r"|required|planned|possible|decided|known|considered|thought|have (?:one|any|a plan)))\b"
)
_NEGATION_BEFORE = re.compile(
    r"(?:\b(?:no|not|never|without|cannot|nor|neither|nobody|none|lacks?|lacking|missing"
    r"|skip\w*|impossible|yet to|still needs?)|n't)"
    r"(?: (?!but\b|and\b|so\b|because\b)[\w'-]+){0,5}"
    r"(?:(?:, [\w-]+(?: [\w-]+)?){0,3},? (?:or|nor)(?: [\w-]+)?)? $"
)
_NEGATED_LIST_BEFORE = re.compile(r"\b(?:no|without)(?: [\w-]+(?: [\w-]+)?,){1,4} $")
_LIST_GOES_ON = re.compile(r"(?: [\w-]+)?(?:,| or | nor )")
_NEGATION_AFTER = re.compile(
    r"(?: [\w-]+){0,2}:? (?:(?:is|are|was|were|has|have|will|does|do)(?: not|n't) "
    r"(?:be |been )?(?:needed|necessary|required|planned|possible|included|written|done|known"
    r"|considered|defined|decided|available|provided|added|exist)|none|n/a"
    r"|(?:is|are|remains?) (?:still )?(?:missing|absent|impossible|unknown|unnecessary|unclear"
    r"|out of scope)|(?:will |can )?comes? later)\b"
)
# Looking only this far around a match keeps the time linear in a sentence's length.
_REACH = 80


def is_placeholder(text: str) -> bool:
    """Whether the text postpones or only asks, as in "Tests: TBD" or "Who owns this?"."""
    return text.endswith("?") or bool(_PLACEHOLDER.search(text))


def is_refusal(text: str) -> bool:
    """Whether the text, as an answer to a heading, says that there is no answer."""
    return bool(_REFUSAL.match(text) or _PLACEHOLDER.search(text))


def affirms(pattern: re.Pattern[str], text: str) -> bool:
    return any(not _is_negated(match) for match in pattern.finditer(text))


def denies(pattern: re.Pattern[str], text: str) -> bool:
    """Whether the text mentions the pattern, but only to negate it."""
    return bool(pattern.search(text)) and not affirms(pattern, text)


def _is_negated(match: re.Match[str]) -> bool:
    text, (start, end) = match.string, match.span()
    before = (text, max(0, start - _REACH), start)
    after = (text, end, end + _REACH)
    return bool(
        _NEGATION_BEFORE.search(*before)
        or _NEGATION_AFTER.match(*after)
        or (_LIST_GOES_ON.match(*after) and _NEGATED_LIST_BEFORE.search(*before))
    )
