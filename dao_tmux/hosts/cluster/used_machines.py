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
        (marker := _marker(root, name)).parent.mkdir(parents=True, exist_ok=True)
        marker.touch()


def forget_machine(root: Path, name: str) -> None:
    with suppress(OSError):
        _marker(root, name).unlink()


def used_machines(root: Path) -> set[str]:
    since = time.time() - REMEMBERED_MACHINE_DAYS * 24 * 3600
    names = set()
    for marker in Workspace(root).scratch_dir.glob(f"{_MARKER}*"):
        with suppress(FileNotFoundError):  # Another `dao clean` has just forgotten it.
            if marker.stat().st_mtime > since:
                names.add(unquote(marker.name.removeprefix(_MARKER)))
    return names


def _marker(root: Path, name: str) -> Path:
    return Workspace(root).scratch_dir / f"{_MARKER}{quote(name, safe='')}"
