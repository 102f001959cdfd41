"""Finds what an ID names. A new kind is a `Subject` and an entry here."""

from collections.abc import Callable

from dao_core.errors import UsageError
from dao_core.workspace import Workspace
from dao_tmux.watch import lanes, proposal
from dao_tmux.watch.subject import Subject

_KINDS: tuple[Callable[[Workspace, str], Subject | None], ...] = (lanes.named, proposal.named)
"""Each answers None to an ID that is not of its kind."""


def open_subject(workspace: Workspace, id: str | None) -> Subject:
    if id is None:
        for usual in (proposal.running, lanes.running, proposal.latest, lanes.latest):
            if found := usual(workspace):
                return found
        raise UsageError('There is no proposal yet. Start with `dao deliberate "TITLE"`.')
    for kind in _KINDS:
        if subject := kind(workspace, id.strip()):
            return subject
    raise UsageError(f'"{id}" is not an id. `dao list` and `dao lanes list` show the ids.')
