"""Remembers the machines that have run this project's turns, so that an absent one is missed."""

import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

from dao_core.limits import REMEMBERED_MACHINE_DAYS
from dao_core.workspace import Workspace

_MARKER = "machine."


def remember_machine(root: Path, name: str) -> None:
    with suppress(OSError):  # The turn's outcome matters more.
        (folder := Workspace(root).scratch_dir).mkdir(parents=True, exist_ok=True)
        (folder / f"{_MARKER}{quote(name, safe='')}").touch()


def used_machines(root: Path) -> set[str]:
    since = time.time() - REMEMBERED_MACHINE_DAYS * 24 * 3600
    markers = Workspace(root).scratch_dir.glob(f"{_MARKER}*")
    return {unquote(m.name.removeprefix(_MARKER)) for m in markers if m.stat().st_mtime > since}
