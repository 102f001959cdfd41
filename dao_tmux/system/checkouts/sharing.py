"""Lends the user's folders of dependencies to a checkout, and copies ignored files into it."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from dao_tmux.system.checkouts.locations import make_folder
from dao_tmux.system.checkouts.repository import listed

ENVIRONMENTS = (".venv", "venv")
USUAL_FOLDERS = ("node_modules", "vendor", "bower_components", *ENVIRONMENTS)


def is_environment(folder: Path) -> bool:
    return os.path.isfile(folder / "pyvenv.cfg") or os.path.isdir(folder / "conda-meta")


def own_environment(top: Path) -> str | None:
    """The name of the project's Python environment, whether or not it is active."""
    return next((name for name in ENVIRONMENTS if is_environment(top / name)), None)


def folders_to_share(originals: Sequence[Path], names: Sequence[str] | None) -> dict[str, Path]:
    """Each name with its folder, from the first of the user's work trees that has one.

    A name also stands for the ignored folders of that name further down, as in a monorepo.
    """
    found: dict[str, Path] = {}
    for top in originals if names != () else ():
        ignored = listed(top, "--others", "--ignored", "--exclude-standard", "--directory")
        wanted = [
            name
            for name in ignored
            if Path(name).name in (names or USUAL_FOLDERS)
            or (not names and is_environment(top / name))
        ]
        for name in (*(names or filter(None, [own_environment(top)])), *wanted):
            if (top / name).is_dir():
                found.setdefault(name, top / name)
    return found


def toolchains(top: Path) -> dict[str, Path]:
    """The folders of the work tree that PATH leads into, which a mount over it would hide."""
    entries = [Path(entry).resolve() for entry in os.get_exec_path() if os.path.isabs(entry)]
    folders = [
        entry.parent if entry.name == ".bin" or is_environment(entry.parent) else entry
        for entry in entries
    ]
    return {str(f.relative_to(top)): f for f in folders if top in f.parents and f.is_dir()}


def outermost(folders: dict[str, Path]) -> dict[str, Path]:
    return {
        name: folder
        for name, folder in folders.items()
        if not any(str(parent) in folders for parent in Path(name).parents)
    }


def lend_by_links(source: Path, name: str, checkout: Path) -> None:
    """A real folder of links, so that ignore rules match it, and new entries stay in it.

    A link to the project's own code, as npm makes for a workspace, leads to the checkout's.
    """
    top, folder = source.parents[len(Path(name).parts) - 1], make_folder(checkout, name)
    if (source / "autoload.php").exists():  # Composer finds the project from its own real path.
        shutil.copytree(source, folder, symlinks=True, dirs_exist_ok=True)
        return
    _link_entries(str(source), str(folder), f"{top}/")


def _link_entries(source: str, folder: str, top: str) -> None:
    """With plain strings, since there may be thousands of packages."""
    present = set(os.listdir(folder))
    for entry in list(os.scandir(source)):
        link, target = f"{folder}/{entry.name}", entry.path
        if entry.name == ".gitignore":  # git refuses to read it through a link.
            continue
        if (entry.name.startswith("@") or entry.name == ".bin") and entry.is_dir():
            _link_entries(entry.path, str(make_folder(Path(folder), entry.name)), top)
            continue
        if entry.is_symlink():
            reached = os.path.normpath(os.path.join(source, os.readlink(entry)))
            if f"{reached}/".startswith(top):
                target = os.path.relpath(reached, source)
        if entry.name in present:
            if os.path.exists(link):
                continue
            os.unlink(link)  # It dangles once the user's folder is renamed.
        os.symlink(target, link)


def copy_into(checkout: Path, source: Path, name: str) -> bool:
    """Returns whether it was copied. What the tree itself holds is never replaced."""
    target = make_folder(checkout, Path(name).parent) / Path(name).name
    if os.path.lexists(target):
        return False
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True)
    else:
        shutil.copy2(source, target)
    return True
