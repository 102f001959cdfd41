"""A message as it is typed. Nothing in a body can press a key, end the paste or forge a sender."""

import re

from dao_core.messages.envelope import defuse, envelope
from dao_core.swarm.config import Agent, Swarm
from dao_core.swarm.events import Message
from dao_core.text import plain

_HEADER = re.compile(r"\[(?=swarm\] message from)", re.IGNORECASE)
_REPEAT = (
    "[swarm] Your turn was cut off, so this message comes again. "
    "Check what is done already, and go on from there."
)


def typed_again(text: str) -> str:
    return f"{_REPEAT}\n{text}"


def typed_text(swarm: Swarm, agent: Agent, message: Message, brief: str) -> str:
    """`brief` is the agent's first prompt, whose text the record leaves out."""
    if message.via == "brief":
        return plain(_with_newlines(brief))
    body = _with_newlines(message.body)
    if not agent.takes_brief:  # A shell would run an envelope or `&lt;`, and complete at a tab.
        return plain(body).replace("\t", " ")
    body = plain(body) if message.is_instruction else defuse(body)
    if swarm.message_format == "plain":
        return f"[swarm] message from {message.sender}:\n{_HEADER.sub('(', body)}"
    route = {
        "from": message.sender,
        "to": message.to,
        "id": message.id,
        "reply-to": message.reply_to,
    }
    # The body goes in afterwards, since `envelope` would escape the tags that a reminder shows.
    opening, _, closing = envelope("message", route, "").split("\n")
    return f"{opening}\n{body}\n{closing}"


def _with_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").rstrip()
