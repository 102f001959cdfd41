"""A person adds an agent to a swarm, or removes one. The swarm's file is never written."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dao_core.errors import FieldError, UsageError, suggest
from dao_core.limits import MAX_SEATS
from dao_core.settings.catalog import Catalog, load_catalog
from dao_core.swarm.children import family_of
from dao_core.swarm.config import Agent, Swarm
from dao_core.swarm.config.load import swarm_without_file
from dao_core.swarm.config.schema import AgentKeys
from dao_core.swarm.config.unlisted import added_agent, kept_template, with_current_types
from dao_core.swarm.events import USER, AgentRemoved, AgentStopped, Spawned
from dao_core.swarm.locations import DEFAULT_FILE, config_path, project_folder
from dao_core.swarm.status import AgentStatus
from dao_core.text import plain
from dao_core.workspace import StrPath, repository_top, shown
from dao_tmux.swarm.instance import SwarmInstance, instance_of, member_of, open_instance
from dao_tmux.swarm.lifecycle import Tell, down, register, up
from dao_tmux.swarm.machines import refuse_unended, require_machines
from dao_tmux.swarm.name_clashes import refuse_other_files_swarm
from dao_tmux.swarm.people import refuse_agents
from dao_tmux.swarm.sending import clear_queue
from dao_tmux.swarm.sessions import end_agents, sessions_lock
from dao_tmux.swarm.snapshot import read_snapshot
from dao_tmux.swarm.templates import refuse_unknown_effort
from dao_tmux.swarm.worktrees import AgentWorktree


@dataclass(frozen=True)
class Removal:
    agents: list[str]
    """The agent, and those that it had spawned."""
    dropped: int
    """How many messages still waited for them."""
    kept: AgentWorktree | None
    """Its worktree and branch, if there is work on them."""
    awaited: str | None = None
    """The machine that is away, and ends it once it is back."""

    def __str__(self) -> str:
        words = [f"Removed {', '.join(self.agents)}."]
        if self.awaited:
            words.append(f"It is ended when {self.awaited} is back.")
        if self.dropped:
            words.append(f"Dropped {self.dropped} queued.")
        if self.kept and self.kept.path.exists():  # The branch may hold none of the work.
            words.append(f"Its work is kept in {self.kept.path}.")
            words.append(f"The branch {self.kept.branch} stays too.")
        elif self.kept:
            words.append(f"Its work is kept on the branch {self.kept.branch}.")
        return " ".join(words)


def add_agent(
    name: str,
    *,
    type: str | None = None,
    template: str | None = None,
    model: str | None = None,
    effort: str | None = None,
    workdir: StrPath | None = None,
    worktree: bool = False,
    host: str | None = None,
    prompt: str | None = None,
    can_talk_to: Sequence[str] | None = None,
    config: StrPath | None = None,
    work_dir: StrPath = ".",
    tell: Tell = str,
) -> AgentStatus:
    """Returns once it takes input. One that does not start is removed, unless it is only stalled.

    A relative `config` or `workdir` starts at `work_dir`. Empty text counts as left out.
    With a `host`, the agent lives on that machine, and `workdir` is a path there.
    """
    refuse_agents("adds an agent")
    instance, configured = _swarm_to_join(config, work_dir)
    catalog = load_catalog(instance.workspace.dao_dir)
    if catalog.problems:
        raise UsageError(*catalog.problems)

    def planned() -> tuple[Agent, Spawned]:
        swarm = with_current_types(instance.swarm(configured), catalog)
        kind = _kind(swarm, catalog, type, template)
        own = AgentKeys().overridden(
            type=kind,
            model=model or None,
            effort=effort or None,
            worktree=worktree,
            host=host or None,
            first_prompt=_prompt(swarm, kind, prompt),
            can_talk_to=list(can_talk_to or _usual_peers(swarm, kind)),
        )
        folder = Path(workdir or name) if host else _folder(swarm, workdir, work_dir)
        agent = added_agent(swarm, catalog, name, own, folder)
        refuse_unknown_effort(catalog, swarm.types[kind].program, effort)
        return agent, Spawned(
            member=member_of(agent),
            parent=USER,
            kind=kind,
            prompt=own.first_prompt,
            template=kept_template(catalog, kind),
            model=own.model,
            effort=own.effort,
            workdir=str(folder) if host else os.path.relpath(folder, swarm.path.parent),
            worktree=worktree,
        )

    agent, _ = planned()  # Bad input is refused before any file is made.
    require_machines(instance, [agent])
    if worktree:
        AgentWorktree(instance, name, agent.workdir)  # It refuses a folder in no repository.
    register(instance, configured)
    with sessions_lock(instance):
        agent, made = planned()  # Another may have been added meanwhile, and is then a peer.
        _record(instance, made)
    try:
        instance = up(configured, [name], resume=False, tell=tell)
    except BaseException:
        if not instance.agent_state(name).is_running:
            _take_out(instance, name, agent)
        raise
    return next(status for status in instance.statuses() if status.name == name)


def remove_agent(name: str, *, config: StrPath | None = None, work_dir: StrPath = ".") -> Removal:
    """Ends an agent that the file does not list, for good. Work in its worktree is kept."""
    refuse_agents("removes an agent")
    instance = open_instance(config, work_dir)
    refuse_other_files_swarm(instance)
    if name in instance.configured().agents:
        raise FieldError(
            "name",
            f"{name} is listed in {shown(instance.config)}. Take it out there, or end it for now "
            f"with `dao swarm down --only {name}`.",
        )
    with instance.reading() as state:
        current = [agent.name for agent in state.current()]
    if name not in current:
        raise FieldError("name", f'There is no agent "{name}". {suggest(name, current)}')
    return _take_out(instance, name, instance.swarm().agents.get(name))


def _take_out(instance: SwarmInstance, name: str, agent: Agent | None) -> Removal:
    with sessions_lock(instance):
        with instance.writing() as state:
            family = family_of(state, name)
            instance.emit(AgentRemoved(agent=name, by=USER))
        end_agents(instance, family, AgentStopped)
        dropped = sum(clear_queue(instance, member) for member in family)
        kept = None
        if agent and agent.worktree == name and repository_top(agent.workdir):
            own = AgentWorktree(instance, name, agent.workdir)
            kept = None if own.remove_unless_worked_in() else own
    down(instance, family)  # If it was the last, the router goes too.
    return Removal(family, dropped, kept, instance.agent_state(name).machine)


def _swarm_to_join(config: StrPath | None, work_dir: StrPath) -> tuple[SwarmInstance, Swarm]:
    """Only the project's own agents.yaml may be missing: another name may be mistyped."""
    path = config_path(config, work_dir)
    is_usual = path == project_folder(path.parent) / DEFAULT_FILE and path.parent.is_dir()
    if is_usual and not os.path.lexists(path) and not read_snapshot(path):
        swarm = swarm_without_file(path)
        instance = instance_of(swarm)
    else:
        instance = open_instance(config, work_dir)
        swarm = instance.configured()
    refuse_other_files_swarm(instance)
    return instance, swarm


