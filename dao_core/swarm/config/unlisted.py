"""The agents that no file lists: those that an agent has spawned, or a person has added."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from dao_core.errors import FieldError, UsageError
from dao_core.settings.catalog import Catalog, load_catalog
from dao_core.settings.profiles import Template
from dao_core.swarm.config.agent_types import agent_types, type_from
from dao_core.swarm.config.model import Agent, Swarm
from dao_core.swarm.config.report import Report
from dao_core.swarm.config.resolve import Resolver
from dao_core.swarm.config.schema import NAME, NAME_RULE, RESERVED, AgentKeys, DefaultKeys
from dao_core.swarm.events import KeptTemplate, Spawned

_OF_ONE_TYPE = {"command", "capture", "boot_delay_ms", "resume_args", "resume_command"}


def spawned_agent(
    swarm: Swarm,
    parent: str,
    name: str,
    kind: str | None = None,
    prompt: str = "",
    catalog: Catalog | None = None,
) -> Agent:
    """A spawned agent works in its parent's folder, and may message only its parent.

    `kind` is a type or a template, by default the parent's. The caps are the caller's to enforce.
    """
    above = swarm.agents[parent]
    own = AgentKeys().overridden(type=kind or above.type, can_talk_to=[parent], first_prompt=prompt)
    report = Report(f'Cannot spawn "{name}"')
    agent = _resolve(swarm, catalog or Catalog(), name, own, above.workdir, report)
    report.close()
    return replace(agent, worktree=above.worktree, parent=parent, depth=above.depth + 1)


def added_agent(swarm: Swarm, catalog: Catalog, name: str, own: AgentKeys, workdir: Path) -> Agent:
    """A refusal is a `FieldError` that names the key."""
    report = Report("")
    agent = _resolve(swarm, catalog, name, own, workdir, report)
    for problem in report.problems:
        raise FieldError(str(problem.key[-1]), str(replace(problem, key=())))
    return replace(agent, is_added=True)


def with_recorded(swarm: Swarm, unlisted: Sequence[Spawned], dao_dir: Path) -> Swarm:
    """An agent whose type or parent has been taken out of the files is left out."""
    catalog = load_catalog(dao_dir) if unlisted else Catalog()
    for made in unlisted:
        with suppress(UsageError):
            swarm = with_spawned(swarm, _recorded_agent(swarm, catalog, made))
    return swarm


def _recorded_agent(swarm: Swarm, catalog: Catalog, made: Spawned) -> Agent:
    """Works an agent out again from its event, with its template as that was then."""
    name = made.member.name
    if made.template:
        template = Template(**made.template.model_dump())
        if template.agent not in catalog.profiles:
            raise UsageError(f'{name} is a "{template.agent}", and that profile has gone.')
        kept = type_from(catalog, made.kind, template, swarm.declared_types)
        swarm = swarm.overridden(types=swarm.types | {made.kind: kept})
        catalog = replace(catalog, templates={made.kind: template})
    elif made.kind not in swarm.types:
        swarm = with_current_types(swarm, catalog)
    if not made.is_added:
        if made.parent not in swarm.agents:
            raise UsageError(f"{made.parent}, which spawned {name}, has gone.")
        return spawned_agent(swarm, made.parent, name, made.kind, made.prompt, catalog)
    own = AgentKeys().overridden(
        type=made.kind,
        model=made.model,
        effort=made.effort,
        worktree=made.worktree,
        host=made.member.host,
        first_prompt=made.prompt,
        can_talk_to=[peer for peer in made.member.can_talk_to if peer in swarm.agents],
    )
    start = Path() if made.member.host else swarm.path.parent
    workdir = Path(os.path.normpath(start / (made.workdir or ".")))
    return added_agent(swarm, catalog, name, own, workdir)


def with_current_types(swarm: Swarm, catalog: Catalog) -> Swarm:
    """Templates may have been made, edited or removed since `up`."""
    fixed = {name: kind for name, kind in swarm.types.items() if kind.program in (None, name)}
    current = agent_types(catalog, swarm.declared_types)
    templates = {name: current[name] for name in catalog.templates if name in current}
    return swarm.overridden(types=current | fixed | templates)


def kept_template(catalog: Catalog, kind: str) -> KeptTemplate | None:
    template = catalog.templates.get(kind)
    return KeptTemplate.model_validate(template, from_attributes=True) if template else None


def with_spawned(swarm: Swarm, newcomer: Agent) -> Swarm:
    """The swarm with the agent in it, and on the whitelist of each that it may message."""
    agents = swarm.agents | {newcomer.name: newcomer}
    for peer in (swarm.agents[name] for name in newcomer.can_talk_to if name in swarm.agents):
        agents[peer.name] = replace(peer, can_talk_to=(*peer.can_talk_to, newcomer.name))
    return swarm.overridden(agents=agents)


def _resolve(
    swarm: Swarm, catalog: Catalog, name: str, own: AgentKeys, workdir: Path, report: Report
) -> Agent:
    if not NAME.fullmatch(name):
        raise FieldError("name", f"That name is not allowed. {NAME_RULE}.")
    if name in swarm.agents or name in RESERVED:
        raise FieldError("name", f'The name "{name}" is taken. Choose another.')
    unfit = {"host"} if own.type == swarm.defaults.type else {"host", *_OF_ONE_TYPE}
    defaults = DefaultKeys(**swarm.defaults.model_dump(exclude_unset=True, exclude=unfit))
    own = own.overridden(forward_responses_to=[], create_workdir=False)
    resolver = Resolver(swarm.overridden(defaults=defaults), catalog, name, own, (), report)
    return resolver.agent(swarm.agents, workdir, own.first_prompt)
