"""Finds the folder of a proposal. It imports no pydantic, so that a listing can use it.

A folder has the plain number while git ignores the record, and else the proposal's whole name.
"""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from dao_core.council.rules.names import UID, ProposalRef, name_of, number_of, parse_ref
from dao_core.errors import AmbiguousProposal, DamagedLog, RecordError, UsageError, file_errors_as
from dao_core.text import shorten
from dao_core.workspace import LOG, Workspace, holds_record, shown

KIND = "proposal"
FOLDER = f"[1-9][0-9]*(?:-{UID})?"

_FOLDER = re.compile(f"^{FOLDER}$", re.MULTILINE)
_IN_RECORD = re.compile(rf"(?:^|/)\.dao/record/{KIND}/({FOLDER})(?:/|$)")


def proposal_folders(workspace: Workspace) -> list[str]:
    """In the order of their numbers. Some may hold only what git left on a switch of branch."""
    return sorted(sorted(_FOLDER.findall("\n".join(_entries(workspace)))), key=number_of)


def proposals_among(paths: Iterable[str]) -> tuple[str, ...]:
    """The proposals' folders that these paths are in, on a disk that ignores letter case too."""
    found = (_IN_RECORD.search(path.casefold()) for path in paths)
    return tuple(sorted({match[1] for match in found if match}))


def latest_folder(workspace: Workspace) -> str | None:
    record = workspace.record_dir(KIND)
    return next(
        (f for f in reversed(proposal_folders(workspace)) if holds_record(record / f)), None
    )


def folders_called(workspace: Workspace, ref: ProposalRef) -> list[str]:
    """A name fits one folder at most. A number fits one from each branch that gave it out."""
    record, parsed = workspace.record_dir(KIND), parse_ref(str(ref))
    if isinstance(parsed, str):
        if holds_record(record / parsed):
            return [parsed]
        plain = str(number_of(parsed))
        return [plain] if name_and_title(workspace, plain)[0] == parsed else []
    prefix = f"{parsed}-"
    named = sorted(entry for entry in _entries(workspace) if entry.startswith(prefix))
    return [f for f in (str(parsed), *named) if _FOLDER.fullmatch(f) and holds_record(record / f)]


def folder_of(workspace: Workspace, ref: ProposalRef) -> str:
    found = folders_called(workspace, ref)
    if not found:
        raise no_such_proposal(ref)
    if len(found) > 1:
        described = (name_and_title(workspace, folder) for folder in found)
        choices = ", ".join(f'{name} ("{shorten(title, 60)}")' for name, title in described)
        raise AmbiguousProposal(
            f"{len(found)} proposals have the number {ref}. Give one: {choices}."
        )
    return found[0]


def no_such_proposal(ref: ProposalRef) -> UsageError:
    return UsageError(f"There is no proposal {shorten(str(ref), 100)}. `dao list` shows the ids.")


def stored_target(workspace: Workspace, number: int, name: str | None = None) -> str:
    """What a reference in the record means. The first release stored a plain folder's number."""
    return name or name_and_title(workspace, str(number))[0]


def shortest_ref(workspace: Workspace, name: str) -> ProposalRef:
    """What a person would type: the number, unless another proposal has it too.

    `name` may be that of a proposal, or of its folder.
    """
    if len(folders_called(workspace, number_of(name))) > 1:
        return name_and_title(workspace, name)[0]
    return number_of(name)


def name_and_title(workspace: Workspace, folder: str) -> tuple[str, str]:
    """Only the first line is read, so that a damaged log can still be named."""
    unreadable = suppress(OSError, ValueError, LookupError, TypeError, AttributeError)
    with unreadable, (workspace.record_dir(KIND) / folder / LOG).open("rb") as log:
        first = json.loads(next((line for line in log if b"{" in line), b""))
        title = first["data"]["title"]
        return name_of(folder, first["data"].get("uid"), first["time"], title), str(title)
    return folder, ""


def note_private(workspace: Workspace, folder: str) -> None:
    """Notes whose a plain folder is, as git writes over an ignored file without a word."""
    note = _private_notes(workspace) / folder
    with file_errors_as(RecordError, f"write {shown(note)}"):
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(name_and_title(workspace, folder)[0], "ascii")


def note_all_private(workspace: Workspace) -> None:
    """The first release made no notes."""
    notes = _private_notes(workspace)
    for folder in {*proposal_folders(workspace)} - {*(os.listdir(notes) if notes.is_dir() else ())}:
        if "-" not in folder and "-" in name_and_title(workspace, folder)[0]:
            note_private(workspace, folder)


def forget_private(workspace: Workspace, folder: str) -> None:
    (_private_notes(workspace) / folder).unlink(missing_ok=True)


def noted_name(workspace: Workspace, folder: str) -> str | None:
    """A listing asks this of every proposal, and `pathlib` would take most of its time."""
    path = f"{_private_notes(workspace)}/{folder}"
    with suppress(OSError, ValueError), open(path, "rb", buffering=0) as note:
        return note.readall().decode("ascii")
    return None


def require_not_overwritten(workspace: Workspace, folder: str) -> None:
    if (noted := noted_name(workspace, folder)) is None:
        return
    note, record = _private_notes(workspace) / folder, workspace.record_dir(KIND)
    found, path = name_and_title(workspace, folder)[0], shown(record / folder)
    if found not in (noted, folder) and not holds_record(record / noted):
        raise DamagedLog(
            shown(record / folder / LOG),
            f"it held your proposal {noted}, and holds {found}: git writes over an ignored "
            "record when a pull or a switch of branch brings the same path",
            f"Move what `git clean -ndx {path}` lists out of the record. Then restore yours from "
            f"a backup as {shown(record / noted)}, or remove {shown(note)} to go on without it.",
        )


@lru_cache
def _private_notes(workspace: Workspace) -> Path:
    return workspace.scratch_dir / "private"


def _entries(workspace: Workspace) -> list[str]:
    with file_errors_as(RecordError, "read the record"), suppress(FileNotFoundError):
        return os.listdir(workspace.record_dir(KIND))
    return []
