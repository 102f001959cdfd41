"""Reads an agent's reply into a ballot and messages. When in doubt, there is no ballot."""

import re

from dao_core.reply.ballot import own_ballot
from dao_core.reply.echo import Prompt
from dao_core.reply.messages import own_messages, strip_messages
from dao_core.reply.own import own_reply
from dao_core.reply.reading import Ballot, Note, Outgoing, Reading, Vote
from dao_core.reply.vote import Unreadable
from dao_core.text import plain

__all__ = [
    "READER",
    "Ballot",
    "Note",
    "Outgoing",
    "Reading",
    "Vote",
    "read_messages",
    "read_reply",
    "without_messages",
]

READER = "reader/1"

_TO_FIRST_COLUMN = re.compile(r"\x1b\[[01]?G")
# Local models may print the token that stopped them. After `<s>`, `</s>` ends struck-out text.
_STOP_TOKENS = ("[end of text]", "<end_of_turn>", "<eos>", "</s>")


def read_reply(text: str, prompt: str = "", options: tuple[str, ...] = ()) -> Reading:
    """Reads a reply. What it has copied from `prompt` is not taken for its own."""
    asked = Prompt(prompt, options)
    own = own_reply(_as_lines(text), asked)
    messages = own_messages(own.layouts, asked)
    try:
        return Reading(own_ballot(own, asked.options), None, messages)
    except Unreadable as problem:
        return Reading(None, str(problem) if text.strip() else "it is empty", messages)


def read_messages(
    text: str, prompt: str = "", options: tuple[str, ...] = ()
) -> tuple[Outgoing, ...]:
    asked = Prompt(prompt, options)
    return own_messages(own_reply(_as_lines(text), asked).layouts, asked)


def without_messages(text: str) -> str:
    return strip_messages(_as_lines(text))


def _as_lines(text: str) -> str:
    """Plain text in which whatever overwrote a progress line has a line of its own."""
    text = _TO_FIRST_COLUMN.sub("\r", text).replace("\r\n", "\n").replace("\r", "\n")
    return _without_stop_token(plain(text).removeprefix("\ufeff"))


def _without_stop_token(text: str) -> str:
    trimmed = text.rstrip()
    token = next(filter(trimmed.endswith, _STOP_TOKENS), None)
    if not token or (token == "</s>" and "<s>" in text.lower()):
        return text
    return trimmed.removesuffix(token)
