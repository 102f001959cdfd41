"""What the check leaves behind on the base is no work of a lane's, and is not committed."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from dao_core.lanes.request import covers
from dao_tmux.system.checkouts.prepared import Prepared
from dao_tmux.system.checkouts.repository import listed
from dao_tmux.system.git import GitFailed


def note_leftovers(checkout: Path, note: Path) -> None:
    """A new folder is noted whole, since the names in it may differ from run to run."""
    with suppress(GitFailed):
        flags = ("--others", "--exclude-standard", "--directory", "--no-empty-directory")
        add_leftovers(listed(checkout, *flags), note)


def add_leftovers(names: Sequence[str], note: Path) -> None:
    note.parent.mkdir(parents=True, exist_ok=True)
    with note.open("ab") as file:
        file.write(b"".join(os.fsencode(name) + b"\0" for name in names))


def leftovers_in(note: Path, allow: Sequence[str]) -> list[str]:
    names = os.fsdecode(note.read_bytes()).split("\0")[:-1] if note.exists() else []
    return [name for name in names if not covers(allow, name)]


def disregard_leftovers(worktree: Prepared, note: Path, allow: Sequence[str]) -> None:
    if left := leftovers_in(note, allow):
        worktree.supplied = list(dict.fromkeys([*worktree.supplied, *left]))
        worktree.save()
