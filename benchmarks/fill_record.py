"""Fills the scratch project it is run in with COUNT decided proposals.

The real loop decides and records each one. For speed, the agents answer from memory, nothing is
flushed to disk, and ids are counted here.
"""

import os
import sys
from collections.abc import Collection, Sequence
from concurrent.futures import ProcessPoolExecutor
from unittest.mock import patch

from contenders import PROPOSAL, ballot

from dao_core import Outcome, TurnSpec, handle_dao_deliberate
from dao_core.proposal import Draft
from dao_core.record.proposals import unread_journal
from dao_core.workspace import Workspace


class InstantHost:
    def start(self, specs: Sequence[TurnSpec]) -> None:
        pass

    def wait_any(self, keys: Collection[str], timeout: float | None) -> list[Outcome]:
        return [Outcome(key, ballot(True).encode()) for key in keys]

    def cancel(self, key: str) -> None:
        pass


def decide(number: int) -> str:
    with patch.object(os, "fsync"):
        draft = Draft(title=f"Earlier proposal {number}", description=PROPOSAL.strip())
        unread_journal(Workspace.find(), number).emit("proposal.created", draft)
        return handle_dao_deliberate(number, adapter=InstantHost()).verdict


if __name__ == "__main__":
    with ProcessPoolExecutor() as workers:
        verdicts = set(workers.map(decide, range(1, int(sys.argv[1]) + 1), chunksize=50))
    sys.exit(verdicts != {"approved"})
