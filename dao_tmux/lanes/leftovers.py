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
    with suppress(GitFailed), note.open("ab") as file:
        names = listed(
            checkout, "--others", "--exclude-standard", "--directory", "--no-empty-directory"
        )
        file.write(b"".join(os.fsencode(name) + b"\0" for name in names))


def disregard_leftovers(worktree: Prepared, note: Path, allow: Sequence[str]) -> None:
    if note.exists():
        names = os.fsdecode(note.read_bytes()).split("\0")[:-1]
        left = [name for name in names if not covers(allow, name)]
        worktree.supplied = list(dict.fromkeys([*worktree.supplied, *left]))
        worktree.save()
