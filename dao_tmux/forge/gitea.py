"""Gitea, and Forgejo, which has the same API."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any
from urllib.parse import quote

from dao_core.review.diff import changed_files
from dao_tmux.forge.api import Api
from dao_tmux.forge.markers import Posted, marker_in
from dao_tmux.forge.protocol import Comment, Diff, ForgeError, LineComment
from dao_tmux.forge.pull_as_issue import PullAsIssue
from dao_tmux.review.address import Address

_RIGHTS = (
    "The token must be valid, and have the scopes `write:repository`, `write:issue` and "
    "`read:user`, for an account that can see the repository."
)


class Gitea(PullAsIssue):
    suggestion_fence: str | None = None

    def __init__(self, address: Address, token: str) -> None:
        *prefix, owner, name = address.names
        self._root = "/".join(["", *prefix, "api/v1"])
        repo = f"{self._root}/repos/{owner}/{name}"
        super().__init__(Api(address.origin, token, _RIGHTS), repo, address.number)
        self._drafts: dict[int, list[Comment]] = {}

    def diff(self) -> Diff:
        head, text = self.head(), self.api.request("GET", f"{self._pull}.diff").content
        return Diff(head, changed_files(text.decode(errors="backslashreplace")))

    def comments(self) -> list[Comment]:
        """Reviews are read first: for a missing pull request, only that answers 404."""
        comments: list[Comment] = []
        for review in self.api.pages(f"{self._pull}/reviews"):
            if review["state"] != "PENDING":
                comments += self._comments_of(review)
            elif review["user"]["login"] == self._login:
                self._drafts[review["id"]] = self._comments_of(review)
        comments += [self._comment(raw) for raw in self.api.pages(f"{self._issue}/comments")]
        return sorted(comments, key=lambda comment: int(comment.id))

    def can_write(self, author: str) -> bool:
        try:
            answer = self.api.call("GET", f"{self._repo}/collaborators/{quote(author)}/permission")
        except ForgeError as error:
            if error.status != 403:
                raise
        else:
            return answer["permission"] in ("owner", "admin", "write")
        # Only an administrator may ask that. The assignees are the writers, and any teams' readers.
        if self._may_have_teams():
            raise ForgeError("Gitea tells that only to an administrator of the repository.")
        return any(user["login"] == author for user in self.api.pages(f"{self._repo}/assignees"))

    def add_line_comments(self, head: str, comments: Sequence[LineComment]) -> None:
        self._discard_drafts()
        if self.head() != head:  # Gitea counts lines in the latest commit, whichever is named.
            raise ForgeError("The pull request was pushed to while its review was being posted.")
        drafts = [
            {"path": each.file.name, "new_position": each.line.new_number, "body": each.body}
            for each in comments
        ]
        review = {"commit_id": head, "event": "COMMENT", "comments": drafts}
        self.api.call("POST", f"{self._pull}/reviews", review)

    def edit(self, comment: Comment, body: str) -> None:
        self.api.call("PATCH", f"{self._repo}/issues/comments/{comment.id}", {"body": body})

    def set_resolved(self, comments: Sequence[Comment], resolved: bool) -> None:
        """The API of Gitea 1.25 cannot."""

    @cached_property
    def _login(self) -> str:
        return str(self.api.call("GET", f"{self._root}/user")["login"])

    def _comments_of(self, review: Any) -> list[Comment]:
        """Gitea has no replies: the comments on one line make a conversation."""
        path = f"{self._pull}/reviews/{review['id']}/comments"
        listed = self.api.call("GET", path) if review["comments_count"] else []
        return [self._comment(raw, f"{raw['path']}:{raw['position']}") for raw in listed]

    def _comment(self, raw: Any, thread: str | None = None) -> Comment:
        author = (raw["user"] or {}).get("login", "")
        return Comment(str(raw["id"]), raw["body"], author, author == self._login, thread)

    def _may_have_teams(self) -> bool:
        try:
            self.api.call("GET", f"{self._repo}/teams")
        except ForgeError as error:
            return error.status != 405  # It means that a person owns the repository.
        return True

    def _discard_drafts(self) -> None:
        """A post that broke off leaves a pending review, which the next one would publish."""
        for id, comments in self._drafts.items():
            if not all(marker_in(comment, Posted) for comment in comments):
                raise ForgeError(
                    f"Posting would publish the pending review of {self._login}, whose token this "
                    "is. Submit or delete that review."
                )
            self.api.call("DELETE", f"{self._pull}/reviews/{id}")
        self._drafts.clear()
