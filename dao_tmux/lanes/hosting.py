"""Where the turns of a lane run go."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from dao_core.errors import HostError, UsageError, suggest
from dao_core.lanes.runtime import Runtime
from dao_core.settings.schema import Config
from dao_core.workspace import Workspace
from dao_tmux.hosts.cluster.host import ClusterHost
from dao_tmux.hosts.factory import CLUSTER, HOSTS, local_host_name
from dao_tmux.hosts.hub_address import cluster_of
from dao_tmux.hosts.local import LocalHost

LaneHost = LocalHost | ClusterHost
HOST_NAMES = (*HOSTS, CLUSTER)


@dataclass(frozen=True)
class Place:
    """Its fields are those of the `Runtime` that is saved with the run."""

    host: str
    address: str | None = None
    on_other_machines: bool = False
    keep_sessions: bool = False

    @classmethod
    def asked_for(
        cls,
        workspace: Workspace,
        config: Config,
        host: str | None,
        address: str | None,
        *,
        keep_sessions: bool,
    ) -> "Place":
        """The config's `host` never sends lanes away: it ran them here before they could go."""
        if address and host not in (None, CLUSTER):
            raise UsageError(f"--address is for --host cluster, not {host}. Leave one of them out.")
        name = CLUSTER if address else host or local_host_name(config)
        if name not in HOST_NAMES:
            raise UsageError(f'Unknown host "{name}". {suggest(name, HOST_NAMES)}')
        is_away = name == CLUSTER and bool(address or cluster_of(workspace.root, config.cluster))
        return cls(name, address, is_away, keep_sessions)

    @classmethod
    def of(cls, runtime: Runtime) -> "Place":
        return cls(runtime.host, runtime.address, runtime.on_other_machines, runtime.keep_sessions)

    def applied_to(self, config: Config) -> Config:
        tmux = config.tmux.overridden(keep_sessions=self.keep_sessions or None)
        return config.overridden(tmux=tmux, cluster=config.cluster.overridden(address=self.address))

    @contextmanager
    def opened(self, workspace: Workspace, config: Config) -> Iterator[LaneHost]:
        config = self.applied_to(config)
        if self.host != CLUSTER:
            yield HOSTS[self.host](workspace.root, config)
            return
        # A cluster on loopback would take the turns that still run there for lost.
        if self.on_other_machines and not cluster_of(workspace.root, config.cluster):
            raise HostError(
                "This run's machines are out of reach. Start their hub with `dao view --control`, "
                "or set cluster.address."
            )
        with ClusterHost(workspace.root, config) as host:
            yield host
