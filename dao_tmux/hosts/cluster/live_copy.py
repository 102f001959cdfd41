"""Copies here what a turn prints, when a viewer asks for it, from the worker that has the turn."""

import asyncio
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from dao_core.errors import DaoError
from dao_core.turns.requests import OutputRequests
from dao_core.workspace import Workspace
from dao_tmux.hosts.cluster import scheduler_side, worker_side
from dao_tmux.hosts.cluster.connection import Connection
from dao_tmux.hosts.cluster.context import Context
from dao_tmux.hosts.cluster.printed import Chunk
from dao_tmux.hosts.cluster.remote_turn import RemoteTurn

_LOOK_S = 0.15
_PATIENCE_S = 3
"""A worker that has just fallen silent holds up the others' output for so long."""


class LiveCopy:
    def __init__(
        self,
        root: Path,
        connection: Connection,
        context: Context,
        turns: Mapping[str, RemoteTurn],
    ) -> None:
        self._connection, self._context, self._turns = connection, context, turns
        self.requests = OutputRequests(Workspace(root))
        self.files = threading.Lock()
        """Held by whoever writes a turn's files."""
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        if not (self._thread and self._thread.is_alive()):
            self._thread = threading.Thread(target=self._work, daemon=True)
            self._thread.start()

    def _work(self) -> None:
        while self._connection.is_open and not self._connection.is_lost:
            with suppress(DaoError, OSError):  # The whole output still comes with the outcome.
                self._answer_requests()
            time.sleep(_LOOK_S)

    def _answer_requests(self) -> None:
        wanted = [turn for key in self.requests.open() if (turn := self._turns.get(key))]
        self._locate(wanted)
        sizes: dict[str, dict[str, dict[str, int]]] = {}
        for turn in wanted:
            if address := turn.address:
                sizes.setdefault(address, {})[turn.spec.key] = turn.copied
        chunks = asyncio.run(self._drain(sizes)) if sizes else []
        with self.files:
            for chunk in chunks:
                if owner := self._turns.get(chunk.key):
                    owner.folder.extend(chunk.name, chunk.content)
                    owner.copied[chunk.name] = chunk.end
        for turn in wanted:
            self.requests.close(turn.spec.key)

    async def _drain(self, sizes: Mapping[str, object]) -> list[Chunk]:
        ask, drain = self._connection.on_address, worker_side.dao_drain
        calls = (ask(at, drain, self._context, sizes[at], patience_s=_PATIENCE_S) for at in sizes)
        answers = await asyncio.gather(*calls, return_exceptions=True)
        return [chunk for chunks in answers if isinstance(chunks, list) for chunk in chunks]

    def _locate(self, turns: list[RemoteTurn]) -> None:
        unknown = {future.key: t for t in turns if (future := t.future) and not t.address}
        if unknown:
            found = self._connection.on_scheduler(scheduler_side.dao_whereabouts, list(unknown))
            for task, address in found.items():
                if (future := unknown[task].future) and future.key == task:
                    unknown[task].address = address
