"""What `up` saves of a swarm for later commands, and how it follows a checkout that has moved."""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path

from dao_core.model import digest
from dao_core.settings.loading import sound_config
from dao_core.swarm.journals import unread_journal
from dao_core.swarm.locations import workspace_of
from dao_core.workspace import Workspace, write_whole
from dao_tmux.hosts.tmux_server import TmuxServer, owner_mark


@dataclass(frozen=True)
class Snapshot:
    name: str
    root: str
    swarm: str
    """The resolved configuration, as JSON."""
    socket: str | None = None
    owner: str | None = None
    """The identity of the checkout that saved it. Release 0.1 saved none."""
    inherited: tuple[str, ...] = ()
    """The other identities under which agents of this checkout were started."""
    version: str | None = None
    """The release that wrote `swarm`. Those before 0.3 saved none."""

    def save(self, config: Path) -> None:
        owned = replace(self, owner=workspace_of(config).identity())
        write_private(snapshot_path(config), json.dumps(asdict(owned)).encode())


def read_snapshot(config: Path) -> Snapshot | None:
    """A snapshot that came along in a move is taken over. One that was copied is not ours."""
    path = snapshot_path(config)
    if (saved := _load(path)) and saved.owner in (None, workspace_of(config).identity()):
        return saved
    for earlier in path.parent.glob("*.json"):
        if (saved := _load(earlier)) and (moved := _after_move(saved, config)):
            moved.save(config)
            if earlier != path:
                earlier.unlink(missing_ok=True)
            return moved
    return None


def server_of(workspace: Workspace, snapshot: Snapshot | None) -> TmuxServer:
    """Every terminal gets the server that the swarm was started on."""
    server = TmuxServer(workspace.root, None, snapshot.inherited if snapshot else ())
    if snapshot and snapshot.socket and os.path.exists(snapshot.socket):
        server.options = ["-S", snapshot.socket]
    elif socket := sound_config(workspace.dao_dir).tmux.socket:
        server.options = ["-L", socket]
    return server


def snapshot_path(config: Path) -> Path:
    return workspace_of(config).scratch_dir / "swarm" / f"{digest(config)[:16]}.json"


def write_private(path: Path, content: bytes, mode: int = 0o600) -> None:
    """Others cannot read the file even while it is written, since it may hold secrets."""
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, content, mode)


def _load(path: Path) -> Snapshot | None:
    with suppress(OSError, ValueError, TypeError):
        saved = dict(json.loads(path.read_bytes()))
        return Snapshot(**{f.name: saved[f.name] for f in fields(Snapshot) if f.name in saved})
    return None


def _after_move(saved: Snapshot, config: Path) -> Snapshot | None:
    """The snapshot with the paths of this place, if it is this file's and its agents are ours."""
    workspace, swarm = workspace_of(config), json.loads(saved.swarm)
    name = workspace.relative(config)
    if not swarm["path"].endswith(f"/{name}"):
        return None
    journal = unread_journal(workspace, saved.name)
    journal.refresh()
    if not journal.state.started or journal.state.started.config != name:
        return None
    former = Path(swarm["path"].removesuffix(name))
    marks = {
        pane.owner
        for pane in server_of(workspace, saved).panes()
        if not pane.dead and _came_along(pane.pid, former, workspace.root)
    }
    identities = filter(None, [saved.owner, str(former), *saved.inherited])
    inherited = tuple(identity for identity in identities if owner_mark(identity) in marks)
    if not inherited and saved.owner != workspace.identity():
        return None

    def moved(path: str) -> str:
        if os.path.exists(path) and not Path(path).is_relative_to(former):
            return path
        return os.path.normpath(workspace.root / os.path.relpath(path, former))

    swarm |= {"path": str(config), "root": moved(swarm["root"])}
    for agent in swarm.get("agents", {}).values():
        if not agent.get("host"):
            agent["workdir"] = moved(agent["workdir"])
    return replace(saved, root=swarm["root"], swarm=json.dumps(swarm), inherited=inherited)


def _came_along(pid: int, former: Path, root: Path) -> bool:
    """Whether a process works in this checkout, or in one that left for another disk."""
    import psutil  # It is slow to load, and only a move needs it.

    with suppress(psutil.Error, OSError):
        cwd = Path(psutil.Process(pid).cwd())
        if cwd.is_relative_to(former):
            return not former.exists()
        return cwd.is_relative_to(root)
    return False
