"""Dask's status pages ask for no certificate, and no setting turns their server off."""

from types import SimpleNamespace
from typing import Any


def without_pages(server: Any) -> Any:
    """The class of a Dask scheduler or worker, less its HTTP server."""

    def start_http_server(self: Any, *arguments: Any, **options: Any) -> None:
        self.http_server = SimpleNamespace(port=0)  # Dask reads this, for its log.

    return type(server.__name__, (server,), {"start_http_server": start_http_server})
