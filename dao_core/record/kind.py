"""What makes a kind of run. Commands that take any run ask this, and know no kind by name."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Generic

from dao_core.errors import OnFault, RecordError, UsageError, file_errors_as
from dao_core.model import Model
from dao_core.record.events import Event, EventTable
from dao_core.record.journal import Journal, S
from dao_core.record.verify import Verification, Verifier
from dao_core.view.model import LivePanes, Row, View, ViewRequest
from dao_core.workspace import Workspace, holds_record


class RunSummary(Model):
    """One run of any kind, as a list shows it."""

    kind: str
    id: str
    title: str
    state: str
    detail: str = ""
    next: str | None = None
    """The command that takes it further, if it waits for a person."""


class Kind(ABC, Generic[S]):
    name: str
    """Its folder in the record, and the first part of its pages' addresses."""
    noun: str
    """What a person calls one run, such as "lane run"."""
    json_key: str
    """Holds its runs where JSON has those of every kind."""
    events: EventTable
    numbers_runs = False
    """Whether one journal holds several runs, which the events' `run` tells apart."""
    late_files: tuple[str, ...] = ("**/output.md",)
    """Patterns of files that an event must account for. One that none does shows a cut log."""

    @abstractmethod
    def new_state(self, name: str) -> S:
        """The state before any event. Its `apply` folds the events, one by one."""

    @abstractmethod
    def recompute(self, verifier: Verifier[S], event: Event) -> None:
        """Work out again what this event decided, and tell `verifier` of any difference."""

    @abstractmethod
    def summary(self, journal: Journal[S]) -> RunSummary:
        """How a run stands, from a journal that has been read."""

    @abstractmethod
    def view(self, journal: Journal[S], request: ViewRequest) -> View:
        """All that `watch`, `logs`, `view` and `report` show of a journal that has been read."""

    def journal(self, workspace: Workspace, name: str) -> Journal[S]:
        """The journal of one run, not yet read."""
        return Journal(workspace, self.name, name, self.new_state(name))

    def names(self, workspace: Workspace) -> list[str]:
        """Each run is named after its folder in the record."""
        with file_errors_as(RecordError, "read the record"), suppress(FileNotFoundError):
            entries = os.scandir(workspace.record_dir(self.name))
            return sorted(entry.name for entry in entries if holds_record(Path(entry)))
        return []

    def newest_first(self, workspace: Workspace) -> list[str]:
        """Names are taken to sort by age, unless a kind knows better."""
        return self.names(workspace)[::-1]

    def is_short_for(self, id: str, name: str) -> bool:
        """Whether a user who types `id` may mean the run `name`."""
        return False

    def called(self, workspace: Workspace, id: str) -> list[str]:
        """The runs that a user who types `id` may mean."""
        names = self.names(workspace)
        return [id] if id in names else [name for name in names if self.is_short_for(id, name)]

    def address(self, workspace: Workspace, name: str) -> str:
        """An id that `called` takes to mean this run and no other."""
        return name

    def read(self, workspace: Workspace, name: str) -> Journal[S] | None:
        """The journal of one run, or None if its first event was never written."""
        journal = self.journal(workspace, name)
        journal.refresh()
        return journal if journal.log.head else None

    def empty_log(self, name: str) -> UsageError:
        advice = f"`dao verify {name}` says whether it was lost."
        return UsageError(f"There is no {self.noun} {name}: its log is empty. {advice}")

    def journals(self, workspace: Workspace, on_fault: OnFault) -> Iterator[Journal[S]]:
        """Read, newest first. `on_fault` hears of each damaged log, and the others still come."""
        for name in self.newest_first(workspace):
            try:
                if journal := self.read(workspace, name):
                    yield journal
            except RecordError as error:
                on_fault(error)

    def rows(
        self, workspace: Workspace, search: str, on_fault: OnFault, live_panes: LivePanes
    ) -> Iterator[Row]:
        """For the front page: the runs that hold every word of `search`, newest first."""
        for journal in self.journals(workspace, on_fault):
            view = self.view(journal, ViewRequest(journal.is_claimed(), live_panes))
            text = " ".join([journal.name, view.title, *view.search_texts]).casefold()
            if all(word in text for word in search.casefold().split()):
                yield Row(journal.name, view.title, view.state, view.row_notes, journal.began)

    def verify(self, workspace: Workspace, name: str) -> Verification:
        verifier = Verifier(self.journal(workspace, name))
        found = verifier.run(lambda event: self.recompute(verifier, event), self.late_files)
        return self.describe(found, verifier.journal.state)

    def describe(self, found: Verification, state: S) -> Verification:
        """A kind may add its own name and figures to what was found."""
        return found
