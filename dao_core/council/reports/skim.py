"""Extracts a listing's row, and the text to search, from a log without replaying it if it can."""

import json
import os
import re
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any
from unicodedata import normalize

from dao_core.council.rules.names import name_of
from dao_core.council.state.folders import KIND, noted_name
from dao_core.review.diff import changed_files
from dao_core.workspace import SEAL, Workspace

Row = list[Any]
"""A row holds the fields of a `Summary` from its title to its time of creation."""
_Found = tuple[dict[str, Any], str, bool, bool, list[str], str]
"""The proposal, and then `status`, `checklist`, `imported`, `dismissals` and `state`."""

_FORMAT = 1
"""A log of any other format is replayed."""
_NEEDS_REPLAY = re.compile(
    rb'"(?:proposal\.(?:amended|imported)"|finding\.dismissed"|dismissals": ?\[\{)'
)
_STATUSES = {"approved": "approved", "rejected": "rejected", "undecided": "open"}
_SAID = re.compile(rb'"(?:reasoning|text|file|question|answer)": ?("[^"\\]*(?:\\.[^"\\]*)*")')
_FINDING_ID = re.compile(r'"id": "(f-[0-9a-f]+)"')


def row_of(workspace: Workspace, folder: str, log: bytes) -> Row | None:
    found = _skim(workspace, folder, log) or _replay(workspace, folder)
    return _row(found) if found else None


def text_of(workspace: Workspace, folder: str, log: bytes) -> list[Any] | None:
    """Returns the row, and the latest revision's words with all that was said of any."""
    found = _skim(workspace, folder, log) or _replay(workspace, folder)
    if not found:
        return None
    proposal = found[0]
    words = [proposal["title"], proposal.get("description", "")]
    words += [*proposal.get("options", ()), *proposal.get("criteria", ())]
    for literal in dict.fromkeys(_SAID.findall(log)):
        with suppress(ValueError):
            words.append(json.loads(literal))
    if review := proposal.get("review"):
        words += [name for f in changed_files(review["diff"]) for name in (f.old_name, f.name)]
        words += _finding_ids(workspace.record_dir(KIND) / folder)
    return [_row(found), searchable("\n".join(dict.fromkeys(words)))]


def _finding_ids(folder: Path) -> list[str]:
    """Ids are worked out, and not logged. A result is `.pending` until just after its event."""
    ids = set()
    for run in folder.glob("run-*"):
        for name in ("result.json.pending", "result.json"):
            with suppress(OSError):
                ids |= set(_FINDING_ID.findall((run / name).read_text("utf-8", "replace")))
    return sorted(ids)


def searchable(text: str) -> str:
    """Letter case, spacing and the way that an accent is written make no difference."""
    return " ".join(normalize("NFKC", text).casefold().split())


def _row(found: _Found) -> Row:
    proposal, *state = found
    needs = proposal.get("dependsOn", [])
    return [
        proposal["title"],
        proposal["type"],
        *state,
        needs,
        proposal["name"],
        proposal["createdAt"],
    ]


def _skim(workspace: Workspace, folder: str, log: bytes) -> _Found | None:
    """Returns None unless the log is whole, and ends with its one revision or a verdict.

    A review with a dismissal is always replayed.
    """
    path = f"{workspace.root}/.dao/record/{KIND}/{folder}"
    with suppress(ValueError, LookupError, TypeError):
        first = json.loads(log[: log.index(b"\n")].decode())
        last = json.loads(log[log.rfind(b"\n", 0, -1) + 1 :].decode())
        proposal = first["data"]
        if (
            first["type"] == "proposal.created"
            and first["format"] == last["format"] == _FORMAT
            and last["seq"] == log.count(b"\n")
            and isinstance(proposal["title"], str)
            and isinstance(proposal["type"], str)
            and not _NEEDS_REPLAY.search(log)
            and _is_whole(log, f"{path}/{SEAL}")
            # The folder of a later run may show that the log was rolled back.
            and not os.access(f"{path}/run-{(last.get('run') or 0) + 1}", os.F_OK)
        ):
            proposal["name"] = name_of(
                folder, proposal.get("uid"), first["time"], proposal["title"]
            )
            if noted_name(workspace, folder) not in (None, proposal["name"]):
                return None
            proposal["createdAt"] = proposal.get("createdAt") or first["time"]
            if last["seq"] == 1:
                return proposal, "open", False, False, [], "open"
            if last["type"] == "run.finished":
                verdict = last["data"]
                status = _STATUSES[verdict["verdict"]]
                return proposal, status, bool(verdict["checklist"]), False, [], verdict["verdict"]
    return None


def _is_whole(log: bytes, seal: str) -> bool:
    """Whether each line holds the hash of the one before, and one of them is the sealed line."""
    lines = log.split(b"\n")[:-1]
    is_sealed = os.access(seal, os.F_OK)
    if len(lines) == 1 and not is_sealed:
        return True
    hashes = [sha256(line).hexdigest().encode() for line in lines]
    links = zip(hashes, lines[1:], strict=False)
    if not all(line.partition(b'"prev":"')[2].startswith(hash) for hash, line in links):
        return False
    return not is_sealed or Path(seal).read_bytes().strip() in hashes


def _replay(workspace: Workspace, folder: str) -> _Found | None:
    # This loads pydantic, which a listing otherwise does without.
    from dao_core.council.reports.replayed import replayed

    return replayed(workspace, folder)
