"""Remembers what was extracted from each proposal's log, for as long as that log stays as it is.

It imports no pydantic, which alone takes longer than looking at thousands of logs.
"""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from zlib import crc32

from dao_core.council.state.folders import KIND, proposal_folders
from dao_core.errors import OnFault, RecordError, file_problem
from dao_core.version import __version__
from dao_core.workspace import LOG, Workspace, write_whole

_LAYOUT = 6
"""Raise it when what is extracted changes."""

Extract = Callable[[Workspace, str, bytes], Any]
"""It turns a proposal's log into JSON data, or into None if the log holds no proposal."""


def read_logs_cached(
    workspace: Workspace, name: str, extract: Extract, on_fault: OnFault
) -> dict[str, Any]:
    """The entries are by folder, in order. One damaged log need not hide the others."""
    path, record = workspace.scratch_dir / name, str(workspace.record_dir(KIND))
    old, new, found = _load(path), {}, {}
    for folder in proposal_folders(workspace):
        log = f"{record}/{folder}/{LOG}"
        try:
            # The stamp is taken first, so that a line added meanwhile makes the entry stale.
            stat = os.stat(log)
            stamp = f"{folder} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
            data = old[stamp] if stamp in old else extract(workspace, folder, _read(log))
            new[stamp] = data
            if data is not None:
                found[folder] = data
        except (FileNotFoundError, NotADirectoryError):
            continue  # Its first event was never written.
        except OSError as error:
            on_fault(RecordError(file_problem("read the record", error)))
        except RecordError as error:
            on_fault(error)
    if new.keys() != old.keys():
        _store(path, json.dumps([list(new), list(new.values())]).encode())
    return found


def _read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as stream:
        return stream.readall()


def _header(body: bytes) -> bytes:
    """Tells a whole cache of this release from any other file."""
    return f"{__version__} {_LAYOUT} {crc32(body)}".encode()


def _load(path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        header, _, body = path.read_bytes().partition(b"\n")
        if header == _header(body):
            stamps, entries = json.loads(body)
            return dict(zip(stamps, entries, strict=True))
    return {}


def _store(path: Path, body: bytes) -> None:
    with suppress(OSError):  # A read-only checkout does without.
        path.parent.mkdir(exist_ok=True)
        write_whole(path, _header(body) + b"\n" + body)
