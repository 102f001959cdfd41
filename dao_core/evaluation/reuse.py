"""Finds the turns that earlier evaluations have paid for, and copies them into a new one."""

import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from dao_core.council.kind import PROPOSALS
from dao_core.council.state.journals import ProposalJournal
from dao_core.council.state.run import Attempt, Run
from dao_core.errors import RecordError, file_errors_as
from dao_core.evaluation.journals import EvaluationJournal, unread_review
from dao_core.model import sha256
from dao_core.record.journal import PROMPT, REPLY
from dao_core.turns.launch import Launch


class EarlierReview(NamedTuple):
    evaluation: EvaluationJournal
    journal: ProposalJournal
    run: Run

    def is_whole_for(self, council_key: str) -> bool:
        """Whether that very council has finished it, with an answer from every seat."""
        is_same = self.evaluation.state.terms.council_key == council_key
        return is_same and bool(self.run.finished) and not self.run.has_failed_turn()

    def has_answered(self, seat: str, launch: Launch, first_prompt: str) -> bool:
        """Whether the same command was sent the same prompt, and read the change to its end."""
        round, fingerprint = self.run.rounds[0], launch.fingerprint(self.run.terms.seed)
        attempts = round.attempts.get(seat, [])
        return (
            bool(attempts)
            and attempts[0].start.files[PROMPT] == sha256(first_prompt.encode())
            and all(attempt.end and attempt.start.launch == fingerprint for attempt in attempts)
            and all(task[-1].end and task[-1].end.vote for task in round.tasks(seat).values())
        )


class EarlierReviews:
    def __init__(self, evaluations: Sequence[EvaluationJournal]) -> None:
        self._by_change: dict[str, list[tuple[EvaluationJournal, str]]] = defaultdict(list)
        for evaluation in evaluations:
            for begun in evaluation.state.begun.values():
                self._by_change[begun.change_key].append((evaluation, begun.review))

    def of(self, change_key: str) -> Iterator[EarlierReview]:
        """Those whose record is sound, since a copy would carry its damage along."""
        for evaluation, name in self._by_change[change_key]:
            journal = unread_review(evaluation, name)
            with suppress(RecordError):
                journal.refresh()
                if (run := journal.state.last_run) and PROPOSALS.verify(journal.workspace, name).ok:
                    yield EarlierReview(evaluation, journal, run)


def copy_review(source: ProposalJournal, target: ProposalJournal) -> None:
    """The copy takes its name only once it is whole."""
    partial = target.workspace.scratch_dir / f"{target.name}.tmp"
    with file_errors_as(RecordError, "write the record"):
        shutil.copytree(source.folder, partial, dirs_exist_ok=True)
        target.folder.parent.mkdir(parents=True, exist_ok=True)
        partial.rename(target.folder)


def copy_blind_turns(source: EarlierReview, seat: str, target: ProposalJournal, run: Run) -> None:
    """They are recorded as any turn is, so `verify` reads their replies again."""
    for attempt in source.run.rounds[0].attempts[seat]:
        _copy_attempt(source, attempt, target, run)


def _copy_attempt(
    source: EarlierReview, attempt: Attempt, target: ProposalJournal, run: Run
) -> None:
    assert attempt.end, "only a seat that has answered is copied"
    payer = attempt.start.taken_from or source.evaluation.name
    start = attempt.start.model_copy(update={"taken_from": payer})
    for name, payload in ((PROMPT, start), (REPLY, attempt.end)):
        target.save(run.file(start, name), source.journal.load(source.run.file(start, name)))
        target.emit(payload, run=run.number, turn=start.name)
