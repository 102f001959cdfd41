"""The optional numbers of a ballot. One that is unclear or out of range is left out."""

import re

_MAX_CHARACTERS = 4000
_KEYS = {
    key.lower(): key
    for key in ("userImpact", "businessImpact", "effort", "securityRisk", "confidence")
}
_NUMBER = r"""(?P<number>\d{1,2}(?:\.\d{1,9})?)
    (?![\w%]|[.,]\d|[ ]?(?:[-\u2013]|to|or)[ ]?\d|[*_ ]{0,3}(?:/|out[ ]of)(?![ ]?10\b))"""
_SCORE = re.compile(
    rf"""\b_{{0,2}}(?P<key>(?:user|business)[ _-]?impact|effort|security[ _-]?risk|confidence)
    (?:[ ]?\(0-10\))?(?:[ \t*_`":=|—\u2013]|-[ ]){{1,40}}{_NUMBER}""",
    re.VERBOSE | re.IGNORECASE,
)
_RISK = re.compile(rf"(?:[\s*_`\"]|-[ ]|score:){{0,40}}{_NUMBER}", re.VERBOSE | re.IGNORECASE)


def read_scores(body: str) -> dict[str, float]:
    return {
        _KEYS[key]: float(found["number"])
        for found in _SCORE.finditer(body[:_MAX_CHARACTERS])
        if (key := re.sub("[ _-]", "", found["key"].lower())) in _KEYS
        and float(found["number"]) <= 10
    }


def read_risk(body: str) -> float | None:
    found = _RISK.match(body)
    return float(found["number"]) if found and 1 <= float(found["number"]) <= 10 else None
