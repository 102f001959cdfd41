"""The reviews of one change, in the order in which they continued each other.

No clock is asked. A run names the runs that it went on from, and one that none names is a head.
There are several heads when two reviews ran at once, or on two branches.
"""

import json
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from dao_core.council.rules.lifecycle import Status
from dao_core.council.rules.names import number_of
from dao_core.council.state.cache import read_logs_cached
from dao_core.council.state.folders import KIND, proposal_folders
from dao_core.council.state.journals import ProposalJournal, unread_journal
from dao_core.council.state.run import Run
from dao_core.errors import DamagedLog, RecordError
from dao_core.review.terms import Continued, Dismissed
from dao_core.workspace import Workspace, holds_record

_CHANGE = re.compile(rb'"change": ?("(?:[^"\\\n]|\\.)*")')
"""Each run repeats the name, so that damage to one line does not hide whose log it is."""


class Push(NamedTuple):
    """One run of a review that findings decide."""

    journal: ProposalJournal
    run: Run

    @property
    def depth(self) -> int:
        """How many runs lead up to it."""
        assert self.run.terms.review
        return self.run.terms.review.depth

    @property
    def change(self) -> str | None:
        assert self.run.terms.review
        return self.run.terms.review.change

    def as_continued(self) -> Continued:
        proposal = self.journal.state.proposal
        return Continued(
            proposal_id=proposal.id, name=proposal.name, run=self.run.number, mark=self.run.mark
        )


class Pushes:
    def __init__(self, journals: Iterable[ProposalJournal]) -> None:
        self.all = [
            Push(journal, run)
            for journal in journals
            for run in journal.state.runs.values()
            if run.terms.review
        ]

    @property
    def heads(self) -> list[Push]:
        """The runs that hold something which no later one took over. The latest comes first."""
        terms = filter(None, (push.run.terms.review for push in self.all))
        continued = {source.mark for each in terms for source in each.sources}
        heads = (push for push in self.all if push.run.mark not in continued)
        return sorted(heads, key=chain_order, reverse=True)

    @property
    def latest(self) -> Push | None:
        return max(self.all, key=chain_order, default=None)

    def latest_in_form(self, form: str) -> Push | None:
        same = (p for p in self.all if p.run.terms.review and p.run.terms.review.form == form)
        return max(same, key=chain_order, default=None)

    @property
    def dismissals(self) -> tuple[Dismissed, ...]:
        """Of every push, since a branch may bring one for a review that was continued long ago."""
        return tuple(
            Dismissed(**dict(dismissal), name=push.journal.state.proposal.name)
            for push in sorted(self.all, key=chain_order)
            for dismissal in push.run.dismissals
        )


def chain_order(push: Push) -> tuple[int, int, str, int]:
    return push.depth, number_of(push.journal.name), push.journal.name, push.run.number


class ReviewIndex:
    """Says which logs are about which change. Only a log that has changed is read for it."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._entries = read_logs_cached(workspace, "changes", _entry, on_fault=lambda fault: None)
        self.reviews = [folder for folder, (is_review, _) in self._entries.items() if is_review]
        self.changes: dict[str, list[str]] = {}
        """The folders of each change, by their numbers."""
        for folder, (_, names) in self._entries.items():
            for name in names:
                self.changes.setdefault(name, []).append(folder)

    def folders_of(self, is_wanted: Callable[[str], bool]) -> list[str]:
        return [f for change, folders in self.changes.items() if is_wanted(change) for f in folders]

    def unreadable(self) -> list[str]:
        """The folders whose logs are too damaged to say what they are about."""
        record = self._workspace.record_dir(KIND)
        unknown = (f for f in proposal_folders(self._workspace) if f not in self._entries)
        return [folder for folder in unknown if holds_record(record / folder)]

    def pushes(self, journal: ProposalJournal) -> Pushes:
        """The runs of this review, and of all others of its change that the change does not carry.

        Raises `DamagedLog` if one of them cannot be read, since its findings may still stand.
        """
        review = journal.state.proposal.review
        if not (review and review.change):
            return Pushes([journal])
        journals = [journal]
        for folder in self.changes.get(review.change, ()):
            if folder != journal.name and not is_among(folder, review.carried):
                other = read_push(self._workspace, folder)
                its = other.state.created and other.state.created.review
                if its and its.change == review.change:
                    journals.append(other)
        return Pushes(journals)

    def done(self, statuses: Mapping[str, Status]) -> set[str]:
        """Of these proposals, by name, the reviews that are approved or have a later push."""
        folders = {name: self._folder_of(name) for name in statuses if self.is_review(name)}
        left_open = {folder for name, folder in folders.items() if statuses[name] == "open"}
        overtaken: set[str] = set()
        for of_change in self.changes.values():
            if len(of_change) > 1 and left_open.intersection(of_change):
                with suppress(RecordError):  # Whoever lists the proposals reports the damage.
                    newest = read_push(self._workspace, of_change[-1])
                    latest = self.pushes(newest).latest
                    current = latest.journal if latest and newest.state.runs else newest
                    overtaken |= left_open.intersection(of_change) - {current.name}
        return {
            name
            for name, folder in folders.items()
            if folder in overtaken or statuses[name] == "approved"
        }

    def is_review(self, name: str) -> bool:
        return bool(self._entries.get(self._folder_of(name), [False])[0])

    def _folder_of(self, name: str) -> str:
        return name if name in self._entries else str(number_of(name))


def is_among(folder: str, carried: Collection[str]) -> bool:
    """A plain folder may have taken its whole name since."""
    return folder in carried or str(number_of(folder)) in carried


def read_push(workspace: Workspace, folder: str) -> ProposalJournal:
    journal = unread_journal(workspace, folder)
    try:
        journal.refresh()
    except DamagedLog as error:
        raise cannot_continue(error.file, error.problem) from error
    return journal


def cannot_continue(file: str, problem: str) -> DamagedLog:
    remedy = (
        "It holds an earlier review of this change, whose findings may stand. To begin anew "
        "without them, give `dao review` another name with --change."
    )
    return DamagedLog(file, problem.removesuffix("."), remedy)


def _entry(workspace: Workspace, folder: str, log: bytes) -> list[Any] | None:
    """Whether it is a review, and the changes that it names. None if the log says neither."""
    names = set()
    for literal in set(_CHANGE.findall(log)):
        try:
            names.add(json.loads(literal))
        except ValueError:
            continue
    try:
        is_review = bool(json.loads(log.lstrip().partition(b"\n")[0])["data"].get("review"))
    except (ValueError, LookupError, TypeError, AttributeError):
        return [True, sorted(names)] if names else None
    return [is_review, sorted(names) if is_review else []]
