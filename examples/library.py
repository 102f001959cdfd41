"""Proposal tooling on top of dao: decide every Markdown file given, and print a table.

    python examples/library.py examples/proposal.md      # in a folder where `dao init` has run

It then decides one more proposal on a host of its own, which calls a function and starts nothing.
"""

import shutil
import sys
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from dao_core import DaoError, Outcome, Result, TurnSpec, create_proposal, handle_dao_deliberate
from dao_tmux import create_process_host_adapter, create_tmux_host_adapter


class FunctionHost:
    """A whole host. `ask` could be a call to a model's API."""

    def __init__(self, ask: Callable[[str], str]) -> None:
        self.ask = ask
        self.replies: dict[str, str] = {}

    def start(self, specs: Sequence[TurnSpec]) -> None:
        self.replies |= {s.key: self.ask(s.prompt) for s in specs if s.key not in self.replies}

    def wait_any(self, keys: Collection[str], timeout: float | None) -> list[Outcome]:
        return [Outcome(key, self.replies[key].encode()) for key in keys if key in self.replies]

    def cancel(self, key: str) -> None:
        """Nothing outlives `start`."""


def no_fridays(prompt: str) -> str:
    vote = "against" if "friday" in prompt.lower() else "for"
    return f"## Vote\n{vote}\n\n## Reasoning\nThe one rule here is not to ship before a weekend.\n"


def row(result: Result) -> str:
    objectors = [turn.agent_id for turn in result.rounds[-1].turns if turn.vote == "against"]
    cells = (result.title, result.verdict, f"{result.tally.approval_score}%", ", ".join(objectors))
    return f"| {' | '.join(cells)} | {' '.join(result.warnings)} |"


def main(files: list[str]) -> None:
    adapter = create_tmux_host_adapter() if shutil.which("tmux") else create_process_host_adapter()
    print("| Proposal | Verdict | Approval | Against | Notes |\n|---|---|---|---|---|")
    for file in files:
        title, _, text = Path(file).read_text(encoding="utf-8-sig").partition("\n")
        proposal = create_proposal(title.lstrip("# "), description=text)
        print(row(handle_dao_deliberate(proposal.id, adapter=adapter)))

    proposal = create_proposal("Release on Friday evening", type="release-change")
    print(row(handle_dao_deliberate(proposal.id, adapter=FunctionHost(no_fridays))))


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except DaoError as error:
        sys.exit(str(error))
