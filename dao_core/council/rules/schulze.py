"""Chooses among options from weighted rankings, by the Schulze method."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, permutations

Table = dict[str, dict[str, Fraction]]


@dataclass(frozen=True)
class Election:
    pairwise: Table
    """`pairwise[a][b]` is the weight that ranked a above b."""
    leader: str | None
    """None for a tie."""
    lead: Fraction
    """No added ballots of less weight than this could unseat the leader."""
    places: dict[str, int]
    """One more than the number of options that beat it."""


def elect(options: Sequence[str], ballots: Iterable[tuple[Fraction, Sequence[str]]]) -> Election:
    pairwise = {a: {b: Fraction(0) for b in options if b != a} for a in options}
    for weight, ranking in ballots:
        for above, below in combinations(ranking, 2):
            pairwise[above][below] += weight
    margins = {a: {b: pairwise[a][b] - pairwise[b][a] for b in pairwise[a]} for a in options}
    paths = {a: dict(row) for a, row in margins.items()}
    for via in options:
        for a, b in permutations((option for option in options if option != via), 2):
            paths[a][b] = max(paths[a][b], min(paths[a][via], paths[via][b]))
    places = {a: 1 + sum(paths[b][a] > paths[a][b] for b in paths[a]) for a in options}
    for a in options:
        if all(paths[a][b] > paths[b][a] for b in paths[a]):
            narrowest = min(margins[a].values())
            # In a cycle, a ballot can weaken one path and strengthen the other at once.
            in_cycle = min(paths[a][b] - paths[b][a] for b in paths[a]) / 2
            return Election(pairwise, a, narrowest if narrowest > 0 else in_cycle, places)
    return Election(pairwise, None, Fraction(0), places)
