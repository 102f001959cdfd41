"""How a viewer asks for the output of a turn that runs on another machine.

A request is an empty file with the turn's key for a name. The coordinator copies what is new and
removes the file. A viewer asks each time that it looks, so one that has died is sent nothing more.
"""

import os
import re
import time
from collections.abc import Collection
from contextlib import suppress

from dao_core.workspace import Workspace

REMOTE = "remote"
"""This file in a turn's folder says that the others are copies."""
_KEY = re.compile(r"[0-9a-f]{32}")
_ANSWER_S = 5
_LOOK_S = 0.02


class OutputRequests:
    def __init__(self, workspace: Workspace) -> None:
        self._folder = workspace.turns_dir / ".wanted"

    def make(self, key: str) -> None:
        with suppress(OSError):  # It is there already, or the viewer may only read.
            if _KEY.fullmatch(key) and not self._folder.is_symlink():
                self._folder.mkdir(exist_ok=True)
                (self._folder / key).touch(exist_ok=False)

    def open(self) -> list[str]:
        with suppress(OSError):
            if not self._folder.is_symlink():
                return list(filter(_KEY.fullmatch, os.listdir(self._folder)))
        return []

    def close(self, key: str) -> None:
        with suppress(OSError):
            (self._folder / key).unlink()

    def wait_for(self, keys: Collection[str]) -> None:
        """Until all are answered, or none has been for a few seconds."""
        left, give_up = set(keys), time.monotonic() + _ANSWER_S
        while left and time.monotonic() < give_up:
            time.sleep(_LOOK_S)
            if (still := left.intersection(self.open())) != left:
                left, give_up = still, time.monotonic() + _ANSWER_S
