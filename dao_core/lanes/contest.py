"""What a council is shown of a contest, and what its count means for the lanes."""

import re
from collections.abc import Iterable, Mapping, Sequence
from string import ascii_uppercase

from dao_core.council.rules.counting import count_round
from dao_core.council.rules.proposal import Draft, Proposal, draft_proposal
from dao_core.council.state.run import Run
from dao_core.lanes.events import Entry, Integration, Ranked
from dao_core.lanes.request import Request
from dao_core.model import digest
from dao_core.settings.schema import Config
from dao_core.text import counted

MASK = "[author]"
_SHORTEST_NAME = 3
"""To mask a shorter one would garble the code."""
_BRIEF = f"""\
Several workers were given the same task. Each change below starts from the same commit, and has
passed the same check. Rank them by how well they do the task: right first, then simple and tested.
Judge the diffs alone, and do not look for who wrote them. `{MASK}` stands for a worker's name."""


def contest_council(config: Config) -> Config:
    """A check seat would try the user's folder and no entry, and `#7` in a diff cites nothing."""
    seats = config.agents and [a.overridden(enabled=False) if a.check else a for a in config.agents]
    deliberation = config.deliberation.overridden(precedents=False)
    return config.overridden(agents=seats, deliberation=deliberation)


def entries_of(run_id: str, commits: Mapping[str, str], trees: Mapping[str, str]) -> list[Entry]:
    """Lanes with equal files share an entry. The order says nothing of them, and never varies."""
    shuffled = sorted(set(trees.values()), key=lambda tree: digest(run_id, tree))
    return [
        Entry(label=f"Change {letter}", commits={n: c for n, c in commits.items() if trees[n] == t})
        for letter, t in zip(ascii_uppercase, shuffled, strict=False)
    ]


def task_of(request: Request) -> str:
    aims = (text for target in request.targets for text in (target.aim, target.definition_of_done))
    return "\n\n".join(filter(None, dict.fromkeys([request.objective, *aims])))


def masked(diff: str, names: Iterable[str], task: str) -> str:
    """Hides the names in added lines and in paths. One that the task has gives nobody away."""
    hidden = [n for n in names if len(n) >= _SHORTEST_NAME and not _as_word([n]).search(task)]
    if not hidden:
        return diff
    name, lines = _as_word(hidden), diff.split("\n")
    return "\n".join(x if x.startswith((" ", "-", "@")) else name.sub(MASK, x) for x in lines)


def _as_word(names: Iterable[str]) -> re.Pattern[str]:
    """It is found in `by_claude` and `byClaude` too."""
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.compile(rf"(?:(?<![A-Za-z])|(?=[A-Z]))(?i:{longest_first})(?![a-z])")


def contest_draft(run_id: str, task: str, diffs: Mapping[str, str], most_chars: int) -> Draft:
    """`diffs` is by label. The title sets it apart from other runs, and leads to no branch."""
    parts = [_BRIEF, f"# The task\n\n{task}"]
    for label, diff in diffs.items():
        cut = f"\n[Cut: this is the first {most_chars:,} of {len(diff):,} characters.]"
        parts.append(f"# {label}\n\n{diff[:most_chars]}{cut * (len(diff) > most_chars)}")
    title = f"Rank {len(diffs)} changes for one task ({digest(run_id)[:8]})"
    return draft_proposal(title, "\n\n".join(parts), "technical-change", None, options=list(diffs))


def unopposed(entry: Entry) -> Ranked:
    first, *equal = entry.commits
    reason = "every green lane made the same change" if equal else "it is the one green lane"
    return Ranked(entries=(entry,), places={entry.label: 1}, winner=first, reason=reason)


def as_counted(entries: Sequence[Entry], proposal: Proposal, run: Run) -> Ranked:
    """Only a council that has come to a choice gives places, and a winner."""
    count = count_round(run.terms, run.rounds[-1].answers())
    places, winner = {}, None
    reason = f"the council's verdict is {count.verdict}: {count.reason}"
    if count.verdict == "approved" and (election := count.election):
        places = election.places
        winner = next((next(iter(e.commits)) for e in entries if e.label == election.leader), None)
        reason = f"the council ranked it first of {counted(len(entries), 'change')}"
    return Ranked(
        entries=tuple(entries),
        places=places,
        winner=winner,
        reason=reason,
        proposal_id=proposal.id,
        proposal_name=proposal.name,
        council_run=run.number,
    )


def integration_of(ranked: Ranked | None) -> Integration | None:
    """The winner alone."""
    if not (ranked and ranked.winner):
        return None
    return Integration(
        lanes=(ranked.winner,),
        merges_cleanly=True,
        checks_pass=True,
        reason=ranked.outcome,
        commit=ranked.commits.get(ranked.winner),
    )
