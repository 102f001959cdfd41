"""Lets a person overrule a finding, and counts the review again without it."""

import re
from collections.abc import Callable

from dao_core.council.reports.proposal_view import ProposalView, view_of
from dao_core.council.rules.lifecycle import DISMISSIBLE
from dao_core.council.rules.names import number_of
from dao_core.council.rules.proposal import check_text
from dao_core.council.run.continuing import require_verified
from dao_core.council.run.deliberation import publish_result, save_result
from dao_core.council.state.cache import read_logs_cached
from dao_core.council.state.events import FindingDismissed
from dao_core.council.state.journals import (
    require_whole,
    status_now,
    unread_journal,
)
from dao_core.council.state.pushes import Push, Pushes, ReviewIndex, chain_order, read_push
from dao_core.council.state.result import result_after
from dao_core.council.state.review import ReviewState
from dao_core.errors import RecordError, UsageError
from dao_core.review.standing import standing_of
from dao_core.text import shorten
from dao_core.turns.nesting import refuse_inside_turn
from dao_core.workspace import StrPath, Workspace


def dismiss_finding(
    finding: str,
    *,
    reason: str,
    by: str,
    prefer: Callable[[str], bool] = lambda change: False,
    work_dir: StrPath = ".",
) -> ProposalView:
    """Record that a person overrules a finding, in the latest review that has it, and count again.

    `finding` is its id, or the start of it. If several changes have it, `prefer` picks by name.
    """
    refuse_inside_turn("dismiss a finding", people_only=True)
    problems = [*check_text("The reason", reason), *check_text("The name", by)]
    if not reason.strip():
        problems.append("The reason is blank. Say why the finding need not be mended.")
    if not by.strip():
        problems.append("A dismissal says who made it. Give --by NAME, or set git's user.name.")
    if problems:
        raise UsageError(*problems)
    workspace = Workspace.find(work_dir)
    id, folders = _finding_called(workspace, finding)
    journal, run = _latest_with(workspace, folders, prefer)
    number = journal.state.proposal_id
    with journal.claim(f"Review {number} is still being run"), journal.log.writing():
        journal.refresh()
        require_whole(journal)
        if journal.state.status not in DISMISSIBLE:
            raise UsageError(f"Review {number} is {status_now(journal)}, and stays as it is.")
        publish_result(journal, run)
        require_verified(journal)
        _record(Push(journal, run), id, " ".join(by.split()), reason.strip())
    return view_of(journal)


def _record(push: Push, id: str, by: str, reason: str) -> None:
    journal, run = push
    review = ReviewState(run)
    found = next((each for each in review.ledger().findings if each.id == id), None)
    if not found:
        raise UsageError(f"The latest review of its change does not have {id} any more.")
    if not (standing := standing_of(found, review.panel)).stands:
        raise UsageError(f"{id} is {standing.status} already, so there is nothing to dismiss.")
    dismissed = FindingDismissed(
        id=id, by=by, reason=reason, severity=found.severity, line_text=found.line_text
    )
    if result := result_after(journal, run, dismissed):
        files = save_result(journal, run, result)
        dismissed = dismissed.model_copy(update={"verdict": result.verdict, "files": files})
    journal.emit_sealed(dismissed, run=run.number)
    publish_result(journal, run)


def _finding_called(workspace: Workspace, typed: str) -> tuple[str, list[str]]:
    """Its whole id, and the folders of the reviews that have it."""
    start = "f-" + typed.strip().lower().removeprefix("f-")
    faults: list[RecordError] = []
    folders: dict[str, list[str]] = {}
    if re.fullmatch("f-[0-9a-f]+", start):
        for folder, ids in read_logs_cached(workspace, "findings", _ids, faults.append).items():
            for id in ids:
                if id.startswith(start):
                    folders.setdefault(id, []).append(folder)
    if len(folders) > 1:
        choices = shorten(", ".join(sorted(folders)), 200)
        raise UsageError(f"{len(folders)} findings begin with {start}. Give one: {choices}.")
    if not folders:
        unread = f" One that cannot be read may have it. {faults[0]}" if faults else ""
        raise UsageError(
            f'No review has a finding "{shorten(typed, 100)}". `dao findings` has the ids.{unread}'
        )
    return folders.popitem()


def _ids(workspace: Workspace, folder: str, log: bytes) -> list[str] | None:
    if b'"failOn"' not in log:
        return None
    journal = unread_journal(workspace, folder)
    journal.refresh()
    ledgers = (ReviewState(push.run).ledger() for push in Pushes([journal]).all)
    return sorted({finding.id for ledger in ledgers for finding in ledger.findings})


def _latest_with(workspace: Workspace, folders: list[str], prefer: Callable[[str], bool]) -> Push:
    """Two changes with the same defect on the same line may have given it the same id."""
    index = ReviewIndex(workspace)
    folders = [f for f in index.folders_of(prefer) if f in folders] or folders
    newest = read_push(workspace, max(folders, key=number_of))
    having = (push for push in index.pushes(newest).all if push.journal.name in folders)
    return max(having, key=chain_order)
