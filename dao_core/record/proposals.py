"""Finds proposals in the record, and gives new ones their ids."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dao_core.errors import RecordError, UsageError, file_errors_as
from dao_core.lifecycle import Status, Step, require
from dao_core.proposal import Draft
from dao_core.record.history import History
from dao_core.record.journal import Journal
from dao_core.record.locks import locked
from dao_core.seat_guard import refuse_inside_turn
from dao_core.workspace import Workspace, write_whole

KIND = "proposal"
ProposalJournal = Journal[History]


def unread_journal(workspace: Workspace, proposal_id: int) -> ProposalJournal:
    return Journal(workspace, KIND, str(proposal_id), History(proposal_id))


def open_proposal(workspace: Workspace, proposal_id: int) -> ProposalJournal:
    journal = unread_journal(workspace, proposal_id)
    if 0 < proposal_id < 10**18:
        journal.refresh()
    if journal.state.created:
        return journal
    raise UsageError(f"There is no proposal {proposal_id}. `dao list` shows the ids.")


def proposal_ids(workspace: Workspace) -> list[int]:
    return sorted(map(int, _folder_names(workspace)))


def status_now(journal: ProposalJournal) -> Status:
    status = journal.state.status
    return "open" if status == "deliberating" and not journal.is_claimed() else status


@contextmanager
def taking_step(journal: ProposalJournal, step: Step) -> Iterator[None]:
    """Keeps runs and other steps out, once the lifecycle has allowed this one."""
    refuse_inside_turn(f"run `dao {step}`")
    proposal_id = journal.state.proposal_id
    require(step, status_now(journal), proposal_id)
    with journal.claim(f"Proposal {proposal_id} is being worked on"):
        journal.refresh()
        status = journal.state.status
        require(step, "open" if status == "deliberating" else status, proposal_id)
        yield


def reindex(journal: ProposalJournal) -> None:
    history = journal.state
    with locked(journal.workspace.scratch_dir / "locks" / "proposals"):
        _Index(journal.workspace).add({str(history.proposal_id): history.proposal.identity()})


def find(workspace: Workspace, draft: Draft) -> int | None:
    """The proposal with this title, text and type."""
    return _Index(workspace).find(draft.identity())


def find_or_add(workspace: Workspace, draft: Draft) -> ProposalJournal:
    identity = draft.identity()
    with locked(workspace.scratch_dir / "locks" / "proposals"):
        index = _Index(workspace)
        if known := index.find(identity):
            return open_proposal(workspace, known)
        journal = unread_journal(workspace, max(map(int, index.names), default=0) + 1)
        journal.emit("proposal.created", draft)
        index.add({str(journal.state.proposal_id): identity})
        return journal


class _Index:
    """A cache from identity to id, so that proposing does not read every proposal."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.names = _folder_names(workspace)
        self._path: Path = workspace.scratch_dir / "identities"
        words = []
        with suppress(FileNotFoundError):
            words = self._path.read_text(errors="replace").split()
        self._entries = dict(zip(words[::2], words[1::2], strict=False))
        # Proposals also arrive by `git pull`.
        if missing := [name for name in self.names if name not in self._entries]:
            self.add({name: _identity_of(workspace, int(name)) for name in missing})

    def find(self, identity: str) -> int | None:
        likely = (int(name) for name, known in self._entries.items() if known == identity)
        return next((n for n in likely if _identity_of(self._workspace, n) == identity), None)

    def add(self, entries: dict[str, str]) -> None:
        self._entries |= entries
        with file_errors_as(RecordError, "write the index of proposals"):
            self._path.parent.mkdir(exist_ok=True)
            write_whole(self._path, "\n".join(map(" ".join, self._entries.items())).encode())


def _identity_of(workspace: Workspace, proposal_id: int) -> str:
    try:
        return open_proposal(workspace, proposal_id).state.proposal.identity()
    except (RecordError, UsageError):
        return "-"


def _folder_names(workspace: Workspace) -> list[str]:
    with file_errors_as(RecordError, "read the record"), suppress(FileNotFoundError):
        names = os.listdir(workspace.record_dir(KIND))
        return [name for name in names if name.isascii() and name.isdigit()]
    return []
