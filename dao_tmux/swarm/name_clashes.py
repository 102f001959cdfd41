"""Keeps two files of one project from sharing a swarm, whose record goes by its name."""

from dao_core.errors import UsageError
from dao_tmux.swarm.instance import SwarmInstance, saved_instance

_RENAME = "give this one another name, with `name` under `swarm`"


def refuse_other_files_swarm(instance: SwarmInstance) -> None:
    """A file that has only been renamed or moved goes on with its swarm."""
    if (other := _other_file(instance)) and (instance.workspace.root / other).exists():
        raise UsageError(
            f'The swarm "{instance.name}" was last up from {other}. Name that file with -c, '
            f"or {_RENAME}."
        )


def refuse_takeover(instance: SwarmInstance) -> None:
    """`up` may take over a name only from a swarm that is down and has nothing queued."""
    before = saved_instance(instance.config)
    has_moved = before and (before.label, before.home) != (instance.label, instance.home)
    if before and has_moved and _is_up(before):
        raise UsageError(
            f'This file\'s swarm is up as "{before.name}", and its name or root has changed since. '
            "Run `dao swarm down` first."
        )
    if not (other := _other_file(instance)):
        return
    if _is_up(instance):
        raise UsageError(
            f'A swarm named "{instance.name}" is up from {other}. Take that one down, or {_RENAME}.'
        )
    has_mail = any(agent.queued_mail for agent in instance.state.agents.values())
    if has_mail and (instance.workspace.root / other).exists():
        raise UsageError(
            f'A swarm named "{instance.name}", from {other}, has mail queued. '
            f"Clear that, or {_RENAME}."
        )


def _is_up(instance: SwarmInstance) -> bool:
    with instance.reading() as state:
        return bool(state.afar() or instance.panes())


def _other_file(instance: SwarmInstance) -> str | None:
    with instance.reading() as state:
        config = state.started.config if state.started else None
    return None if config == instance.workspace.relative(instance.config) else config
