"""Builds a ballot from the agent's own sections."""

import re
from contextlib import suppress

from dao_core.reply.findings import read_findings
from dao_core.reply.options import Options
from dao_core.reply.own import OwnReply
from dao_core.reply.ranking import NO_RANKING, own_ranking
from dao_core.reply.reading import Ballot, Vote
from dao_core.reply.scores import read_risk, read_scores
from dao_core.reply.template import without_blank
from dao_core.reply.vote import Unreadable, own_vote
from dao_core.text import plain

_MAX_JSON_BLOCKS = 16
_YAML_BLOCK_SIGN = re.compile(r"\A[|>]-?\n")


def own_ballot(own: OwnReply, options: Options) -> Ballot:
    """Raises `Unreadable` unless exactly one vote, or one ranking of the options, is stated."""
    vote, ranking = _choice(own, options) if options.given and own.complete else (own_vote(own), ())
    scores: dict[str, float] = {}
    for body in _bodies(own, "scores"):
        scores |= read_scores(body)
    risks = [risk for body in _bodies(own, "risk") if (risk := read_risk(body))]
    return Ballot(
        vote,
        _reasoning(own),
        scores,
        risks[-1] if risks else None,
        read_findings(_lists(own, "findings")),
        ranking,
        tuple(filter(None, own.json_blocks))[:_MAX_JSON_BLOCKS],
    )


def _choice(own: OwnReply, options: Options) -> tuple[Vote, tuple[str, ...]]:
    if ranking := own_ranking(_lists(own, "ranking"), options):
        return "for", ranking
    with suppress(Unreadable):
        if own_vote(own) == "abstain":
            return "abstain", ()
    raise Unreadable(NO_RANKING)


def _lists(own: OwnReply, name: str) -> list[str]:
    """With the first line's indent, which tells a list's entries from what is under them."""
    return [without_blank(plain(each.body)) for each in own.sections if each.name == name]


def _bodies(own: OwnReply, name: str) -> list[str]:
    bodies = (without_blank(plain(each.body)).strip() for each in own.sections if each.name == name)
    return [body for body in bodies if body]


def _reasoning(own: OwnReply) -> str:
    for name in ("reasoning", "analysis"):
        if bodies := _bodies(own, name):
            return _YAML_BLOCK_SIGN.sub("", "\n\n".join(dict.fromkeys(bodies))).strip()
    return next((body for body in _bodies(own, "vote") if len(body.split(maxsplit=2)) > 2), "")
