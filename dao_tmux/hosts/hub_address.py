"""Finds the cluster of a project's running hub. It loads neither Dask nor asyncio."""

from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from dao_core.record.locks import is_claimed
from dao_core.settings.schema import ClusterConfig
from dao_tmux.system.checkouts.locations import project_key, state_home

START_HUB = "Start it with `dao view --control`, wait until `dao machines list` shows them back"
HUB_IS_DOWN = f"The hub of this project's machines is not running. {START_HUB}"
LOOPBACK_WARNING = (
    "No machine has joined and cluster.address is not set, so the turns run on this machine. "
    "`dao machines invite` adds another."
)


class HubFiles:
    """A hub's keys are kept outside the project, where no seat's checkout has them."""

    def __init__(self, root: Path) -> None:
        self.folder = state_home() / "hubs" / project_key(root)
        self.lock = self.folder / "hub.lock"
        """The hub holds it for as long as it runs."""
        self.address = self.folder / "cluster.json"
        """How a command of this user reaches the hub. It is there while a machine is a member."""


def uses_hub(root: Path, settings: ClusterConfig) -> bool:
    """Whether the cluster's turns are for joined machines, even if the hub is down now."""
    return not settings.address and HubFiles(root).address.exists()


def is_on_loopback(root: Path, settings: ClusterConfig) -> bool:
    return not (settings.address or uses_hub(root, settings))


def cluster_of(root: Path, settings: ClusterConfig) -> ClusterConfig | None:
    """The configured cluster, or else the running hub's. Nothing is started."""
    if settings.address:
        return settings
    files = HubFiles(root)
    if is_claimed(files.lock):
        with suppress(OSError, ValidationError):
            hub = ClusterConfig.model_validate_json(files.address.read_bytes())
            return settings.overridden(address=hub.address, tls=hub.tls)
    return None
