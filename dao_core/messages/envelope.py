"""The tags around foreign text in a prompt, which that text can neither close nor forge."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from dao_core.text import encodable

_VISIBLE = {
    **{code: 0x2400 + code for code in range(0x20) if chr(code) not in "\n\t"},
    0x7F: 0x2421,
    # These have no picture of their own; U+2426 is the sign for a substitute.
    **dict.fromkeys(range(0x80, 0xA0), 0x2426),
}
# The ampersand is last, so that undoing these in order undoes none twice.
_ENTITIES = {"<": "&lt;", ">": "&gt;", '"': "&quot;", "\n": "&#10;", "\t": "&#9;", "&": "&amp;"}
_ATTRIBUTE_ESCAPES = {code: chr(picture) for code, picture in _VISIBLE.items()}
_ATTRIBUTE_ESCAPES |= str.maketrans(_ENTITIES)


# Spaces, and all that Unicode says to draw as nothing.
_UNSEEN = (
    r"\s\xad\u034f\u0600-\u0605\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f"
    r"\u202a-\u202e\u2060-\u206f\u2800\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb"
    r"\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
_SWARM = f"[{_UNSEEN}]*".join([*"swarm", r"[-_\u2010-\u2015\u2212]"])
_TAG_START = re.compile(f"<(?=[/{_UNSEEN}]*{_SWARM})", re.IGNORECASE)
_ATTRIBUTE = re.compile(r' ([\w-]+)="([^"<>\n]*)"')
_OPENING = re.compile(rf"^<swarm-([\w-]+)((?:{_ATTRIBUTE.pattern})*)>\n", re.MULTILINE)


class Envelope(NamedTuple):
    name: str
    attributes: dict[str, str]
    body: str

    def get(self, attribute: str) -> str:
        return self.attributes.get(attribute, "")


def envelope(name: str, attributes: Mapping[str, str | None], body: str) -> str:
    written = "".join(
        f' {key}="{value.translate(_ATTRIBUTE_ESCAPES)}"'
        for key, value in attributes.items()
        if value is not None
    )
    return f"<swarm-{name}{written}>\n{defuse(body)}\n</swarm-{name}>"


def defuse(text: str) -> str:
    """The text with nothing left that is a swarm tag, or that cleaning could turn into one."""
    return _TAG_START.sub("&lt;", encodable(text.translate(_VISIBLE)))


def read_envelopes(prompt: str) -> Iterator[str | Envelope]:
    """The inverse of `envelope`: each one in the prompt, and the text between them, in order.

    A body comes back defused. An envelope that is never closed ends the reading.
    """
    position = 0
    while opening := _OPENING.search(prompt, position):
        yield prompt[position : opening.start()]
        closing = f"\n</swarm-{opening[1]}>"
        if (end := prompt.find(closing, opening.end())) < 0:
            return
        attributes = {key: _unescaped(value) for key, value in _ATTRIBUTE.findall(opening[2])}
        yield Envelope(opening[1], attributes, prompt[opening.end() : end])
        position = end + len(closing)
    yield prompt[position:]


def _unescaped(value: str) -> str:
    for character, entity in _ENTITIES.items():
        value = value.replace(entity, character)
    return value
