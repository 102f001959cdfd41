"""What GitHub and Gitea share: a pull request is also an issue, which holds its summary."""

from dao_tmux.forge.api import Api


class PullAsIssue:
    def __init__(self, api: Api, repo: str, number: int) -> None:
        """`repo` is the path of the repository in the API."""
        self.api, self._repo = api, repo
        self._pull, self._issue = f"{repo}/pulls/{number}", f"{repo}/issues/{number}"

    def head(self) -> str:
        return str(self.api.call("GET", self._pull)["head"]["sha"])

    def add_summary(self, body: str) -> None:
        self.api.call("POST", f"{self._issue}/comments", {"body": body})
