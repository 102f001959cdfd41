"""Lists and searches proposals, quickly even when there are thousands."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple, get_args

from dao_core.council.reports.skim import Row, row_of, searchable, text_of
from dao_core.council.rules.lifecycle import Status
from dao_core.council.state.cache import read_logs_cached
from dao_core.errors import OnFault, UsageError, raise_fault, suggest
from dao_core.workspace import StrPath, Workspace

STATUSES: tuple[Status, ...] = get_args(Status)


class _SummaryFields(NamedTuple):
    id: int
    title: str
    type: str
    status: Status
    checklist: bool
    """It is true if the checklist had a part in the verdict."""
    imported: bool
    depends_on: tuple[int, ...]


class Summary(_SummaryFields):
    """Programs unpack the tuple, so whatever is added to it must be an attribute."""

    name: str = ""
    ref: str = ""
    """What a person would type: the id, or the name if another proposal has the same id."""
    state: str = ""
    """The status, but `undecided` or `unfinished` where a run has left the proposal open."""
    created_at: str = ""
    dismissals: Sequence[str] = ()
    """Who dismissed which of a review's findings, and why."""

    def to_dict(self) -> dict[str, Any]:
        """Returns the same data that `--json` prints."""
        fields = self._asdict()
        depends_on = list(fields.pop("depends_on"))
        dismissals = {"dismissals": list(self.dismissals)} if self.dismissals else {}
        return fields | {"name": self.name, "dependsOn": depends_on} | dismissals


def list_proposals(
    *, status: str | None = None, work_dir: StrPath = ".", on_fault: OnFault = raise_fault
) -> list[Summary]:
    """`on_fault` hears of each damaged log. If it returns, the others are still listed."""
    wanted, workspace = _status_named(status), Workspace.find(work_dir)
    rows = read_logs_cached(workspace, "rows", row_of, on_fault)
    return _summaries(workspace, rows, wanted, _shared_numbers(rows))


def search_proposals(
    text: str,
    *,
    status: str | None = None,
    work_dir: StrPath = ".",
    on_fault: OnFault = raise_fault,
) -> list[Summary]:
    """Finds the proposals that hold every word of `text`, in any order."""
    if not (sought := searchable(text).split()):
        raise UsageError("There is no text to search for. Give some, or use `dao list`.")
    wanted, workspace = _status_named(status), Workspace.find(work_dir)
    texts = read_logs_cached(workspace, "texts", text_of, on_fault)
    found = texts
    for word in sorted(sought, key=len, reverse=True):  # A long word tends to leave the fewest.
        found = {folder: entry for folder, entry in found.items() if word in entry[1]}
    rows = {folder: row for folder, (row, _) in found.items()}
    return _summaries(workspace, rows, wanted, _shared_numbers(texts))


def _status_named(name: str | None) -> Status | None:
    if name is None:
        return None
    if (status := name.strip().lower()) not in STATUSES:
        raise UsageError(f'Unknown status "{name}". {suggest(status, STATUSES)}')
    return status


def _shared_numbers(folders: Collection[str]) -> set[str]:
    uses = Counter(folder.partition("-")[0] for folder in folders if "-" in folder)
    return {number for number, count in uses.items() if count > 1 or number in folders}


def _summaries(
    workspace: Workspace, rows: dict[str, Row], wanted: Status | None, shared: set[str]
) -> list[Summary]:
    found = []
    for folder, row in rows.items():
        title, type, status, checklist, imported, said, state, needs, name, created_at = row
        if status == "deliberating":
            status = _live_status(workspace, folder)
            state = "unfinished" if status == "open" else status
        if wanted in (None, status):
            number = folder.partition("-")[0]
            summary = Summary(int(number), title, type, status, checklist, imported, (*needs,))
            summary.name, summary.ref = name, name if number in shared else number
            summary.state, summary.created_at = state, created_at
            if said:
                summary.dismissals = said
            found.append(summary)
    return found


def _live_status(workspace: Workspace, folder: str) -> Status:
    """The log that was read cannot say: the run may have been killed, or have ended since."""
    # This loads pydantic, which a listing otherwise does without.
    from dao_core.council.state.journals import status_now, unread_journal

    journal = unread_journal(workspace, folder)
    if journal.is_claimed():
        return "deliberating"
    journal.refresh()
    return status_now(journal)
