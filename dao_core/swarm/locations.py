"""Where a swarm's file is, or would be. This loads much less than the configuration does."""

import os
from pathlib import Path

from dao_core.errors import UsageError
from dao_core.workspace import StrPath, Workspace

DEFAULT_FILE = "agents.yaml"
OUTPOST_FILE = ".outpost"
"""Stands for the file of the one-agent swarm in which an agent lives on another machine."""


def project_folder(start: StrPath) -> Path:
    """The nearest folder that holds `.dao/` or is the top of a repository, else `start`."""
    folder = Path(start).resolve()
    marked = (
        f for f in (folder, *folder.parents) if (f / ".dao").is_dir() or (f / ".git").exists()
    )
    return next(marked, folder)


def config_path(given: StrPath | None = None, work_dir: StrPath = ".") -> Path:
    """`given`, else $SWARM_CONFIG, else agents.yaml here or in the project's folder.

    The path is absolute, and stands for the swarm even where there is no such file.
    """
    named = given or os.environ.get("SWARM_CONFIG")
    path = Path(work_dir, os.path.expanduser(named or DEFAULT_FILE))
    if not named and not os.path.lexists(path):
        path = project_folder(work_dir) / DEFAULT_FILE
    return Path(os.path.realpath(path))


def workspace_of(config: Path) -> Workspace:
    try:
        return Workspace.find(config.parent)
    except UsageError:
        return Workspace(config.parent.resolve())
