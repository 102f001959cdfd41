"""Serves the control room until it is interrupted."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from dao_tmux.views.control.hub import Hub, workspace_at
from dao_tmux.views.control.routes import application
from dao_tmux.views.web.server import Network, serve_guarded

__all__ = ["Network", "serve"]


def serve(
    folder: Path, run_id: str | None, network: Network, on_ready: Callable[[str], object]
) -> None:
    """The run that `run_id` names is in the room with its seats, however old it is."""
    hub = Hub(workspace_at(folder))
    if run_id is not None:
        hub.home.open(run_id)
    try:
        serve_guarded(partial(application, hub), "/control", network, on_ready, control=True)
    finally:
        hub.close()
