"""A checkout that is ready, and how a program is run in it."""

import json
import os
import shutil
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

from dao_core.turns.host import Purpose
from dao_core.workspace import Workspace, write_whole
from dao_tmux.system.checkouts.locations import make_folder
from dao_tmux.system.checkouts.sharing import ENVIRONMENTS, is_environment
from dao_tmux.system.programs import run_program

_STARTUP = Path(__file__).with_name("startup")
_READY = "ready.json"


@dataclass(kw_only=True)
class Prepared:
    path: str
    notes: str
    """A folder beside it, for what the turn is not to see."""
    originals: list[str]
    """The user's work tree, and then the main one if that is a linked worktree."""
    folder: str
    purpose: Purpose
    mounted: bool
    """Bubblewrap shows it at the user's own path."""
    binds: list[str] = field(default_factory=list)
    """Bubblewrap's arguments that keep git working while the user's `.git` is covered."""
    shared: dict[str, str] = field(default_factory=dict)
    discards_writes: bool = False
    supplied: list[str] = field(default_factory=list)
    """The paths that are there by `workspace`, and so are no change."""
    installed: list[str] = field(default_factory=list)
    """Those of them that `setup` wrote."""
    reused: dict[str, str] = field(default_factory=dict)
    """Those of them that are overlays on an earlier install, each with its folder."""
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def load(cls, notes: Path) -> "Prepared | None":
        """None until it is saved, so a checkout that a crash left half made is made again."""
        try:
            found = cls(**json.loads((notes / _READY).read_bytes()))
        except (OSError, ValueError, TypeError):
            return None
        return found if os.path.isdir(found.path) else None

    def save(self) -> None:
        write_whole(Path(self.notes, _READY), json.dumps(asdict(self)).encode())

    @property
    def top(self) -> Path:
        return Path(self.originals[0])

    @property
    def seen_at(self) -> Path:
        """A worker keeps the real path, since it may hand that to a program outside the mount."""
        return self.top if self.mounted and self.purpose != "worker" else Path(self.path)

    @property
    def cwd(self) -> Path:
        return self.seen_at / self.folder

    def environment(self, given: Mapping[str, str]) -> dict[str, str]:
        """The variables that lead programs and imports to the checkout."""
        if self.purpose == "agent":
            return {}
        path = [self._moved(entry) for entry in os.get_exec_path(given)]
        env = {"VIRTUAL_ENV": self._moved(given["VIRTUAL_ENV"])} if "VIRTUAL_ENV" in given else {}
        if self.has_own_environment:
            env["VIRTUAL_ENV"] = str(self.seen_at / ".venv")
            path.insert(0, str(self.seen_at / ".venv/bin"))
        elif self.purpose != "command" and (name := self._shared_environment):
            is_first = "VIRTUAL_ENV" not in env  # One that the user has activated keeps its place.
            env.setdefault("VIRTUAL_ENV", str(self.seen_at / name))
            path.insert(0 if is_first else len(path), str(self.seen_at / name / "bin"))
        if uncovered := self.originals[self.mounted :]:
            env["PYTHONPATH"] = os.pathsep.join(
                filter(None, [str(_STARTUP), given.get("PYTHONPATH")])
            )
            env["DAO_IMPORT_FROM"] = str(self.top if self.mounted else self.path)
            env["DAO_IMPORT_NOT_FROM"] = "\n".join(uncovered)
        return env | {"PATH": os.pathsep.join(path)}

    @property
    def has_own_environment(self) -> bool:
        return ".venv" in self.installed

    @property
    def _shared_environment(self) -> str | None:
        shared = (name for name in ENVIRONMENTS if name in self.shared)
        return next((name for name in shared if is_environment(Path(self.shared[name]))), None)

    def wrapper(
        self, workspace: Workspace | None = None, *, is_setup: bool = False, cwd: Path | None = None
    ) -> list[str]:
        """What goes before a command that needs the mounts and no sandbox."""
        if not self.mounted:
            return []
        own = ["--unshare-pid", "--proc", "/proc"] if is_setup else []  # Others' keys are in /proc.
        mounts = self._mounts("--bind", is_setup=is_setup)
        if workspace and self._covers(workspace.turns_dir):
            mounts += ["--bind", str(workspace.turns_dir), str(workspace.turns_dir)]
        bwrap = shutil.which("bwrap") or "bwrap"
        cwd = cwd or (self.seen_at if is_setup else self.cwd)
        return [bwrap, "--dev-bind", "/", "/", *own, *mounts, "--chdir", str(cwd), "--"]

    def can_be_mounted(self) -> bool:
        """It depends on bubblewrap's version, the kernel and the file systems, so it is tried."""
        program, *arguments = self.wrapper(cwd=self.seen_at)
        return not run_program(program, [*arguments, "/bin/sh", "-c", ":"]).status

    def sandbox_mounts(self, workspace: Workspace) -> list[str]:
        """What a sandbox adds to its own. Only a check may write, and only in its own checkout."""
        bind = "--bind" if self.purpose == "check" else "--ro-bind"
        run = str(Path(self.notes).parent)
        mounts = ["--ro-bind", run, run, bind, self.path, self.path]
        private = [workspace.turns_dir, workspace.dao_dir / "record"]
        if self.mounted:
            hidden = [
                word for each in private if self._covers(each) for word in ("--tmpfs", str(each))
            ]
            mounts += [*self._mounts(bind), *hidden]
        return mounts

    def _covers(self, folder: Path) -> bool:
        """If so, the checkout gets a folder there to mount on."""
        if covered := folder.is_relative_to(self.top):
            make_folder(Path(self.path), folder.relative_to(self.top))
        return covered

    def _mounts(self, bind: str, *, is_setup: bool = False) -> list[str]:
        mounts = [bind, self.path, str(self.top), *self.binds]
        for name, source in self.reused.items():
            mounts += ["--overlay-src", source, "--tmp-overlay", str(self.top / name)]
        for number, (name, source) in enumerate(self.shared.items()):
            # What `setup` writes in a shared folder lands in the checkout's, as a layer over it.
            layer = str(make_folder(Path(self.path), name))
            for top in [self.seen_at] if is_setup else {self.seen_at, self.top}:
                if not self.discards_writes:
                    mounts += [bind, source]
                elif is_setup:
                    work = str(make_folder(Path(self.notes), f"overlay-{number}"))
                    mounts += ["--overlay-src", source, "--overlay", layer, work]
                else:
                    mounts += ["--overlay-src", source, "--overlay-src", layer, "--tmp-overlay"]
                mounts.append(str(top / name))
        return mounts

    def _moved(self, entry: str) -> str:
        if self.mounted or not Path(entry).is_relative_to(self.top):
            return entry
        moved = self.path / Path(entry).relative_to(self.top)
        return str(moved) if moved.exists() else entry
