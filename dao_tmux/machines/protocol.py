"""What a machine and the hub's join server say to each other, as JSON over HTTPS."""

import re
import sys
from importlib.metadata import version

from dao_core.errors import UsageError
from dao_core.model import Model
from dao_core.version import __version__


class Versions(Model):
    """Dask sends pickles and messages that only the same versions are sure to read."""

    dao: str
    python: str
    dask: str

    @classmethod
    def here(cls) -> "Versions":
        python = f"{sys.version_info.major}.{sys.version_info.minor}"
        return cls(dao=__version__, python=python, dask=version("distributed"))

    def refuse_other(self, machine: "Versions") -> None:
        pairs = {
            "dao": (self.dao, machine.dao),
            "Python": (self.python, machine.python),
            "Dask": (self.dask, machine.dask),
        }
        for name, (ours, theirs) in pairs.items():
            if ours != theirs:
                raise UsageError(
                    f"This machine has {name} {theirs[:40]}, and the hub has version {ours}. "
                    "Install the same version on both, and run the same command."
                )


class JoinRequest(Model):
    secret: str
    name: str
    certificate: str
    token: str
    """The machine makes it, and shows it in its later calls."""
    versions: Versions


class MemberRequest(Model):
    token: str
    versions: Versions


class MemberStatus(Model):
    """The hub's answer to every request that it does not refuse."""

    is_member: bool
    scheduler_port: int = 0
    is_connected: bool = False
    unreachable_at: str | None = None
    """The worker's address, if the hub hears from it and cannot call it back."""


class Refusal(Model):
    refusal: str


def check_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,62}", name):
        raise UsageError(
            f'"{name[:70]}" cannot name a machine. Give --name up to 63 letters, digits, dots, '
            "dashes and underscores, beginning with a letter or a digit."
        )
    return name
