"""Builds a ballot from the agent's own sections."""

import re

from dao_core.reply.own import OwnReply
from dao_core.reply.reading import Ballot
from dao_core.reply.scores import read_risk, read_scores
from dao_core.reply.template import without_blank
from dao_core.reply.vote import own_vote
from dao_core.text import plain

_YAML_BLOCK_SIGN = re.compile(r"\A[|>]-?\n")


def own_ballot(own: OwnReply) -> Ballot:
    """Raises `Unreadable` unless exactly one vote is stated."""
    vote = own_vote(own)
    scores: dict[str, float] = {}
    for body in _bodies(own, "scores"):
        scores |= read_scores(body)
    risks = [risk for body in _bodies(own, "risk") if (risk := read_risk(body))]
    return Ballot(vote, _reasoning(own), scores, risks[-1] if risks else None)


def _bodies(own: OwnReply, name: str) -> list[str]:
    bodies = (without_blank(plain(each.body)).strip() for each in own.sections if each.name == name)
    return [body for body in bodies if body]


def _reasoning(own: OwnReply) -> str:
    for name in ("reasoning", "analysis"):
        if bodies := _bodies(own, name):
            return _YAML_BLOCK_SIGN.sub("", "\n\n".join(dict.fromkeys(bodies))).strip()
    return next((body for body in _bodies(own, "vote") if len(body.split(maxsplit=2)) > 2), "")
