"""Reads an agent's reply into a ballot and messages."""

import re
from typing import cast

from dao_core.reply.reading import Ballot, Outgoing, Reading, Vote
from dao_core.text import plain

__all__ = ["READER", "Ballot", "Outgoing", "Reading", "Vote", "read_messages", "read_reply"]

READER = "reader/1"

_ENVELOPE = re.compile(r"^<swarm-(?!send|broadcast)(\w+).*?</swarm-\1>", re.S | re.M)
_MESSAGE = re.compile(r"(?<!`)<swarm-(send|broadcast)([^<>]*)>(.*?)</swarm-\1>", re.S)


def read_messages(text: str) -> tuple[Outgoing, ...]:
    found = []
    for kind, written, body in _MESSAGE.findall(_ENVELOPE.sub("", plain(text))):
        given = dict(re.findall(r'([\w-]+)="([^"]*)"', written))
        found.append(
            Outgoing(given.get("to"), kind != "send", given.get("reply-to"), body.strip(), None)
        )
    return tuple(found)


def read_reply(text: str, prompt: str = "") -> Reading:
    own = _MESSAGE.sub("", _ENVELOPE.sub("", plain(text)))
    votes = set(re.findall(r"^## vote\s+(for|against|abstain)$", own.lower(), re.M))
    if len(votes) != 1:
        return Reading(None, "it does not state exactly one vote", read_messages(text))
    reasoning = own.partition("## Reasoning")[2].partition("\n## ")[0].strip()
    return Reading(Ballot(cast(Vote, votes.pop()), reasoning, {}, None), None, read_messages(text))
