"""Checks what every record must hold: an unbroken log, and the files that its events vouch for."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from posixpath import dirname
from typing import Generic

from pydantic import Field

from dao_core.errors import DamagedLog, NewerRecord, RecordError
from dao_core.model import Model, is_empty, sha256
from dao_core.record.events import Event
from dao_core.record.journal import PENDING, Journal, S
from dao_core.text import counted


class Discrepancy(Model):
    file: str
    """Relative to the folder that holds `.dao/`."""
    message: str


class Verification(Model):
    """How one run's record stood up. A kind's subclass says which fields are in its JSON."""

    kind: str = Field(exclude=True)
    id: str = Field(exclude=True)
    ok: bool
    problems: tuple[Discrepancy, ...]
    unchecked: tuple[str, ...] = Field(default=(), exclude_if=is_empty)
    """What had to be taken as recorded, and why."""
    head: str | None
    """The hash of the log's last line, which vouches for all that is before it."""
    proposal_id: int | None = Field(default=None, exclude=True)
    replies: int = Field(exclude=True)
    verdicts: int = Field(exclude=True)
    """How many decisions were worked out again."""
    reader_differences: tuple[Discrepancy, ...] = Field(default=(), exclude=True)
    """Always empty, since each ballot is held to the reader that recorded it. Programs read it."""

    def what_agrees(self) -> str:
        return f"{counted(self.replies, 'turn')} and {counted(self.verdicts, 'verdict')} agree"


class Verifier(Generic[S]):
    """Reads a journal from its start. A kind's `recompute` reports through it."""

    def __init__(self, journal: Journal[S]) -> None:
        self.journal = journal
        self.counts: Counter[str] = Counter()
        """`replies` is counted here, and `verdicts` by the kind."""
        self.unchecked: list[str] = []
        self._problems: list[Discrepancy] = []
        self._accounted_for: set[str] = set()
        self._intact: dict[str, str | None] = {}
        """For each file that an event vouches for, where it is, or None if it is not as it was."""

    def run(self, recompute: Callable[[Event], None], late_files: Iterable[str]) -> Verification:
        """`recompute` sees each event after the state has. `late_files` is as in `Kind`."""
        journal, folder = self.journal, self.journal.folder
        # They are listed before the log, so that a run which goes on meanwhile adds nothing.
        written = {
            p.relative_to(folder).as_posix() for glob in late_files for p in folder.glob(glob)
        }

        def check(event: Event) -> None:
            self._check_files(event)
            recompute(event)

        journal.on_event, journal.log.on_broken_link = check, self.fault_in_log
        try:
            journal.refresh()
            self._check_end(written)
        except NewerRecord:
            raise
        except RecordError as error:
            self.fault_in_log(error.problem if isinstance(error, DamagedLog) else str(error))
        return Verification(
            kind=journal.kind,
            id=journal.name,
            ok=not self._problems,
            problems=tuple(dict.fromkeys(self._problems)),
            unchecked=tuple(dict.fromkeys(self.unchecked)),
            head=journal.log.head,
            replies=self.counts["replies"],
            verdicts=self.counts["verdicts"],
        )

    def content(self, name: str) -> bytes | None:
        """A file as its event vouched for it. If it is not, that has been reported."""
        if name not in self._intact:
            self.fault(name, "has no hash in the log")
        found = self._intact.get(name)
        return self.journal.load(found) if found else None

    def fault(self, name: str, message: str) -> None:
        self._problems.append(Discrepancy(file=self._file(name), message=message))

    def fault_in_log(self, message: str) -> None:
        self.fault(self.journal.log.path.name, message)

    def take_in(self, found: Verification, log: str) -> None:
        """Adds what was found of a run that this one holds, whose log has the name `log` here."""
        self._accounted_for.add(log)
        self._problems += found.problems
        self.unchecked += found.unchecked
        self.counts.update(replies=found.replies, verdicts=found.verdicts)

    def _file(self, name: str) -> str:
        return self.journal.workspace.relative(self.journal.folder / name)

    def _check_files(self, event: Event) -> None:
        for name, expected in event.files.items():
            self._accounted_for.add(name)
            if name.endswith("/prompt.md"):  # A crash may come between a reply and its event.
                self._accounted_for.add(f"{dirname(name)}/output.md")
            if event.payload:
                is_reply = name.endswith("/output.md")
                self.counts["replies"] += is_reply and event.turn is not None
                if name in self._intact and not is_reply:  # A resumed run writes its result anew.
                    file = self._file(name)
                    self._problems = [each for each in self._problems if each.file != file]
                self._intact[name] = self._find(name, expected)

    def _find(self, name: str, expected: str) -> str | None:
        present = [each for each in (name + PENDING, name) if self.journal.path(each).is_file()]
        for each in present:
            if sha256(self.journal.load(each)) == expected:
                return each
        edited = "was edited: its hash is not the recorded one"
        self.fault(name, edited if name in present else "was removed")
        return None

    def _check_end(self, written: set[str]) -> None:
        journal = self.journal
        if written - self._accounted_for and journal.is_claimed():
            with suppress(RecordError), journal.log.writing():
                pass  # Whoever was between a file and its event has now written both.
            journal.refresh()
        if not journal.log.head and any(path.is_dir() for path in journal.folder.glob("*")):
            self.fault_in_log("was removed, or has lost its beginning")
        elif orphans := written - self._accounted_for:
            self.fault_in_log(f"has lost its end: {min(orphans)} has no event")
