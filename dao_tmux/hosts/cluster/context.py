"""Where on a worker one coordinator's turns and checkouts are kept, and which host runs them."""

import json
import os
import shutil
import socket
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import dao_core
from dao_core.model import digest
from dao_core.settings.schema import TmuxConfig
from dao_core.turns.host import TurnSpec
from dao_core.workspace import Workspace
from dao_tmux.hosts.cluster.receiving import RunCheckouts
from dao_tmux.hosts.cluster.shared_host import SharedHost
from dao_tmux.hosts.local import LocalHost
from dao_tmux.hosts.process import ProcessHost
from dao_tmux.hosts.tmux import TmuxHost

PACKAGE = "{{dao_core}}"
"""Stands for the folder of our data files, which differs from machine to machine."""
PACKAGE_HERE = str(Path(dao_core.__file__).parent)
_TURNS = ".dao/tmux/cluster"

_shared_hosts: dict[tuple[str, Path, str, str], SharedHost] = {}


def origin_of(root: Path) -> str:
    return digest(socket.gethostname(), root)[:12]


@dataclass(frozen=True)
class Context:
    """What every turn of one coordinator has in common."""

    origin: str
    session: str
    work_dir: str | None
    tmux: dict[str, Any]
    version: str

    @property
    def root(self) -> Path:
        return Path(self.work_dir or ".").expanduser().resolve()

    @property
    def turns_folder(self) -> Path:
        return self.root / _TURNS / self.origin

    @property
    def shared_host(self) -> SharedHost:
        key = (self.origin, self.root, Workspace(self.root).identity(), json.dumps(self.tmux))
        return _shared_hosts.get(key) or _shared_hosts.setdefault(key, SharedHost(self.host()))

    def host(self) -> LocalHost:
        if not shutil.which("tmux"):
            return ProcessHost(self.root)
        is_ours = self.origin == origin_of(self.root)
        owner = self.root if is_ours else self.root / self.origin
        return TmuxHost(self.root, TmuxConfig.model_validate(self.tmux), owner=owner)

    def checkouts(self, owner: str) -> RunCheckouts:
        """The name keeps it apart from other coordinators' runs, and from the worker's own."""
        is_ours = self.origin == origin_of(self.root)
        return RunCheckouts(self.root, owner if is_ours else f"from-{self.origin}-{owner}")

    def localised(self, spec: TurnSpec) -> TurnSpec:
        words = [word.replace(PACKAGE, PACKAGE_HERE) for word in spec.argv or ()]
        argv = (os.path.expanduser(words[0]), *words[1:]) if words else None
        folder = Path(spec.output_dir).parts[2:]  # Without `.dao/tmux`.
        output_dir = Path(_TURNS, self.origin, *folder)
        return replace(spec, argv=argv, output_dir=str(output_dir))
