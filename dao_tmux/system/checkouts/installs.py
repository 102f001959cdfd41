"""Keeps what `workspace.setup` installed, for the other worktrees of a run of lanes."""

import json
import os
import posixpath
import re
import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from dao_core.errors import Interrupted
from dao_core.model import digest
from dao_core.workspace import write_whole
from dao_tmux.system.checkouts.locations import make_folder, remove_tree
from dao_tmux.system.checkouts.lock_files import is_manifest
from dao_tmux.system.checkouts.prepared import Prepared
from dao_tmux.system.checkouts.reads import read_during
from dao_tmux.system.checkouts.repository import SUBMODULE, listed
from dao_tmux.system.checkouts.setup import Runner, copy_installed
from dao_tmux.system.checkouts.sharing import USUAL_FOLDERS

_RECORD = "install.json"
_MOST_KEPT = 8
_BY_PRODUCTS = (".egg-info", "__pycache__")


@dataclass(frozen=True)
class _Install:
    installed: list[str]
    inputs: dict[str, str]
    """The files and folders that it depends on, each with a digest of what that held."""
    place: str
    """The path at which `setup` saw its checkout."""
    naming_place: list[str]
    """The text files and links that hold that path, as a Python environment's do."""
    is_movable: bool
    """False if a binary file holds it, which cannot be rewritten."""


class Installs:
    """Each is found by its manifests, and then by what it read. One process uses the folder."""

    def __init__(self, folder: Path, owner: str) -> None:
        self.folder, self.owner = folder, owner
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def provide(
        self,
        checkout: Prepared,
        argv: Sequence[str],
        set_up: Callable[[Runner], None],
        stopped: Callable[[], bool],
    ) -> None:
        """Reuses an install if nothing that it depends on differs, and otherwise calls `set_up`."""
        held = _contents(Path(checkout.path))
        manifests = [(name, blob) for name, blob in held.items() if is_manifest(name)]
        key = digest(*argv, sorted(checkout.shared), checkout.discards_writes, *manifests)[:16]
        while True:
            with self._alone(key, stopped):
                if not (install := _load(self.folder / key)):
                    if len(list(self.folder.glob("*"))) >= _MOST_KEPT:
                        break
                    return _install_and_keep(checkout, held, set_up, self.folder / key)
            if (inputs := {name: held.get(name) for name in install.inputs}) != install.inputs:
                key = digest(key, *inputs.items())[:16]
            elif install.is_movable or install.place in _places_of(checkout):
                return _reuse(install, self.folder / key / "files", checkout)
            else:
                break
        return set_up(lambda run: run())

    @contextmanager
    def _alone(self, key: str, stopped: Callable[[], bool]) -> Iterator[None]:
        while not self._locks[key].acquire(timeout=0.1):
            if stopped():
                raise Interrupted("Interrupted while workspace.setup was running.")
        try:
            yield
        finally:
            self._locks[key].release()


def _contents(path: Path) -> dict[str, str]:
    """The mode and object of each tracked file, and a digest of the names in each folder."""
    rows = (row.split("\t", 1) for row in listed(path, "--stage"))
    files = {name: facts for facts, name in rows}
    folders: dict[str, set[str]] = defaultdict(set, {".": set()})
    for name in files:
        while name:
            name, entry = posixpath.split(name)
            folders[name or "."].add(entry)
    return files | {f"{name}/": digest(*sorted(each))[:16] for name, each in folders.items()}


def _load(kept: Path) -> _Install | None:
    with suppress(OSError, ValueError, TypeError):
        return _Install(**json.loads((kept / _RECORD).read_bytes()))
    return None


def _install_and_keep(
    checkout: Prepared, held: dict[str, str], set_up: Callable[[Runner], None], kept: Path
) -> None:
    path, inputs = Path(checkout.path), {n for n in held if held[n].startswith(SUBMODULE)}
    set_up(lambda run: inputs.update(read_during(run, path, held)))
    if not _are_dependencies(checkout.installed):  # A build may only ask whether a file is there.
        inputs.update(name for name in held if name.endswith("/"))
    remove_tree(kept)
    (files := kept / "files").mkdir(parents=True)
    copy_installed(path, files, [*checkout.installed, *checkout.shared])
    place = str(checkout.seen_at)
    naming = dict(_naming(files, place))
    install = _Install(
        installed=checkout.installed,
        inputs={name: held[name] for name in sorted(inputs)},
        place=place,
        naming_place=list(naming),
        is_movable=all(naming.values()),
    )
    write_whole(kept / _RECORD, json.dumps(asdict(install)).encode())


def _are_dependencies(names: Collection[str]) -> bool:
    written = [name for name in names if not name.endswith(_BY_PRODUCTS)]
    return bool(written) and all(Path(name).name in USUAL_FOLDERS for name in written)


def _naming(files: Path, place: str) -> Iterator[tuple[str, bool]]:
    """What holds the path, and whether it is text. Python corrects that of a `.pyc` by itself."""
    for path in (Path(at, name) for at, inner, names in os.walk(files) for name in inner + names):
        if path.is_symlink():
            content = os.fsencode(os.readlink(path))
        else:
            content = path.read_bytes() if path.suffix != ".pyc" and path.is_file() else b""
        if os.fsencode(place) in content:
            yield str(path.relative_to(files)), b"\0" not in content


def _places_of(checkout: Prepared) -> list[str]:
    return [str(checkout.seen_at), *checkout.originals[: checkout.mounted]]


def _reuse(install: _Install, files: Path, checkout: Prepared) -> None:
    path, place = Path(checkout.path), str(checkout.seen_at)
    checkout.installed = list(install.installed)
    must_move = install.is_movable and install.place != place and bool(install.naming_place)
    if checkout.mounted and checkout.purpose == "check" and not must_move:
        _lay_over(checkout, files)
    names = [name for name in (*install.installed, *checkout.shared) if name not in checkout.reused]
    copy_installed(files, path, names)
    old = re.compile(re.escape(os.fsencode(install.place)) + rb"(?![\w.-])")

    def moved(content: bytes) -> bytes:
        return old.sub(lambda _: os.fsencode(place), content)

    for name in install.naming_place if must_move else ():
        source, copy = files / name, path / name
        copy.unlink()
        if source.is_symlink():
            copy.symlink_to(os.fsdecode(moved(os.fsencode(os.readlink(source)))))
        else:
            copy.write_bytes(moved(source.read_bytes()))
            copy.chmod(source.stat().st_mode)


def _lay_over(checkout: Prepared, files: Path) -> None:
    """A check's writes need not last, so it gets the folders as overlays where those work."""
    folders = {
        name: str(files / name)
        for name in checkout.installed
        if (files / name).is_dir() and not (files / name).is_symlink()
    }
    for name in folders:
        make_folder(Path(checkout.path), name)
    if folders and replace(checkout, reused=folders).can_be_mounted():
        checkout.reused = folders
