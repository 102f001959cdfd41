"""Tells from a CLI's own error message what kind of fault it is."""

import re
from typing import Literal

Fault = Literal["login", "quota", "busy", "model"]

_SIGNS: dict[Fault, str] = {
    "login": r"\b40[13]\b|unauthori[sz]ed|unauthenticated|authenticat|api[ _-]?key|/login"
    r"|\b(?:log|logged|sign|signed) in\b|an auth method|no key found|credentials? (?:not|missing)",
    "quota": r"insufficient[ _]quota|credit balance|billing details|usage limit",
    "busy": r"\b(?:429|502|503|529)\b|rate[ _-]?limit|overloaded|too many requests"
    r"|resource[ _]exhausted|service unavailable|quota increase|at capacity|high demand",
    "model": r"unknown model|invalid model|model[ _]?not[ _]?found"
    r"|model\b.{0,80}(?:not found|not exist|not supported)",
}


def fault_in(message: str) -> Fault | None:
    """The first that fits, so that a login error is never taken for one worth retrying."""
    if re.search(r"\b429\b|rate[ _-]?limit", message, re.IGNORECASE):
        message = re.sub(r"(?i)api[ _-]?key", "", message)  # "Rate limit reached for this API key"
    fitting = (kind for kind, signs in _SIGNS.items() if re.search(signs, message, re.IGNORECASE))
    return next(fitting, None)
