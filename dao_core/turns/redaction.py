"""Keeps keys out of the messages that `dao` makes from an agent's output."""

import os
import re
from collections.abc import Callable, Mapping
from functools import lru_cache

HIDDEN = "[hidden]"
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL", re.IGNORECASE)
_SECRET_SHAPE = r"\b(?:sk-|xai-|AIza|gh[pousr]_|github_pat_)[\w-]{16,}|(?<=Bearer )[\w.~+/=-]{16,}"
_SHORTEST = 8

Redact = Callable[[str], str]


def redactor(added: Mapping[str, str]) -> Redact:
    """Hides what looks like a key, and the values of variables that are named like one."""

    def redact(text: str) -> str:
        # A pasted key often ends in a newline, which is not sent with it.
        variables = [(name, v.strip()) for name, v in (*os.environ.items(), *added.items())]
        values = [v for name, v in variables if len(v) >= _SHORTEST and _SECRET_NAME.search(name)]
        for value in sorted(values, key=len, reverse=True):
            text = text.replace(value, HIDDEN)
        return re.sub(_SECRET_SHAPE, HIDDEN, text)

    return redact


@lru_cache(maxsize=16_384)
def hide_keys(text: str) -> str:
    """For the short texts of a view, which is built again and again from the same ones."""
    return redactor({})(text)
