"""Takes in a pull request's dismissals, and carries out the plan of what to post."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from dao_core.council.reports.evidence import stands
from dao_core.council.reports.proposal_view import finished_review
from dao_core.council.rules.names import ProposalRef, number_of
from dao_core.council.rules.proposal import Draft, Review
from dao_core.council.run.dismissing import dismiss_finding
from dao_core.council.state.journals import ProposalJournal, open_proposal
from dao_core.council.state.pushes import Pushes, ReviewIndex, chain_order, is_among, read_push
from dao_core.council.state.result import Result, result_of
from dao_core.errors import RecordError, UsageError
from dao_core.text import counted
from dao_core.turns.redaction import redactor
from dao_core.workspace import Workspace
from dao_tmux.forge.checked import CheckedForge
from dao_tmux.forge.dismissals import Command, commands_in
from dao_tmux.forge.gitea import Gitea
from dao_tmux.forge.github import GitHub
from dao_tmux.forge.gitlab import GitLab
from dao_tmux.forge.plan import DIFFERS, Board, Plan, key_of, plan_of
from dao_tmux.forge.protocol import Diff, Forge, ForgeError
from dao_tmux.forge.redaction import redacted
from dao_tmux.review.address import TOKEN_VARIABLES, parse_address, token_for
from dao_tmux.system.programs import withhold

FORGES: dict[str, type[GitHub | GitLab | Gitea]] = {
    "GitHub": GitHub,
    "GitLab": GitLab,
    "Gitea": Gitea,
}
_redact = redactor({})


class PullRequest:
    def __init__(self, url: str, note: Callable[[str], object]) -> None:
        """Sends nothing yet. From here on, nothing that this process starts has a forge's token."""
        address = parse_address(url)
        client = FORGES[address.forge](address, token_for(address, os.environ))
        withhold(TOKEN_VARIABLES)
        self.url, self.close = address.url, client.api.close
        self._forge: Forge = CheckedForge(client, address.forge)
        # Dismissals are read before a review and after it, and each remark is made once.
        self._note, self._can_write = cache(note), cache(self._forge.can_write)

    def prepare(self, draft: Draft, root: Path) -> None:
        """Takes in the dismissals of the last push, so that no seat is paid to examine those.

        Only a wrong address stops a review. After any other failure it can be posted later.
        """
        earlier = _last_review(draft, root)
        try:
            with self._must_exist():
                if earlier:
                    board = Board(earlier[0].diff, Diff("", ()), self._forge.comments(), None)
                    self._take_dismissals(board, *earlier, root)
                else:
                    self._forge.head()
        except ForgeError as error:
            self._note(f"The review goes ahead, but posting it may fail. {error}")

    def post(self, proposal_id: ProposalRef, root: Path) -> None:
        review, result = finished_review(proposal_id, root)
        forge = self._forge
        try:
            with self._must_exist():
                comments = forge.comments()
            board = Board(review.diff, forge.diff(), comments, forge.suggestion_fence)
            if board.is_superseded:
                self._note("Nothing is posted: the pull request has the review of a later push.")
                return
            if board.summary and (later := self._replaced_by(proposal_id, board, root)):
                self._note(
                    f"Nothing is posted: review {later} is later than this one. "
                    f"`dao post {later} {self.url}` posts that one."
                )
                return
            lapsed = self._take_dismissals(board, review, result, root)
            plan = plan_of(redacted(finished_review(proposal_id, root)[1], _redact), board, lapsed)
            self._carry_out(plan, board.diff.head)
        except ForgeError as error:
            raise ForgeError(
                f"Posting failed. {error} The review is recorded, and "
                f"`dao post {proposal_id} {self.url}` posts what is missing."
            ) from None
        if not board.is_current:
            self._note(DIFFERS)
        new, edited = counted(len(plan.line_comments), "new comment"), len(plan.edits)
        self._note(f"{self.url} has the summary, {new} at lines, and {edited} edited.")

    @contextmanager
    def _must_exist(self) -> Iterator[None]:
        try:
            yield
        except ForgeError as error:
            if error.status == 404:
                raise UsageError(f"There is no pull request at {self.url}. {error}") from None
            raise

    def _replaced_by(self, proposal_id: ProposalRef, board: Board, root: Path) -> str | None:
        """A later review, unless this one is of the pull request's diff and that one is not."""
        journal = open_proposal(Workspace.find(root), proposal_id)
        for name, review in _later_reviews(journal, self.url):
            if not board.is_current or replace(board, reviewed_diff=review.diff).is_current:
                return name
        return None

    def _take_dismissals(
        self, board: Board, review: Review, result: Result, root: Path
    ) -> list[str]:
        """Returns the comments whose dismissal lapses, because its finding has changed."""
        judged = [each for each in redacted(result, _redact).findings if each.status]
        findings, lapsed = {key_of(each): each for each in judged} | board.renamed(judged), []
        standing = {finding.id for finding in judged if stands(finding)}
        for command in commands_in(board.comments):
            if not command.finding:
                self._pass_over(command, "Name the finding: /dao dismiss ID REASON.")
                continue
            if not (finding := findings.get(command.finding)) or command.comment.id in board.lapsed:
                continue
            if board.has_changed(finding, command.finding):
                # The list has a limit, so those without access must not be able to fill it.
                if self._has_access(command) is not False:
                    lapsed.append(command.comment.id)
                    self._pass_over(command, f"{command.finding} has changed since.")
            elif finding.id in standing and self._dismiss(key_of(finding), command, review, root):
                standing.remove(finding.id)
        return lapsed

    def _has_access(self, command: Command) -> bool | None:
        """None if the forge does not tell. Anyone can comment, so that fails no post."""
        try:
            if command.comment.author and self._can_write(command.comment.author):
                return True
        except ForgeError as error:
            self._pass_over(command, f"It is not known whether they have write access. {error}")
            return None
        self._pass_over(command, "It takes write access.")
        return False

    def _dismiss(self, id: str, command: Command, review: Review, root: Path) -> bool:
        if not self._has_access(command):
            return False
        try:
            dismiss_finding(
                id,
                reason=command.reason,
                by=command.comment.author,
                prefer=lambda change: change == review.change,
                work_dir=root,
            )
        except UsageError as error:
            self._pass_over(command, str(error))
            return False
        self._note(f"{command.comment.author} dismissed {id}.")
        return True

    def _pass_over(self, command: Command, why: str) -> None:
        self._note(f"A dismissal by {command.comment.author} does not count. {why}")

    def _carry_out(self, plan: Plan, head: str) -> None:
        """The summary goes first, since it has the verdict and every finding."""
        forge = self._forge
        if plan.new_summary:
            forge.add_summary(plan.new_summary)
        if plan.summary_edit:
            forge.edit(*plan.summary_edit)
        if plan.line_comments:
            forge.add_line_comments(head, plan.line_comments)
        # An edit marks its finding as dealt with, so it comes after the thread's change.
        for comments, resolved in ((plan.resolve, True), (plan.reopen, False)):
            try:
                if comments:
                    forge.set_resolved(comments, resolved)
            except ForgeError as error:
                self._note(f"Threads are only marked, and neither resolved nor reopened. {error}")
        for edit in plan.edits:
            forge.edit(*edit)


