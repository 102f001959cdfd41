"""The worker's side of `dao clean`. It looks only under the names of one coordinator."""

import asyncio
import re
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

from dao_tmux.hosts.cluster.context import Context
from dao_tmux.hosts.tmux import TmuxHost
from dao_tmux.hosts.turn_folder import TurnFolder
from dao_tmux.system.checkouts.locations import remove_tree


@dataclass(frozen=True)
class Traces:
    """The names under which one run leaves things."""

    folder: str
    labels: str
    """Of its sessions, as a regular expression."""
    owners: tuple[str, ...]
    """Of checkouts and parcels, as patterns of the shell."""

    def owns(self, owner: str) -> bool:
        return any(fnmatchcase(owner, pattern) for pattern in self.owners)


@dataclass(frozen=True)
class Holdings:
    folders: tuple[str, ...]
    labels: tuple[str, ...]
    owners: tuple[str, ...]


def holdings(context: Context) -> Holdings:
    if not context.root.is_dir():
        return Holdings((), (), ())
    host = context.host()
    panes = host.server.panes() if isinstance(host, TmuxHost) else []
    folders = (path.name for path in context.turns_folder.glob("*"))
    labels = (pane.label for pane in panes if pane.label)
    return Holdings(tuple(folders), tuple(labels), tuple(_owners(context)))


def sweep(context: Context, traces: Traces) -> int:
    """Returns how many sessions it ended. A turn that was out of reach of a cancel ends too."""
    if not context.root.is_dir():
        return 0
    host, folder, panes = context.host(), context.turns_folder / traces.folder, []
    for turn in (TurnFolder(marker.parent) for marker in folder.glob("**/key")):
        if (key := turn.key()) and not turn.is_done():
            context.shared_host.cancel(key)
    if isinstance(host, TmuxHost):
        panes = [p for p in host.server.panes() if re.match(traces.labels, p.label or "")]
        host.server.kill_sessions(panes)
    remove_tree(folder)
    for owner in filter(traces.owns, _owners(context)):
        context.checkouts(owner).remove()
    return len(panes)


def _owners(context: Context) -> Iterator[str]:
    marked = context.checkouts("*").folder
    found = list(marked.parent.glob(marked.name))
    return (path.name.removeprefix(marked.name[:-1]) for path in found)


async def dao_holdings(context: Context) -> Holdings:
    return await asyncio.to_thread(holdings, context)


async def dao_sweep(context: Context, traces: Traces) -> int:
    return await asyncio.to_thread(sweep, context, traces)
