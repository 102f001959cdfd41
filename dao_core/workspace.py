"""Where things are in a `.dao/` folder, and what git is told about them."""

import os
import secrets
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from dao_core.errors import UsageError

StrPath = str | os.PathLike[str]

LOG, SEAL = "events.jsonl", "seal"
CONFIG_SCHEMA_FILE = "config.schema.json"

_IGNORED_FILES = ("stderr.log", "*.tmp")
_ALWAYS_IGNORED = ("/tmux/", "/scratch/", *_IGNORED_FILES)
_RECORD_IGNORED = "/record/"
_RECORD_ATTRIBUTES = "/record/** -text -filter -ident -working-tree-encoding"


@dataclass(frozen=True)
class Workspace:
    root: Path
    """The folder that holds `.dao/`."""
    within: str = ""
    """The folder in the record of a run that has runs of its own, such as an evaluation."""

    @classmethod
    def find(cls, start: StrPath = ".") -> "Workspace":
        folder = Path(start).resolve()
        if not folder.is_dir():
            raise UsageError(f"There is no folder {folder}. Check the path.")
        for candidate in (folder, *folder.parents):
            if (candidate / ".dao").is_dir():
                return cls(candidate)
        raise UsageError(f"There is no .dao/ in {folder} or above it. Run `dao init` first.")

    def identity(self) -> str:
        """Stays the same when the folder is renamed or moved on its disk, and differs in a copy."""
        try:
            stat = self.root.stat()
        except OSError:
            return str(self.root)
        return f"{stat.st_dev}:{stat.st_ino}"

    @property
    def dao_dir(self) -> Path:
        return self.root / ".dao"

    @property
    def config_schema(self) -> Path:
        """What `dao init` writes for editors."""
        return self.dao_dir / CONFIG_SCHEMA_FILE

    @property
    def turns_dir(self) -> Path:
        return self.dao_dir / "tmux"

    @property
    def scratch_dir(self) -> Path:
        """Locks and caches: nothing that cannot be made again."""
        return self.dao_dir / "scratch" / self.within

    def record_dir(self, kind: str) -> Path:
        return self.dao_dir / "record" / self.within / kind

    def relative(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def as_recorded(self, path: Path) -> str:
        """Within another run it is relative to that run's folder, so that it holds in a copy."""
        top = self.dao_dir / "record" / self.within if self.within else self.root
        return path.relative_to(top).as_posix()

    def tell_git(self, *, commit_record: bool) -> None:
        """Keep our lines in `.gitignore` and `.gitattributes` current. Other lines stay."""
        if commit_record:
            _keep_lines(self.dao_dir / ".gitignore", _ALWAYS_IGNORED, drop=_RECORD_IGNORED)
        else:
            _keep_lines(self.dao_dir / ".gitignore", (*_ALWAYS_IGNORED, _RECORD_IGNORED))
        _keep_lines(self.dao_dir / ".gitattributes", (_RECORD_ATTRIBUTES,))


def holds_record(folder: Path) -> bool:
    """A switch of branch leaves a run's folder behind, with only the files that git ignores."""
    if os.path.exists(f"{folder}/{LOG}"):
        return True
    names = (name for _, _, files in os.walk(folder) for name in files)
    return any(not any(fnmatch(name, ignored) for ignored in _IGNORED_FILES) for name in names)


def repository_top(folder: Path) -> Path | None:
    return next((top for top in (folder, *folder.parents) if (top / ".git").exists()), None)


def shown(path: Path) -> str:
    """A path as the user would type it here."""
    return os.path.relpath(path)


def write_whole(path: Path, content: bytes, mode: int = 0o666) -> None:
    """Readers see the old content or the new, never a part. `mode` holds from the first byte."""
    partial = path.with_name(f"{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        with open(partial, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            stream.write(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _keep_lines(path: Path, wanted: tuple[str, ...], drop: str = "\n") -> None:
    present = path.read_bytes().splitlines() if path.exists() else []
    lines = [line for line in present if line != drop.encode()]
    lines += [line.encode() for line in wanted if line.encode() not in present]
    if lines != present:
        write_whole(path, b"\n".join(lines) + b"\n")
