"""A pane on another machine as a terminal: each call is relayed to a `PaneSource` there.

Nothing is tried again here. A call with no answer closes the page's socket, and the page's own
reconnecting brings the whole screen and sends again the input that was not confirmed.
"""

import asyncio
import secrets
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from dao_core.errors import DaoError, HostError
from dao_core.limits import MAX_UNREAD_TERMINAL_S
from dao_tmux.hosts.cluster.connection import Connection, MachineAway
from dao_tmux.views.control.cluster_link import ClusterLink
from dao_tmux.views.control.terminals import relay
from dao_tmux.views.control.terminals.frames import Entry
from dao_tmux.views.control.terminals.source import Away, Screen, Size

_PATIENCE_S = relay.POLL_S + 6


class RemoteSource:
    def __init__(self, connection: Connection, machine: str, address: str) -> None:
        self._connection, self._machine, self._address = connection, machine, address
        self._id = secrets.token_hex(16)
        self._is_away = False

    @classmethod
    async def attach(cls, link: ClusterLink, place: relay.Place) -> "RemoteSource":
        try:
            connection, addresses = await asyncio.to_thread(link.connected)
        except HostError:
            raise _away(place.machine) from None
        if not connection or place.machine not in addresses:
            raise _away(place.machine)
        source = cls(connection, place.machine, addresses[place.machine])
        await source._call(relay.dao_open_terminal, place, MAX_UNREAD_TERMINAL_S)
        return source

    async def read(self) -> Screen | bytes:
        while (news := await self._call(relay.dao_read_terminal)) is None:
            pass
        return news if isinstance(news, Screen) else bytes(news)

    async def enter(self, typist: str, entry: Entry) -> None:
        await self._call(relay.dao_enter_in_terminal, typist, entry)

    async def resize(self, size: Size, *, in_use: bool) -> None:
        await self._call(relay.dao_resize_terminal, size, in_use)

    async def close(self) -> None:
        """One that cannot be reached ends by itself."""
        if not self._is_away:
            with suppress(Away, DaoError):
                await self._call(relay.dao_close_terminal, patience_s=relay.POLL_S)

    async def _call(
        self, function: Callable[..., Any], *arguments: object, patience_s: float = _PATIENCE_S
    ) -> Any:
        try:
            answer = await self._connection.on_address(
                self._address, function, self._id, *arguments, patience_s=patience_s
            )
        except MachineAway:
            self._is_away = True
            raise _away(self._machine) from None
        if isinstance(answer, Exception):
            raise answer
        return answer


def _away(machine: str) -> Away:
    return Away(f"The link to {machine} is down. What you type waits until it is back.")
