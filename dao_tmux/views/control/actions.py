"""Carries out what a person asks for in the control room, by the calls that the commands make."""

from collections.abc import Callable, Mapping

from dao_core.errors import UsageError, suggest
from dao_core.model import Model
from dao_core.view.actions import Action
from dao_core.workspace import Workspace


class Done(Model):
    message: str
    text: str | None = None
    format: str | None = None


_ACTIONS: dict[str, Callable[..., Done]] = {}


def perform(workspace: Workspace, name: str, arguments: Mapping[str, object]) -> Done:
    """Blocks until it is done, so a server calls it in a thread. A refusal is a `DaoError`."""
    if name not in _ACTIONS:
        raise UsageError(f'There is no action "{name}". {suggest(name, _ACTIONS)}')
    return _ACTIONS[name](workspace, **arguments)


def problems_of(error: Exception) -> list[dict[str, str | None]]:
    """A refusal as the page gets it. A problem with no field is about the whole action."""
    return [{"field": getattr(error, "field", None), "text": str(error)}]


def workspace_actions(workspace: Workspace) -> list[Action]:
    """Those that belong to no run."""
    return []


def template_entries(workspace: Workspace) -> list[dict[str, object]]:
    """The workspace's `templates`, as the page gets them."""
    return []


def proposed_entries(workspace: Workspace) -> list[dict[str, object]]:
    """The workspace's `proposed`, as the page gets them."""
    return []
