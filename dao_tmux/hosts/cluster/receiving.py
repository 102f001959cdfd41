"""The worker's side of checkouts: it feeds the usual store with the objects that it fetches."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from dao_core.errors import DaoError, HostError, Interrupted
from dao_core.record.locks import locked
from dao_core.turns.host import CheckoutSpec, TurnSpec
from dao_tmux.hosts.local import LocalHost
from dao_tmux.system.checkouts.locations import checkouts_folder, remove_checkouts
from dao_tmux.system.checkouts.parcels import Parcel, unpack

PARCELS = "dao-parcels"
"""In the scheduler's metadata: the parcels, by coordinator, owner and name."""


@dataclass(frozen=True)
class Delivery:
    """How a worker comes by a turn's checkout."""

    parcel: str
    project: str
    """The name of the repository's folder, which some tools read."""
    wanted: CheckoutSpec
    siblings: tuple[TurnSpec, ...]
    """The turns whose checkouts are made together, so that `setup` runs once for them all."""


_failures: dict[Path, dict[tuple[str, ...], str]] = {}
"""For each owner's folder, why a preparation failed, so that no other turn tries it again."""


def go_on_unless(stopped: Callable[[], bool]) -> None:
    if stopped():
        raise Interrupted("The turn was cancelled.")


class RunCheckouts:
    """All that one run has on this worker: its parcels, and the checkouts made from them."""

    def __init__(self, root: Path, owner: str) -> None:
        self._root, self._owner = root, owner
        self.folder = checkouts_folder(root) / owner

    def localised(self, spec: TurnSpec, delivery: Delivery) -> TurnSpec:
        """A checkout of the worker's own lends its dependencies. Nothing is judged in it."""
        assert spec.checkout
        source = str(self._source(delivery))
        own = (self._root / spec.checkout.repository).resolve()
        has_own = (own / ".git").exists() and own != Path.home().resolve()
        repository = spec.checkout.repository if has_own else source
        wanted = replace(spec.checkout, owner=self._owner, repository=repository, source=source)
        return replace(spec, checkout=wanted)

    def prepare(
        self,
        host: LocalHost,
        delivery: Delivery,
        session: str,
        fetch: Callable[[], Parcel | None],
        stopped: Callable[[], bool],
    ) -> list[str]:
        """Returns the warnings."""
        turns = [self.localised(turn, delivery) for turn in delivery.siblings]
        attempt = (session, *(repr(turn.checkout) for turn in turns))
        with self._locked():
            go_on_unless(stopped)
            if reason := _failures.get(self.folder, {}).get(attempt):
                raise HostError(reason)
            if not (source := self._source(delivery)).exists():
                if not (parcel := fetch()):
                    raise HostError("The scheduler does not have the files to be judged.")
                unpack(parcel, source, delivery.wanted.tree)
            try:
                return host.prepare_checkouts(turns, stopped)
            except DaoError as error:
                if not isinstance(error, Interrupted):
                    _failures.setdefault(self.folder, {})[attempt] = str(error)
                raise

    def remove(self) -> None:
        _failures.pop(self.folder, None)
        if self.folder.exists():
            with self._locked():
                remove_checkouts(self._root, self._owner)

    def _source(self, delivery: Delivery) -> Path:
        return self.folder / "received" / delivery.parcel / delivery.project

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """A file, since the workers of one `dask worker --nworkers` share their folder."""
        checkouts_folder(self._root).mkdir(mode=0o700, parents=True, exist_ok=True)
        with locked(self.folder / "lock", math.inf):
            yield
