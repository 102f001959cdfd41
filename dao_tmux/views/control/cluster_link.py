"""The one connection by which the room reaches a workspace's machines, made when first needed."""

import threading

from dao_core.settings.loading import sound_config
from dao_core.settings.schema import ClusterConfig
from dao_core.workspace import Workspace
from dao_tmux.hosts.cluster.connection import Connection
from dao_tmux.hosts.hub_address import cluster_of


class ClusterLink:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._lock = threading.Lock()
        self._connection: Connection | None = None
        self._settings: ClusterConfig | None = None

    def connected(self) -> tuple[Connection | None, dict[str, str]]:
        """The connection, if there is a cluster, and the address of each machine that answers."""
        root = self._workspace.root
        settings = cluster_of(root, sound_config(self._workspace.dao_dir).cluster)
        with self._lock:
            if settings != self._settings or (self._connection and self._connection.is_lost):
                self.close()
                self._settings = settings
                self._connection = Connection(root, settings, 1) if settings else None
            if connection := self._connection:
                connection.client  # noqa: B018 (Only one thread may make it.)
        return connection, connection.machines() if connection else {}

    def close(self) -> None:
        connection, self._connection, self._settings = self._connection, None, None
        if connection:
            connection.close()
