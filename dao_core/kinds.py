"""The one registry of the kinds of run, and how an id finds its run."""

from collections.abc import Sequence
from typing import Any

from dao_core.council.kind import PROPOSALS
from dao_core.errors import UsageError, suggest
from dao_core.evaluation.kind import EVALUATIONS
from dao_core.lanes.kind import LANES

# The package takes `Event` from here, since wording one needs the events of every kind.
from dao_core.record.events import Event as Event
from dao_core.record.journal import Journal
from dao_core.record.kind import Kind
from dao_core.swarm.kind import SWARMS
from dao_core.text import shorten
from dao_core.workspace import Workspace

_KINDS: dict[str, Kind[Any]] = {kind.name: kind for kind in (PROPOSALS, LANES, SWARMS, EVALUATIONS)}


def register(kind: Kind[Any]) -> None:
    _KINDS[kind.name] = kind


def kinds() -> list[Kind[Any]]:
    """Where an id fits runs of two kinds, the earlier kind has it."""
    return list(_KINDS.values())


def find_runs(workspace: Workspace, id: int | str | None) -> list[tuple[Kind[Any], str]]:
    """The run that `id` names, or every run without one. Their logs are not read."""
    if id is None:
        return [(kind, name) for kind in kinds() for name in kind.names(workspace)]
    typed = str(id).strip()
    fitting = [(kind, name) for kind in kinds() for name in kind.called(workspace, typed)]
    fitting = [(kind, name) for kind, name in fitting if name == typed] or fitting
    if not fitting:
        known = (name for _, name in find_runs(workspace, None))
        raise _no_such_run(typed, [name for name in known if not name[0].isdigit()])
    names = [name for kind, name in fitting if kind is fitting[0][0]]
    if len(names) > 1:
        raise UsageError(f'"{typed}" fits {len(names)} runs: {", ".join(names[-5:])}. Give more.')
    return fitting[:1]


def open_run(workspace: Workspace, id: int | str) -> tuple[Kind[Any], Journal[Any]]:
    """The run that `id` names, with its log read."""
    ((kind, name),) = find_runs(workspace, id)
    if not (journal := kind.read(workspace, name)):
        raise kind.empty_log(name)
    return kind, journal


def _no_such_run(id: str, names: Sequence[str]) -> UsageError:
    first, *others = (kind.noun for kind in kinds())
    return UsageError(
        f"There is no {first} {shorten(id, 100)}, and no {' or '.join(others)} by that name. "
        "`dao list` and `dao status` show the ids." + f" {suggest(id, names)}" * bool(names)
    )
