"""What the coordinator knows of one turn on a cluster."""

import time
from dataclasses import dataclass, field
from typing import Any

from dao_core.turns.host import Outcome, TurnSpec
from dao_tmux.hosts.cluster.receiving import Delivery
from dao_tmux.hosts.turn_folder import TurnFolder


@dataclass(eq=False)
class RemoteTurn:
    spec: TurnSpec
    folder: TurnFolder
    is_inherited: bool = False
    """An earlier coordinator started it."""
    has_begun: bool = False
    """An earlier task may have started its agent. So it can be adopted, but never started."""
    holders: list[str] = field(default_factory=list)
    """Once it has begun, the workers that have its files."""
    delivery: Delivery | None = None
    future: Any = None
    fetch_s: float = 5
    """How long its result may take to arrive, before the workers are polled again."""
    address: str | None = None
    """Of the worker that runs its task, once someone has had to know."""
    worker: str | None = None
    """The name of the worker that it was last seen on."""
    since: float = field(default_factory=time.monotonic)
    """When it began to wait for a worker."""
    copied: dict[str, int] = field(default_factory=dict)
    """How far each of the turn's files on the worker has been copied here."""
    tail: tuple[int, bytes] = (0, b"")
    outcome: Outcome | None = None
    """Set when no task will give an outcome."""

    def lost(self) -> Outcome:
        """With what was copied while someone watched, and the end that its worker last sent."""
        output, (start, tail) = self.folder.copied_output(), self.tail
        if start > len(output):
            output += f"\n[{start - len(output):,} bytes were not kept]\n".encode() + tail
        else:
            output += tail[len(output) - start :]
        detail = "its worker died, or left the cluster"
        return Outcome(
            self.spec.key, output, b"", None, "lost", detail, worker=self.worker, worker_died=True
        )
