"""What a window's terminal shows."""

from dataclasses import dataclass
from typing import ClassVar

from dao_tmux.hosts.tmux_server import Pane, TmuxServer
from dao_tmux.views.control.cluster_link import ClusterLink
from dao_tmux.views.control.terminals.pane_source import PaneSource
from dao_tmux.views.control.terminals.relay import Place
from dao_tmux.views.control.terminals.remote_source import RemoteSource
from dao_tmux.views.control.terminals.source import Source
from dao_tmux.views.control.terminals.turn_source import TurnSource
from dao_tmux.views.following import Follower


@dataclass(frozen=True)
class PaneTarget:
    """A live agent's own terminal."""

    server: TmuxServer
    pane: Pane
    takes_keys: ClassVar[bool] = True

    async def open(self) -> Source:
        return await PaneSource.attach(self.server, self.pane)


@dataclass(frozen=True)
class RemoteTarget:
    """The terminal of a live agent on another machine."""

    link: ClusterLink
    place: Place
    takes_keys: ClassVar[bool] = True

    async def open(self) -> Source:
        return await RemoteSource.attach(self.link, self.place)


@dataclass(frozen=True)
class TurnTarget:
    """What a seat's turns print, on any host."""

    follower: Follower
    """Its owner refreshes it."""
    seat: str
    takes_keys: ClassVar[bool] = False

    async def open(self) -> Source:
        return TurnSource(self.follower, self.seat)


TerminalTarget = PaneTarget | RemoteTarget | TurnTarget
