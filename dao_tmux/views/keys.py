"""Hides keys in output that still has its colours."""

import re

from dao_core.turns.redaction import redactor

_CONTROL_SEQUENCE = re.compile(r"\x1b\[[0-?]*[@-~]")


def without_keys(output: str) -> str:
    """A key is known by the start of its word, and a colour's code before it ends in a letter."""
    parted = _CONTROL_SEQUENCE.sub("\\g<0>\0", output)
    return redactor({})(parted).replace("\0", "")