def _last_review(draft: Draft, root: Path) -> tuple[Review, Result] | None:
    """The review that this one goes on from, if that has ended."""
    if not (change := draft.review) or not change.change:
        return None
    index = ReviewIndex(workspace := Workspace.find(root))
    folders = (f for f in index.changes.get(change.change, ()) if not is_among(f, change.carried))
    latest = Pushes(read_push(workspace, folder) for folder in folders).latest
    review = latest and latest.journal.state.proposal.review
    return (review, result_of(*latest)) if latest and review and latest.run.finished else None


def _later_reviews(journal: ProposalJournal, url: str) -> Iterator[tuple[str, Review]]:
    """The ended reviews of its change, or of the pull request, that came after it. Newest first."""
    index, own = ReviewIndex(journal.workspace), journal.state.proposal.review
    assert own
    folders = index.folders_of(lambda change: change in (own.change, url))
    for folder in sorted(folders, key=number_of, reverse=True):
        if folder == journal.name or is_among(folder, own.carried):
            continue
        with suppress(RecordError):  # A review that cannot be read cannot be posted either.
            other = read_push(journal.workspace, folder)
            run = other.state.current_run
            if run and run.finished and run.proposal.review and _is_later(other, journal):
                yield folder, run.proposal.review


def _is_later(one: ProposalJournal, other: ProposalJournal) -> bool:
    """Only reviews of one change that findings decide continue each other. Others go by number."""
    first, second = (Pushes([journal]).latest for journal in (one, other))
    if first and second and first.change == second.change:
        return chain_order(first) > chain_order(second)
    return number_of(one.name) > number_of(other.name)