def _kind(swarm: Swarm, catalog: Catalog, type: str | None, template: str | None) -> str:
    if type and template:
        raise FieldError("template", "A template has its own type. Give one of the two.")
    if template and template not in (*catalog.templates, *catalog.profiles):
        text = f'There is no template "{template}". {suggest(template, catalog.templates)}'
        raise FieldError("template", text)
    if type and type not in swarm.types:
        raise FieldError("type", f'There is no type "{type}". {suggest(type, swarm.types)}')
    return template or type or swarm.defaults.type


def _prompt(swarm: Swarm, kind: str, prompt: str | None) -> str:
    text = plain(prompt or "")
    if len(text.encode(errors="replace")) > swarm.max_message_bytes:
        raise FieldError("prompt", f"The prompt is over {swarm.max_message_bytes} bytes. Cut it.")
    if text and kind in swarm.types and not swarm.types[kind].takes_brief:
        raise FieldError("prompt", f"{kind} would run the prompt as commands. Leave it out.")
    return text


def _usual_peers(swarm: Swarm, kind: str) -> list[str]:
    """A file's whitelists stay as they are written, and a shell would run its mail."""
    if kind not in swarm.types or not swarm.types[kind].takes_brief:
        return []
    peers = swarm.agents.values()
    if not all(peer.is_added or peer.parent for peer in peers):
        return []
    return [peer.name for peer in peers if peer.is_added and peer.takes_brief]


def _folder(swarm: Swarm, workdir: StrPath | None, work_dir: StrPath) -> Path:
    if not workdir:
        return project_folder(swarm.path.parent)
    folder = Path(work_dir, os.path.expanduser(workdir))
    if not os.path.isdir(folder):
        raise FieldError("workdir", f"There is no folder {workdir}. Make it, or check the path.")
    return folder.resolve()


def _record(instance: SwarmInstance, made: Spawned) -> None:
    name = made.member.name
    with instance.writing() as state:
        if (earlier := state.agents.get(name)) and (earlier.life != "stopped" or earlier.queue):
            raise FieldError("name", f'An earlier "{name}" or its mail is here. Choose another.')
        refuse_unended(state, [name])
        if len(state.current()) >= MAX_SEATS:
            raise UsageError(f"The swarm has {MAX_SEATS} agents, which is the limit. Remove one.")
        instance.emit(made)
