"""Writes a decision as a MADR file, and never over what a person wrote."""

import os
import re
from pathlib import Path
from unicodedata import normalize

from dao_core.council.reports.adr.page import madr
from dao_core.council.reports.proposal_view import get_proposal
from dao_core.council.rules.names import ProposalRef
from dao_core.council.state.events import FindingDismissed, RunFinished, VoteCast
from dao_core.council.state.folders import folder_of
from dao_core.council.state.history import History
from dao_core.council.state.journals import open_proposal, unread_journal
from dao_core.errors import UsageError, file_errors_as
from dao_core.model import sha256
from dao_core.record.events import Event
from dao_core.workspace import StrPath, Workspace, shown, write_whole


def render_adr(proposal_id: ProposalRef, *, work_dir: StrPath = ".") -> str:
    view = get_proposal(proposal_id, work_dir=work_dir)
    if view.status in ("open", "deliberating"):
        raise UsageError(
            f"Proposal {view.id} is {view.status}, so there is no decision to write down. "
            f"`dao deliberate {proposal_id}` reaches one."
        )
    workspace = Workspace.find(work_dir)
    events: list[Event] = []
    journal = unread_journal(workspace, folder_of(workspace, view.name))
    journal.on_event = events.append
    journal.refresh()
    deciding = RunFinished | VoteCast | FindingDismissed
    times = [event.time for event in events if isinstance(event.payload, deciding)]
    page = madr(view, max(times, default=view.created_at)[:10]).encode()
    return (page + _seal(_signature(journal.state), page)).decode()


def write_adr(
    proposal_id: ProposalRef, path: StrPath | None = None, *, work_dir: StrPath = "."
) -> Path:
    """Returns the file, which by default is `docs/decisions/NNNN-title.md` beside `.dao/`."""
    workspace = Workspace.find(work_dir)
    page = render_adr(proposal_id, work_dir=work_dir)
    history = open_proposal(workspace, proposal_id).state
    with file_errors_as(UsageError, "write the decision record"):
        chosen = _default_path(workspace, history) if path is None else path
        target = Path(os.path.realpath(chosen))
        if target.is_dir():  # An empty name stands for the current folder.
            what = f"{shown(target)} is a folder" if chosen else "The file's name is empty"
            raise UsageError(f"{what}. Name a file with -o, or leave -o out.")
        if target.is_relative_to(workspace.dao_dir.resolve()):
            raise UsageError(f"{shown(target)} is in .dao/, which tools own. Name another file.")
        if target.exists() and not (
            target.is_file() and _is_untouched(target, _signature(history))
        ):
            raise UsageError(
                f"{shown(target)} was edited, or not written by `dao adr {proposal_id}`, and is "
                "left as it is. Remove it, or name another file with -o."
            )
        target.parent.mkdir(parents=True, exist_ok=True)
        write_whole(target, page.encode())
    return target


def _signature(history: History) -> ProposalRef:
    """Marks a file as this proposal's. The first release marked it with the number."""
    return history.proposal.name if history.has_uid else history.proposal_id


def _default_path(workspace: Workspace, history: History) -> Path:
    proposal_id, title = history.proposal_id, history.proposal.title
    folder = workspace.root / "docs" / "decisions"
    for earlier in sorted(folder.glob(f"{proposal_id:04}-*.md")):
        if _mark(_signature(history)) in earlier.read_bytes():
            return earlier  # An amended title does not move the file.
    words = re.findall(
        "[a-z0-9]+", normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    )
    return folder / f"{proposal_id:04}-{'-'.join(words)[:60].rstrip('-') or 'decision'}.md"


def _mark(proposal_id: ProposalRef) -> bytes:
    return f"\n<!-- Written by dao adr {proposal_id}; ".encode()


def _seal(proposal_id: ProposalRef, page: bytes) -> bytes:
    return _mark(proposal_id) + f"checksum {sha256(page)[:16]} -->\n".encode()


def _is_untouched(path: Path, proposal_id: ProposalRef) -> bool:
    """Git may have changed its line ends. An empty file holds nothing to lose."""
    content = path.read_bytes().replace(b"\r\n", b"\n")
    page = content.rpartition(_mark(proposal_id))[0]
    return content in (b"", page + _seal(proposal_id, page))
