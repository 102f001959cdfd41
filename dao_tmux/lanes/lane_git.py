"""Calls git for a lane, whatever the user's settings would have it do."""

import os
from collections.abc import Sequence
from pathlib import Path

from dao_tmux.system.git import run_git

PATIENCE_S = 1800
# The user's signing key is for their own commits. gc would lock out the other lanes.
SETTINGS = (
    "core.fsmonitor=false",
    "core.sparseCheckout=false",
    "core.ignoreStat=false",
    "core.safecrlf=false",
    "submodule.recurse=false",
    "commit.gpgSign=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "rerere.enabled=false",
    "user.name=dao",
    "user.email=dao@localhost",
)
PATHS_ON_STDIN = ("--pathspec-from-file=-", "--pathspec-file-nul")


def git(folder: Path, *arguments: str) -> str:
    printed = run_git(folder, *arguments, settings=SETTINGS, timeout_s=PATIENCE_S)
    return printed.decode(errors="backslashreplace").removesuffix("\n")


def reset_paths(folder: Path, commit: str, paths: Sequence[str], index: Path | None = None) -> None:
    """Stages these paths as the commit has them, or lacks them."""
    command = ("--literal-pathspecs", "reset", "-q", commit, *PATHS_ON_STDIN)
    names = b"\0".join(map(os.fsencode, paths))
    run_git(folder, *command, settings=SETTINGS, index=index, stdin=names)
