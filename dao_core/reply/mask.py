"""Blots out parts of a text while every other character keeps its place."""

from io import StringIO

# Control characters, which `plain` has removed from the reply and will remove from its parts.
HIDDEN = "\x00"
SHOWN = "\x01"


class Mask:
    def __init__(self, text: str) -> None:
        self._text = text
        self._written = StringIO()
        self._position = 0

    def cover(self, start: int, end: int, filler: str) -> None:
        """Spans must come in order."""
        self._written.write(self._text[self._position : start] + filler * (end - start))
        self._position = end

    def result(self, hidden_before: int = 0) -> str:
        whole = self._written.getvalue() + self._text[self._position :]
        if not hidden_before:
            return whole
        return HIDDEN * (hidden_before - 1) + "\n" + whole[hidden_before:]
