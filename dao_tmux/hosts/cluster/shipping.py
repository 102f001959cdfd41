"""The coordinator's side of checkouts: it leaves each parcel with the scheduler, once.

A worker fetches it from there when a turn first needs it. Scattered data would instead go to
a worker that may never run such a turn, and be lost with that worker.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from dao_core.errors import DaoError
from dao_core.model import digest
from dao_core.turns.host import CheckoutSpec, TurnSpec
from dao_tmux.hosts.cluster import scheduler_side, worker_side
from dao_tmux.hosts.cluster.connection import Connection
from dao_tmux.hosts.cluster.context import Context
from dao_tmux.hosts.cluster.receiving import PARCELS, Delivery
from dao_tmux.system.checkouts.parcels import Contents, by_trees, contents_for, pack


class Shipping:
    def __init__(self, root: Path, connection: Connection, context: Context) -> None:
        self._root, self._connection, self._context = root, connection, context
        self._parcels: dict[str, dict[Contents, str]] = {}
        """For each owner, the name of each parcel that the scheduler has."""
        self._deliveries: dict[CheckoutSpec, Delivery] = {}

    def send(self, specs: Sequence[TurnSpec]) -> list[str]:
        """Returns the warnings."""
        changes: dict[CheckoutSpec, list[TurnSpec]] = {}
        for spec in specs:
            if spec.checkout and spec.checkout not in self._deliveries:
                change = replace(spec.checkout, purpose="check", name="")
                changes.setdefault(change, []).append(replace(spec, prompt=""))
        warnings = [each for change in changes.items() for each in self._send(*change)]
        return list(dict.fromkeys(warnings))

    def delivery_for(self, spec: TurnSpec) -> Delivery | None:
        self.send([spec])
        return self._deliveries[spec.checkout] if spec.checkout else None

    def recall(self, owner: str) -> None:
        """Where the cluster is out of reach, turns may still run in them, to be adopted later."""
        self._parcels.pop(owner, None)
        for wanted in [each for each in list(self._deliveries) if each.owner == owner]:
            del self._deliveries[wanted]
        with suppress(DaoError):
            keys = [PARCELS, self._context.origin, owner]
            self._connection.on_scheduler(scheduler_side.forget, keys)
            self._connection.on_workers(worker_side.remove_checkouts, self._context, owner)

    def _send(self, change: CheckoutSpec, turns: Sequence[TurnSpec]) -> list[str]:
        top = (self._root / change.repository).resolve()
        sent = by_trees(top, change)
        contents, warnings = contents_for(top, sent, turns)
        parcel = self._parcel_with(contents, change.owner)
        together: dict[bool, dict[CheckoutSpec, list[TurnSpec]]] = {}
        for turn in turns:
            assert turn.checkout
            own = replace(sent, purpose=turn.checkout.purpose, name=turn.checkout.name, copy=())
            group = together.setdefault(own.purpose == "agent", {})  # Agents need no setup.
            group.setdefault(turn.checkout, []).append(replace(turn, checkout=own))
        for group in together.values():
            siblings = tuple(turn for users in group.values() for turn in users)
            for wanted, (first, *_) in group.items():
                assert first.checkout
                self._deliveries[wanted] = Delivery(parcel, top.name, first.checkout, siblings)
        return warnings

    def _parcel_with(self, contents: Contents, owner: str) -> str:
        """A review's proofs run on trees that its seats' parcel holds already."""
        parcels = self._parcels.setdefault(owner, {})
        if name := next((name for has, name in parcels.items() if has.covers(contents)), None):
            return name
        name, parcel = digest(*contents.trees, *sorted(contents.scripts))[:16], pack(contents)
        with self._connection.calling() as client:
            client.set_metadata([PARCELS, self._context.origin, owner, name], parcel)
        parcels[contents] = name
        return name
