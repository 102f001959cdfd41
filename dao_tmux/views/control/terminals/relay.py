"""The worker's side of a terminal on another machine. It runs on the worker's event loop."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import wraps
from typing import ParamSpec, Protocol, TypeVar

from dao_core.errors import DaoError, HostError
from dao_tmux.hosts.cluster.polling import unlogged
from dao_tmux.hosts.tmux_server import Pane, TmuxServer
from dao_tmux.views.control.terminals.frames import Entry
from dao_tmux.views.control.terminals.pane_source import PaneSource
from dao_tmux.views.control.terminals.source import Away, Ended, Screen, Size

P = ParamSpec("P")
T = TypeVar("T")

POLL_S = 2
"""A read with no news is answered after this long, which shows that the link is up."""


class Place(Protocol):
    """Where a terminal is. It is pickled, and its pane is looked up on its machine."""

    @property
    def machine(self) -> str: ...

    def pane(self) -> tuple[TmuxServer, Pane] | None: ...


class _Relayed:
    def __init__(self, id: str, source: PaneSource, unread_s: float) -> None:
        self.source = source
        self._reading: asyncio.Task[Screen | bytes] | None = None
        self._is_wanted, self._has_word = True, asyncio.Event()
        self._keeping = asyncio.create_task(self._keep(id, unread_s))

    async def read(self) -> Screen | bytes | None:
        """A read that outlasts its call goes on, since one cut short would lose a snapshot."""
        self._has_word.set()
        reading = self._reading = self._reading or asyncio.create_task(self.source.read())
        if not (await asyncio.wait([reading], timeout=POLL_S))[0]:
            return None
        self._reading = None
        return None if reading.cancelled() else reading.result()

    async def close(self) -> None:
        self._is_wanted = False
        self._has_word.set()
        await asyncio.wait([self._keeping])

    async def _keep(self, id: str, unread_s: float) -> None:
        try:
            while self._is_wanted:
                await asyncio.wait_for(self._has_word.wait(), unread_s)
                self._has_word.clear()
        except asyncio.TimeoutError:
            pass  # The control room has died, or is cut off.
        del _relayed[id]
        if self._reading:
            self._reading.cancel()
            await asyncio.gather(self._reading, return_exceptions=True)
        await self.source.close()


_relayed: dict[str, _Relayed] = {}


def _answering(function: Callable[P, Awaitable[T]]) -> Callable[P, Awaitable[T | Exception]]:
    """Errors go back as answers. Dask would log a call that raises, with the keys that it had."""

    @wraps(function)
    async def answer(*arguments: P.args, **named: P.kwargs) -> T | Exception:
        try:
            return await function(*arguments, **named)
        except (Ended, Away, DaoError) as error:
            return error
        except Exception as error:
            return HostError(f"The terminal failed on its machine: {error!r}.")

    return unlogged(answer)


def _find(id: str) -> _Relayed:
    if id not in _relayed:
        raise Away("Reconnecting…")
    return _relayed[id]


@_answering
async def dao_open_terminal(id: str, place: Place, unread_s: float) -> None:
    """The terminal ends by itself once nobody has read it for `unread_s`."""
    if not (found := await asyncio.to_thread(place.pane)) or found[1].dead:
        raise Ended
    _relayed[id] = _Relayed(id, await PaneSource.attach(*found), unread_s)


@_answering
async def dao_read_terminal(id: str) -> Screen | bytes | None:
    return await _find(id).read()


@_answering
async def dao_enter_in_terminal(id: str, typist: str, entry: Entry) -> None:
    await _find(id).source.enter(typist, entry)


@_answering
async def dao_resize_terminal(id: str, size: Size, in_use: bool) -> None:
    await _find(id).source.resize(size, in_use=in_use)


@_answering
async def dao_close_terminal(id: str) -> None:
    await _find(id).close()
