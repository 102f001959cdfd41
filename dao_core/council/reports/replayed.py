"""What a listing needs of a log that cannot be skimmed."""

from typing import Any

from dao_core.council.reports.verdict_words import dismissals_of
from dao_core.council.state.findings import findings_of
from dao_core.council.state.journals import unread_journal
from dao_core.council.state.run import Run
from dao_core.workspace import Workspace


def replayed(
    workspace: Workspace, folder: str
) -> tuple[dict[str, Any], str, bool, bool, list[str], str] | None:
    """What `skim` finds in a log that it can read."""
    journal = unread_journal(workspace, folder)
    journal.refresh()
    if not (history := journal.state).created:
        return None  # Its first event was never written whole.
    run = history.current_run
    checklist = bool(run and run.finished and run.finished.checklist)
    dismissals = _dismissals(run) if run else []
    state: str = history.status
    if run and state == "open":
        state = "undecided" if run.finished else "unfinished"
    proposal = history.proposal.to_dict()
    return proposal, history.status, checklist, bool(history.origin), dismissals, state


def _dismissals(run: Run) -> list[str]:
    """Merging findings is costly, so it is done only if there may be any."""
    has_any = run.terms.review and (run.dismissals or run.terms.review.dismissals)
    return list(dismissals_of(findings_of(run))) if has_any else []
