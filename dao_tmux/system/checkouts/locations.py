"""Where checkouts are kept. Removing them needs no git, so this module loads little."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from dao_core.errors import UsageError
from dao_core.model import digest

SETUP_CACHE = "setup"
"""The owner of what `workspace.setup` installed and a later run can reuse."""


def state_home() -> Path:
    """Outside the repository, so that no tool finds the user's files by looking upward."""
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
    return state.resolve() / "dao"


def project_key(root: Path) -> str:
    """From the inode, which a renamed project keeps and a copy of it does not."""
    stat = root.stat()
    return digest(stat.st_dev, stat.st_ino)[:16]


def checkouts_folder(root: Path) -> Path:
    return state_home() / "checkouts" / project_key(root)


def remove_checkouts(root: Path, owner: str) -> None:
    folder = checkouts_folder(root)
    remove_tree(folder / owner)
    with suppress(OSError):  # Other runs may have theirs.
        folder.rmdir()


def remove_tree(path: Path) -> None:
    """Also read-only folders, such as Go leaves. No link is followed."""
    if not path.is_dir() or path.is_symlink():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    for parent, names, _ in os.walk(path):
        for folder in (Path(parent, name) for name in names):
            if not folder.is_symlink():
                with suppress(OSError):
                    folder.chmod(0o700)
    shutil.rmtree(path, ignore_errors=True)


def make_folder(checkout: Path, name: str | Path) -> Path:
    """A folder that dao is to write in. A link in the change must not lead that write elsewhere."""
    folder = checkout
    for step in Path(name).parts:
        folder /= step
        if folder.is_symlink() or folder.is_file():
            raise UsageError(
                f"{folder.relative_to(checkout)} is a link or a file in this change, and its "
                "checkout needs a folder there. Make it one, or correct `workspace` in the config."
            )
        folder.mkdir(exist_ok=True)
    return folder
