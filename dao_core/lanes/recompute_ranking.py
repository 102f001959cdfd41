"""Holds a contest's ranking to its green lanes, and to the ballots of the council."""

from dao_core.council.state.journals import open_proposal
from dao_core.errors import RecordError, UsageError
from dao_core.lanes.contest import as_counted, unopposed
from dao_core.lanes.events import Ranked
from dao_core.lanes.state import LaneRun
from dao_core.record.verify import Verifier


def ranking_follows(verifier: Verifier[LaneRun], ranked: Ranked) -> bool:
    if ranked.commits != verifier.journal.state.green_commits():
        return False
    if not ranked.proposal_name:
        if len(ranked.entries) == 1:
            return _agree(ranked, unopposed(ranked.entries[0]))
        return not (ranked.winner or ranked.places)
    try:
        history = open_proposal(verifier.journal.workspace, ranked.proposal_name).state
    except (RecordError, UsageError):
        verifier.unchecked.append(f"the ranking: proposal {ranked.proposal_name} cannot be read")
        return True
    run = history.runs.get(ranked.council_run or 0)
    if not (run and run.finished and run.terms.options == tuple(e.label for e in ranked.entries)):
        return False
    return _agree(ranked, as_counted(ranked.entries, history.proposal, run))


def _agree(recorded: Ranked, again: Ranked) -> bool:
    return (recorded.winner, recorded.places) == (again.winner, again.places)
