"""Finds lane runs in the record, and gives new ones their ids."""

import re
import secrets
from datetime import datetime, timezone

from dao_core.errors import UsageError
from dao_core.lanes.events import KIND
from dao_core.lanes.state import LaneRun
from dao_core.record.journal import Journal
from dao_core.workspace import Workspace

LanesJournal = Journal[LaneRun]

_RUN_ID = re.compile(r"[0-9]{8}-[0-9]{6}-[0-9a-f]{4}")


def new_run_id(workspace: Workspace) -> str:
    """Ids sort by age, even within one second."""
    stamp = f"{datetime.now(timezone.utc):%Y%m%d-%H%M%S}"
    same_second = [int(name[-4:], 16) for name in run_ids(workspace) if name.startswith(stamp)]
    number = max(same_second) + 1 + secrets.randbelow(256) if same_second else None
    return f"{stamp}-{min(number or secrets.randbelow(0xE000), 0xFFFF):04x}"


def run_ids(workspace: Workspace) -> list[str]:
    names = (path.name for path in workspace.record_dir(KIND).glob("*"))
    return sorted(filter(_RUN_ID.fullmatch, names))


def open_run(workspace: Workspace, run: str | None = None) -> LanesJournal:
    """`run` is an id, or a start or an end that only one has. Without it, the latest."""
    ids = run_ids(workspace)
    if run is not None:
        ids = [name for name in ids if run and (name.startswith(run) or name.endswith(run))]
        if len(ids) > 1:
            raise UsageError(f'"{run}" fits {len(ids)} runs: {", ".join(ids[-5:])}. Give more.')
    for name in reversed(ids):
        journal = Journal(workspace, KIND, name, LaneRun(name))
        journal.refresh()
        if journal.state.started:
            return journal
    if run is None:
        raise UsageError(
            "There is no lane run here yet. `dao build TASK` or `dao lanes run REQUEST` starts one."
        )
    raise UsageError(f'There is no lane run "{run}". `dao lanes list` shows the ids.')
