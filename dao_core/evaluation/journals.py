"""Finds evaluations in the record, and the reviews that they hold."""

import re
import secrets
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from dao_core.council.state.journals import ProposalJournal, unread_journal
from dao_core.errors import DamagedLog, UsageError
from dao_core.evaluation.events import KIND
from dao_core.evaluation.state import EvaluationState
from dao_core.record.journal import Journal
from dao_core.text import shorten
from dao_core.workspace import Workspace, holds_record

EvaluationJournal = Journal[EvaluationState]

_ID = re.compile(r"eval-([1-9][0-9]*)-[0-9a-f]{4}")


def evaluation_ids(workspace: Workspace) -> list[str]:
    """Oldest first."""
    folders = workspace.record_dir(KIND).glob("*")
    names = (path.name for path in folders if _ID.fullmatch(path.name) and holds_record(path))
    return sorted(names, key=lambda name: (_number_of(name), name))


def new_evaluation_id(workspace: Workspace) -> str:
    """The last part sets it apart from one that another branch gave the same number."""
    number = max(map(_number_of, evaluation_ids(workspace)), default=0) + 1
    return f"eval-{number}-{secrets.token_hex(2)}"


def is_short_for(typed: str, id: str) -> bool:
    return typed.lower() in (id, id.rpartition("-")[0])


def unread_evaluation(workspace: Workspace, id: str) -> EvaluationJournal:
    return Journal(workspace, KIND, id, EvaluationState(id))


def open_evaluation(workspace: Workspace, id: int | str | None = None) -> EvaluationJournal:
    """`id` is such as `eval-2-9c1f`, `eval-2` or 2. Without it, the latest."""
    ids = evaluation_ids(workspace)
    if id is not None:
        typed = str(id).strip()
        ids = [e for e in ids if is_short_for(typed, e) or is_short_for(f"eval-{typed}", e)]
        if len(ids) > 1:
            raise UsageError(f'"{typed}" fits {len(ids)} evaluations: {", ".join(ids)}. Give one.')
    for name in reversed(ids):
        journal = unread_evaluation(workspace, name)
        journal.refresh()
        if journal.state.started:
            return journal
    if id is None:
        raise UsageError("There is no evaluation here yet. `dao eval run` starts one.")
    raise UsageError(
        f'There is no evaluation "{shorten(str(id), 100)}". `dao status` shows the ids.'
    )


def sound_evaluations(workspace: Workspace) -> list[EvaluationJournal]:
    """Newest first. One whose log is damaged is left out, and `dao verify` names it."""
    journals = []
    for id in reversed(evaluation_ids(workspace)):
        with suppress(DamagedLog):
            journal = unread_evaluation(workspace, id)
            journal.refresh()
            if journal.state.started:
                journals.append(journal)
    return journals


def reviews_of(workspace: Workspace, id: str) -> Workspace:
    """Its proposals are the evaluation's reviews, which no list of the user's own shows."""
    return replace(workspace, within=f"{KIND}/{id}")


def unread_review(journal: EvaluationJournal, name: str) -> ProposalJournal:
    return unread_journal(reviews_of(journal.workspace, journal.name), name)


def open_reviews(journal: EvaluationJournal) -> Iterator[ProposalJournal]:
    """Those that have no score, each read and claimed in its turn. A kill may have left turns."""
    for case, begun in journal.state.begun.items():
        if case not in journal.state.scored:
            review = unread_review(journal, begun.review)
            with review.claim(f"Case {case} is being reviewed"), suppress(DamagedLog):
                review.refresh()
                yield review


def holder_of(workspace: Workspace, proposal: str) -> Workspace:
    """Where the proposal with this folder is recorded: in an evaluation, or as the user's own."""
    held = (reviews_of(workspace, id) for id in evaluation_ids(workspace))
    return next((w for w in held if unread_journal(w, proposal).folder.is_dir()), workspace)


def _number_of(id: str) -> int:
    return int(id.split("-")[1])
