"""Makes one log of what several branches added to a proposal, and counts again.

Each branch must verify by itself, and so must the result, before the record is touched.
"""

import re
import shutil
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from pathlib import Path
from posixpath import dirname
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

from dao_core.council.reports.recompute import discrepancies_in
from dao_core.council.rules.lifecycle import Status
from dao_core.council.rules.names import ProposalRef, name_of
from dao_core.council.state.events import (
    FindingDismissed,
    Gate,
    GatesChecked,
    LanesStarted,
    ProposalAmended,
    ProposalCreated,
    RunFinished,
    Shipped,
    VoteCast,
)
from dao_core.council.state.folders import folder_of, proposal_folders
from dao_core.council.state.gates import recorded_gates
from dao_core.council.state.history import History
from dao_core.council.state.interleaving import Entry, interleave
from dao_core.council.state.journals import ProposalJournal, status_now, unread_journal
from dao_core.council.state.plans import PlanEnded
from dao_core.council.state.questions import QuestionEnded
from dao_core.council.state.result import Result, result_after, result_of
from dao_core.council.state.run import RESULT_FILE
from dao_core.errors import DamagedLog, ForkedLog, OnFault, RecordError, file_errors_as
from dao_core.model import Model, sha256
from dao_core.record.branches import Branch, branches_in
from dao_core.record.events import Joined, Payload
from dao_core.record.journal import PENDING
from dao_core.record.log import CONFLICT_MARKER
from dao_core.turns.nesting import refuse_inside_turn
from dao_core.workspace import LOG, SEAL, Workspace, shown

Versions = Callable[[Path], Iterable[bytes]]
"""Gives every content that a file has had. A merge may have mixed two replies in one file."""

_SEALED = (
    VoteCast
    | ProposalAmended
    | GatesChecked
    | Shipped
    | LanesStarted
    | QuestionEnded
    | PlanEnded
    | FindingDismissed
    | Joined
)
_CHECK_AGAIN = Gate(id="joined", passed=False, reason="another branch changed the count since")


class JoinedProposal(Model):
    id: int
    name: str
    title: str
    status: Status
    branches: int
    folder: str
    """Relative to the folder that holds `.dao/`."""


def join_proposals(
    workspace: Workspace, only: ProposalRef | None, versions: Versions, on_fault: OnFault
) -> list[JoinedProposal]:
    """Joins each log that has forked. `on_fault` hears of those that are damaged otherwise."""
    refuse_inside_turn("join the record")
    joined = []
    for folder in proposal_folders(workspace) if only is None else [folder_of(workspace, only)]:
        try:
            if _has_forked(unread_journal(workspace, folder)):
                joined.append(_join(unread_journal(workspace, folder), versions))
        except RecordError as error:
            on_fault(error)
    return joined


def _has_forked(journal: ProposalJournal) -> bool:
    try:
        journal.refresh()
    except ForkedLog:
        return True
    return False


def _join(journal: ProposalJournal, versions: Versions) -> JoinedProposal:
    workspace = journal.workspace
    with (
        journal.claim(f"Proposal {journal.name} is being worked on"),
        journal.log.writing(),
        file_errors_as(RecordError, "join the record"),
        TemporaryDirectory(dir=workspace.scratch_dir) as scratch,
    ):
        branches = branches_in(journal.load(LOG), shown(journal.log.path))
        _require_one_proposal(journal, branches)
        originals = _Originals(journal, versions)
        for number, branch in enumerate(branches):
            apart = unread_journal(Workspace(Path(scratch, str(number))), journal.name)
            _require_sound_branch(journal, apart, branch, originals)
        _require_seals(journal, branches, versions)
        draft = unread_journal(Workspace(Path(scratch, "joined")), journal.name)
        entries = interleave(branches)
        for entry in entries:
            _add(draft, entry, originals)
        _carry_over(journal, draft, entries, originals)
        kept = {f"joined/{branch[-1].hash[:16]}.jsonl": _text(branch) for branch in branches}
        files = {name: draft.save(name, content) for name, content in kept.items()}
        draft.emit_sealed(Joined(heads=tuple(branch[-1].hash for branch in branches), files=files))
        _require_verified(journal, unread_journal(draft.workspace, journal.name))
        # A crash between the two renames leaves the old folder in a place that nothing clears.
        before = Path(mkdtemp(prefix="before-join-", dir=workspace.scratch_dir))
        journal.folder.rename(before / journal.name)
        draft.folder.rename(journal.folder)
        shutil.rmtree(before)
    journal = unread_journal(workspace, journal.name)
    journal.refresh()
    status, proposal = status_now(journal), journal.state.proposal
    return JoinedProposal(
        **proposal.model_dump(include={"id", "name", "title"}),
        status=status,
        branches=len(branches),
        folder=workspace.relative(journal.folder),
    )


class _Originals:
    """Finds each file as its event vouched for it, in the folder or else in git."""

    def __init__(self, journal: ProposalJournal, versions: Versions) -> None:
        self._journal, self._versions = journal, versions
        self.found: dict[str, bytes] = {}
        """By hash."""

    def copy(self, name: str, hash: str, to: ProposalJournal, new_name: str) -> None:
        """One that is nowhere is left out, for the verifier to name."""
        if hash not in self.found:
            paths = [self._journal.path(each) for each in (name, name + PENDING)]
            here = (path.read_bytes() for path in paths if path.is_file())
            for content in chain(here, self._versions(paths[0])):
                if sha256(content) == hash:
                    self.found[hash] = content
                    break
        if hash in self.found:
            to.save(new_name, self.found[hash])


