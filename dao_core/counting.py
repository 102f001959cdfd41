"""Counts a round's answers, as votes on a proposal or as rankings of its options."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from dao_core.model import Vote, exact
from dao_core.schulze import elect
from dao_core.sitting import Sitting
from dao_core.tally import Count, PersonVote, count_votes
from dao_core.turn import Answer


def count_round(
    sitting: Sitting, answers: Mapping[str, Answer], people: Iterable[PersonVote] = ()
) -> Count:
    votes: dict[str, Vote | None] = {seat: answer.vote for seat, answer in answers.items()}
    if not sitting.options:
        return count_votes(sitting.council, votes, sitting.rules, people)
    rankings = ((exact(sitting.seats[s].weight), answer.ranking) for s, answer in answers.items())
    election = elect(sitting.options, rankings)
    count = count_votes(sitting.council, votes, sitting.rules, election=election)
    return replace(count, election=election)
