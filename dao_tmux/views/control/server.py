"""Serves the control room until it is interrupted."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from dao_tmux.machines.hub.supervisor import supervising_hub
from dao_tmux.views.control.control_room import ControlRoom, workspace_at
from dao_tmux.views.control.routes import application
from dao_tmux.views.web.server import Network, serve_guarded

__all__ = ["Network", "serve"]


def serve(
    folder: Path, run_id: str | None, network: Network, on_ready: Callable[[str], object]
) -> None:
    """The run that `run_id` names is in the room with its seats, however old it is."""
    workspace = workspace_at(folder)
    control_room = ControlRoom(workspace)
    if run_id is not None:
        control_room.home.open(run_id)

    def ready(url: str) -> None:
        """By now the address has been accepted for the page, so machines may have it too."""
        cleanup.enter_context(supervising_hub(workspace.root, network.listen))
        on_ready(url)

    with ExitStack() as cleanup:
        cleanup.callback(control_room.close)
        serve_guarded(partial(application, control_room), "/control", network, ready, control=True)
