"""GitHub, on github.com, on ghe.com or on an Enterprise Server."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any
from urllib.parse import quote

from dao_tmux.forge.api import MAX_PAGES, Api
from dao_tmux.forge.protocol import Comment, Diff, ForgeError, LineComment, file_of
from dao_tmux.forge.pull_as_issue import PullAsIssue
from dao_tmux.review.address import Address

_RIGHTS = (
    "The token must be valid, and have `pull-requests: write` on the repository. "
    "A workflow that a fork's pull request starts has none that does."
)
_COMMENTS_IN_A_REVIEW = 50
_THREADS = """
query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes { id isResolved comments(first: 1) { nodes { fullDatabaseId } } }
      }
    }
  }
}
"""


def api_locations(origin: str) -> tuple[str, str, str]:
    """The API's origin, the start of its REST paths, and its GraphQL path."""
    if origin == "https://github.com" or origin.endswith(".ghe.com"):
        return origin.replace("://", "://api."), "", "/graphql"
    return origin, "/api/v3", "/api/graphql"


class GitHub(PullAsIssue):
    suggestion_fence: str | None = "suggestion"

    def __init__(self, address: Address, token: str) -> None:
        origin, self._root, self._graphql_path = api_locations(address.origin)
        repo = f"{self._root}/repos/{'/'.join(address.names)}"
        super().__init__(Api(origin, token, _RIGHTS), repo, address.number)
        self._address = address

    def diff(self) -> Diff:
        head = self.head()
        files = [
            file_of(f.get("previous_filename", f["filename"]), f["filename"], f.get("patch"))
            for f in self.api.pages(f"{self._pull}/files")
        ]
        return Diff(head, files)

    def comments(self) -> list[Comment]:
        general = [self._comment(c, "issues") for c in self.api.pages(f"{self._issue}/comments")]
        return general + [
            self._comment(c, "pulls", str(c.get("in_reply_to_id") or c["id"]))
            for c in self.api.pages(f"{self._pull}/comments")
        ]

    def can_write(self, author: str) -> bool:
        answer = self.api.call("GET", f"{self._repo}/collaborators/{quote(author)}/permission")
        return answer["permission"] in ("admin", "write")

    def add_line_comments(self, head: str, comments: Sequence[LineComment]) -> None:
        for start in range(0, len(comments), _COMMENTS_IN_A_REVIEW):
            review = {
                "commit_id": head,
                "event": "COMMENT",
                "body": "The council's findings at their lines. Its summary has the verdict.",
                "comments": [_draft(c) for c in comments[start : start + _COMMENTS_IN_A_REVIEW]],
            }
            self.api.call("POST", f"{self._pull}/reviews", review)

    def edit(self, comment: Comment, body: str) -> None:
        self.api.call("PATCH", f"{self._repo}/{comment.id}", {"body": body})

    def set_resolved(self, comments: Sequence[Comment], resolved: bool) -> None:
        wanted = {comment.thread for comment in comments}
        threads = [
            thread["id"]
            for thread in self._threads()
            if thread["isResolved"] != resolved
            and any(first["fullDatabaseId"] in wanted for first in thread["comments"]["nodes"])
        ]
        verb = "resolveReviewThread" if resolved else "unresolveReviewThread"
        mutation = (
            f"mutation($id: ID!) {{ {verb}(input: {{threadId: $id}}) {{ thread {{ id }} }} }}"
        )
        for thread in threads:
            self._graphql(mutation, "To resolve threads, give it `contents: write`.", id=thread)

    @cached_property
    def _login(self) -> str:
        try:
            return str(self.api.call("GET", f"{self._root}/user")["login"])
        except ForgeError as error:
            if error.status != 403:
                raise
        # The token of a workflow or an app is no user's, and only GraphQL names its account.
        login: str = self._graphql("query { viewer { login } }", _RIGHTS)["viewer"]["login"]
        return login.removesuffix("[bot]") + "[bot]"

    def _comment(self, raw: Any, kind: str, thread: str | None = None) -> Comment:
        author = (raw["user"] or {}).get("login", "")
        id = f"{kind}/comments/{raw['id']}"
        return Comment(id, raw.get("body") or "", author, author == self._login, thread)

    def _threads(self) -> Iterator[Any]:
        (owner, name), after = self._address.names, None
        for _ in range(MAX_PAGES):
            data = self._graphql(
                _THREADS, _RIGHTS, owner=owner, name=name, number=self._address.number, after=after
            )
            page = data["repository"]["pullRequest"]["reviewThreads"]
            yield from page["nodes"]
            if not page["pageInfo"]["hasNextPage"]:
                return
            after = page["pageInfo"]["endCursor"]

    def _graphql(self, query: str, remedy: str, **variables: object) -> Any:
        answer = self.api.call("POST", self._graphql_path, {"query": query, "variables": variables})
        if errors := answer.get("errors"):
            said = self.api.quoted(errors[0]["message"]).rstrip(".")
            raise ForgeError(f"GitHub refused the token: {said}. {remedy}")
        return answer["data"]


def _draft(comment: LineComment) -> dict[str, object]:
    """A suggestion replaces the whole range that its comment is anchored to."""
    lines = comment.replaces or [comment.line.new_number]
    start = {"start_line": lines[0], "start_side": "RIGHT"} if len(lines) > 1 else {}
    place = {"path": comment.file.name, "line": lines[-1], "side": "RIGHT", **start}
    return {**place, "body": comment.body}