def _text(branch: Branch) -> bytes:
    return b"".join(line.raw + b"\n" for line in branch)


def _require_one_proposal(journal: ProposalJournal, branches: Sequence[Branch]) -> None:
    first = branches[-1][0].event if branches else None
    if first and len({branch[0].hash for branch in branches}) > 1:
        made = first.payload if isinstance(first.payload, ProposalCreated) else None
        name = name_of(
            journal.name, made.uid if made else None, first.time, made.title if made else ""
        )
        folder = shown(journal.folder)
        raise DamagedLog(
            shown(journal.log.path),
            "it holds two different proposals",
            f"Abort the merge, run `git mv {folder} {dirname(folder)}/{name}` on the branch "
            "that was being merged in, commit, and merge again.",
        )


def _require_sound_branch(
    journal: ProposalJournal, apart: ProposalJournal, branch: Branch, originals: _Originals
) -> None:
    apart.save(LOG, _text(branch))
    for line in branch:
        for name, hash in line.event.files.items():
            originals.copy(name, hash, apart, name)
    _require_verified(journal, apart)
    for line in branch:
        line.event.payload = History.events.payload_of(line.event)


def _require_seals(journal: ProposalJournal, branches: list[Branch], versions: Versions) -> None:
    """No later line holds the hash of a branch's last, so only its seal shows an edit."""
    path = journal.folder / SEAL
    seal = path.read_bytes() if path.exists() else b""
    hashes = {line.hash.encode() for branch in branches for line in branch}
    unsealed = (
        last
        for *_, last in branches
        if isinstance(last.event.payload, _SEALED)
        and not any(last.hash.encode() in each for each in chain([seal], versions(path)))
    )
    if not hashes.issuperset(re.findall(b"[0-9a-f]{64}", seal)) or any(unsealed):
        problem = f"a branch does not end as `{SEAL}` says: a line was edited or removed"
        raise DamagedLog(shown(journal.log.path), problem)


def _require_verified(journal: ProposalJournal, copy: ProposalJournal) -> None:
    if problems := discrepancies_in(copy):
        raise DamagedLog(
            shown(journal.log.path),
            f"it cannot be joined, and is left as it is. {problems[0].file}: {problems[0].message}",
            "Restore both branches' files as they were committed, and try again.",
        )


def _add(draft: ProposalJournal, entry: Entry, originals: _Originals) -> None:
    """A line that is still in its place stays byte for byte."""
    old = entry.line.event
    moved = old.model_copy(update={"run": entry.run})
    for (name, hash), new_name in zip(old.files.items(), moved.files, strict=True):
        originals.copy(name, hash, draft, new_name)
    if (old.prev, old.run) == (draft.log.head, entry.run):
        line = entry.line.raw
    else:
        data = old.data | _counted_again(draft, old.payload, entry.run)
        link = {"seq": draft.log.seq + 1, "prev": draft.log.head, "data": data}
        line = moved.model_copy(update=link).model_dump_json().encode()
    draft.folder.mkdir(parents=True, exist_ok=True)
    with draft.log.path.open("ab") as log:
        log.write(line + b"\n")
    draft.refresh()


def _counted_again(
    draft: ProposalJournal, payload: Payload | None, number: int | None
) -> dict[str, Any]:
    """The fields that depend on the events before, which may now include another branch's."""
    history = draft.state
    match payload:
        case VoteCast() as vote:
            return {"verdict": history.verdict_with(vote)}
        case RunFinished() if number:
            result = result_of(draft, history.runs[number])
            files = _saved(draft, result)
            return {"verdict": result.verdict, "tally": result.tally.to_dict(), "files": files}
        case FindingDismissed() as dismissed if number:
            if after := result_after(draft, history.runs[number], dismissed):
                return {"verdict": after.verdict, "files": _saved(draft, after)}
        case GatesChecked() as checked:
            now = recorded_gates(history)
            if any(new.passed != old.passed for new, old in zip(now, checked.gates, strict=False)):
                gates = (*now, *checked.gates[len(now) :], _CHECK_AGAIN)
                return {"passed": False, "gates": [gate.to_dict() for gate in gates]}
    return {}


def _saved(draft: ProposalJournal, result: Result) -> dict[str, str]:
    return {RESULT_FILE: draft.save(f"run-{result.run}/{RESULT_FILE}", result.as_file())}


def _carry_over(
    journal: ProposalJournal, draft: ProposalJournal, entries: list[Entry], originals: _Originals
) -> None:
    """Keeps the files that no event vouches for, such as a reply that a crash left unrecorded."""
    moved = {
        f"run-{event.run}/{event.turn}": f"run-{entry.run}/{event.turn}"
        for entry in entries
        if (event := entry.line.event).turn
    }
    vouched = {name for entry in entries for name in entry.line.event.files}
    for path in journal.folder.rglob("*"):
        name = path.relative_to(journal.folder).as_posix()
        if path.is_symlink() or not path.is_file() or name in (LOG, SEAL):
            continue
        content = path.read_bytes()
        if name.removesuffix(PENDING) not in vouched:
            new_name = f"{moved.get(dirname(name), dirname(name)) or '.'}/{path.name}"
            if not draft.path(new_name).exists():
                draft.save(new_name, content)
                continue
        is_mixed = any(map(CONFLICT_MARKER.match, content.split(b"\n")))
        if not (sha256(content) in originals.found or (is_mixed and name in vouched)):
            draft.save(f"joined/{sha256(content)[:16]}-{path.name}", content)
