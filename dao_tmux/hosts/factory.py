"""Makes hosts. A new host on this machine is a new file and one entry in `HOSTS`."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from dao_core.settings.loading import load_config
from dao_core.settings.schema import Config
from dao_core.turns.host import Host
from dao_core.workspace import StrPath, Workspace
from dao_tmux.hosts.local import LocalHost
from dao_tmux.hosts.process import ProcessHost
from dao_tmux.hosts.tmux import TmuxHost

if TYPE_CHECKING:
    from dao_tmux.hosts.cluster.host import ClusterHost

CLUSTER = "cluster"
HOSTS: dict[str, Callable[[Path, Config], LocalHost]] = {
    "tmux": lambda root, config: TmuxHost(root, config.tmux),
    "process": lambda root, config: ProcessHost(root),
}


def council_host(root: Path, config: Config) -> "LocalHost | ClusterHost":
    if config.host == CLUSTER:
        return _cluster_host(root, config)
    return HOSTS[config.host](root, config)


@contextmanager
def opened_council_host(root: Path, config: Config) -> Iterator["LocalHost | ClusterHost"]:
    """For a process that outlives the work, and so must close its connection to a cluster."""
    host = council_host(root, config)
    with nullcontext() if isinstance(host, LocalHost) else host:
        yield host


def _cluster_host(root: Path, config: Config, command: str | None = None) -> "ClusterHost":
    from dao_tmux.hosts.cluster.host import ClusterHost  # It loads asyncio, which is slow.

    return ClusterHost(root, config, command)


def local_host_name(config: Config) -> str:
    """The host for work that needs this checkout, such as gates, and by default lanes."""
    if config.host != CLUSTER:
        return config.host
    return "tmux" if shutil.which("tmux") else "process"


def create_cluster_host_adapter(
    work_dir: StrPath = ".", command: str | None = None, *, address: str | None = None
) -> "ClusterHost":
    """A host on a Dask cluster. Use it in a `with` block, which closes the connection."""
    workspace = Workspace.find(work_dir)
    config = load_config(workspace.dao_dir)
    config = config.overridden(cluster=config.cluster.overridden(address=address))
    return _cluster_host(workspace.root, config, command)


def create_tmux_host_adapter(
    work_dir: StrPath = ".",
    command: str | None = None,
    *,
    session_prefix: str | None = None,
    keep_sessions: bool | None = None,
    socket: str | None = None,
) -> Host:
    """A host that runs each turn in a tmux session. What is left out comes from the config."""
    workspace = Workspace.find(work_dir)
    given = {"session_prefix": session_prefix, "keep_sessions": keep_sessions, "socket": socket}
    settings = load_config(workspace.dao_dir).tmux.overridden(**given)
    return TmuxHost(workspace.root, settings, command)


def create_process_host_adapter(work_dir: StrPath = ".", command: str | None = None) -> Host:
    """A host that gives the same files and results without tmux."""
    return ProcessHost(Workspace.find(work_dir).root, command)
