"""Makes hosts. A new host is a new file and one entry in `HOSTS`."""

from collections.abc import Callable
from pathlib import Path

from dao_core.config import Config
from dao_core.config_file import load_config
from dao_core.host import Host
from dao_core.workspace import StrPath, Workspace
from dao_tmux.hosts.local import LocalHost
from dao_tmux.hosts.process import ProcessHost
from dao_tmux.hosts.tmux import TmuxHost

HOSTS: dict[str, Callable[[Path, Config], LocalHost]] = {
    "tmux": lambda root, config: TmuxHost(root, config.tmux),
    "process": lambda root, config: ProcessHost(root),
}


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
