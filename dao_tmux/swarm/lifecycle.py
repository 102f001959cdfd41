"""Brings a swarm up, and takes it down."""

import shutil
import time
from collections.abc import Callable, Collection, Iterable

from dao_core.council.state.journals import share_record
from dao_core.errors import HostError, UsageError, file_errors_as, suggest
from dao_core.settings.loading import inspect_config
from dao_core.swarm.agent_state import AgentState
from dao_core.swarm.config import Agent, Swarm, first_prompt, resume_command
from dao_core.swarm.events import AgentStopped, SwarmStarted
from dao_core.swarm.state import SwarmState
from dao_core.text import plain, shorten
from dao_tmux.swarm.instance import SwarmInstance, instance_of, member_of, saved_instance
from dao_tmux.swarm.launch import changed_since_start, write_swarm_command
from dao_tmux.swarm.machines import (
    abandon_outposts,
    await_outposts,
    refuse_unended,
    require_machines,
)
from dao_tmux.swarm.name_clashes import refuse_takeover
from dao_tmux.swarm.resuming import continue_cut_off_turn, losses_of_fresh_start
from dao_tmux.swarm.router_control import replace_outdated_router, wait_for, wake
from dao_tmux.swarm.sessions import (
    AgentLaunch,
    end_agents,
    refuse_foreign_sessions,
    sessions_lock,
    start_agents,
)
from dao_tmux.swarm.wiring import tools_warning
from dao_tmux.swarm.worktrees import in_own_folder
from dao_tmux.system.background import stop_holder
from dao_tmux.system.programs import inherited_environment

_PATIENCE_S = 30

Tell = Callable[[str], object]


def up(
    swarm: Swarm,
    only: Collection[str] = (),
    *,
    restart: bool = False,
    resume: bool | None = None,
    prompt: bool = True,
    tell: Tell = str,
) -> SwarmInstance:
    """Returns once each agent that it started has been given its first prompt."""
    instance = instance_of(swarm)
    resume = swarm.resume if resume is None else resume
    known = instance.swarm(swarm).agents
    _check_names(only, known)
    require_tmux()
    wanted = [known[name] for name in only or known]
    refuse_foreign_sessions(instance, [agent for agent in wanted if not agent.host])
    require_machines(instance, _not_running_afar(instance, wanted, restart=restart))
    _make_folders(instance)
    with sessions_lock(instance):
        refuse_takeover(instance)
        replace_outdated_router(instance)
        names = _end_before_start(instance, swarm, only, restart=restart, resume=resume, tell=tell)
        instance.save_snapshot(swarm)
        started_event = _started_event(instance, swarm)
        is_only_unlisted = only and not swarm.agents.keys() & only
        if not (is_only_unlisted and started_event == instance.state.started):
            instance.emit(started_event)
        whole = instance.swarm()
        for name in (name for name in names if name not in whole.agents):
            tell(f"warning: {name} cannot start: its type or its parent has gone. Remove it.")
        agents = [whole.agents[name] for name in names if name in whole.agents]
        agents = [in_own_folder(instance, a, inherited_environment(), tell) for a in agents]
        if warning := tools_warning(agent for agent in agents if not agent.host):
            tell(warning)
        launches = [_launch_of(instance, whole, agent, resume, prompt, tell) for agent in agents]
        try:
            start_agents(instance, whole, launches, inherited_environment())
        finally:
            instance.save_snapshot(swarm, instance.server_socket())
            wake(instance)
    for started in (instance.agent_state(agent.name) for agent in agents):
        if started.other_session:
            usual = started.member.session
            tell(f'Another swarm has the session "{usual}", so this one is "{started.session}".')
    _await_start(instance, swarm, agents)
    return instance


def require_tmux() -> None:
    if not shutil.which("tmux"):
        raise HostError("tmux is not installed, or not on PATH. Install it: a swarm lives in it.")


def register(instance: SwarmInstance, swarm: Swarm) -> None:
    """Begins the record of a swarm that is not up, so that an agent can be added to it."""
    _make_folders(instance)
    with sessions_lock(instance):
        refuse_takeover(instance)
        if not saved_instance(instance.config):
            instance.save_snapshot(swarm)
            instance.emit(_started_event(instance, swarm))


def down(
    instance: SwarmInstance, only: Collection[str] = (), *, abandon: bool = False
) -> list[str]:
    """Returns the agents that it ended. Their queued messages stay.

    One whose machine is away is ended when that is back, unless it is given up with `abandon`.
    """
    if not instance.workspace.dao_dir.is_dir() and not instance.panes():
        return []
    with sessions_lock(instance):
        with instance.reading() as state:
            known = [*state.agents, *instance.panes()]
        _check_names(only, known)
        ended = end_agents(instance, only or known)
        wake(instance)
        await_outposts(instance, ended)
        if abandon:
            abandon_outposts(instance, ended)
        if not instance.state.needs_router:
            _await_router_exit(instance)
            if not instance.panes():
                instance.remove_snapshot()
    return ended


def _check_names(names: Iterable[str], known: Collection[str]) -> None:
    if unknown := [name for name in names if name not in known]:
        raise UsageError(*(f'There is no agent "{n}". {suggest(n, known)}' for n in unknown))


def _not_running_afar(
    instance: SwarmInstance, agents: Iterable[Agent], *, restart: bool
) -> list[Agent]:
    with instance.reading() as state:
        running = [] if restart else [a.name for a in state.afar() if a.is_running]
    return [agent for agent in agents if agent.name not in running]


def _make_folders(instance: SwarmInstance) -> None:
    with file_errors_as(HostError, "make the swarm's folders"):
        instance.workspace.dao_dir.mkdir(exist_ok=True)
        settings, problems = inspect_config(instance.workspace.dao_dir)
        if not problems or not (instance.workspace.dao_dir / ".gitignore").exists():
            if settings.record.commit:
                share_record(instance.workspace)
            instance.workspace.tell_git(commit_record=settings.record.commit)
        for name in ("run", "logs", "inbox"):
            (instance.home / name).mkdir(parents=True, exist_ok=True)
        (instance.home / ".gitignore").write_text("*\n")
        write_swarm_command(instance)


def _end_before_start(
    instance: SwarmInstance,
    swarm: Swarm,
    only: Collection[str],
    *,
    restart: bool,
    resume: bool,
    tell: Tell,
) -> list[str]:
    """Ends whatever is left of the agents that are to start, and names them."""
    panes = instance.panes()
    with instance.reading() as state:
        alive = {a.name for a in state.running() if a.name in panes and not panes[a.name].dead}
        afar = [agent.name for agent in state.afar()]
        alive |= {name for name in afar if state.agents[name].is_running}
        children = [agent.name for agent in state.current() if agent.spawned]
        spawned = [agent.name for agent in state.current() if agent.parent]
    wanted = list(dict.fromkeys(only or [*swarm.agents, *children]))
    names = [name for name in wanted if restart or name not in alive]
    for name in (name for name in wanted if name not in names):
        keys = changed_since_start(instance, swarm.agents[name]) if name in swarm.agents else []
        remedy = f"is needed for its changed {', '.join(keys)}" if keys else "starts it anew"
        tell(f"{name} is running already. --restart {remedy}.")
    orphans = [n for n in names if n in spawned and n not in (*swarm.agents, *only) and not resume]
    removed = [] if only else [name for name in (*panes, *afar) if name not in wanted]
    if state.started or panes:
        end_agents(instance, [*names, *removed])
        if orphans:
            end_agents(instance, orphans, AgentStopped)
        _await_last_turns(instance, names)
        await_outposts(instance, [*names, *removed])
        with instance.reading() as state:
            refuse_unended(state, names)
    return [name for name in names if name not in orphans]


def _await_last_turns(instance: SwarmInstance, names: Collection[str]) -> None:
    """A turn that ended while no router ran holds mail, and the conversation's id."""

    def are_read(_: SwarmState) -> bool:
        return not any(map(instance.spooled, names))

    if not are_read(instance.state):
        wake(instance)
        wait_for(instance, are_read, _PATIENCE_S)


def _started_event(instance: SwarmInstance, swarm: Swarm) -> SwarmStarted:
    return SwarmStarted(
        name=swarm.name,
        config=instance.workspace.relative(instance.config),
        members=tuple(map(member_of, swarm.agents.values())),
        busy_timeout_ms=swarm.busy_timeout_ms,
        ready_timeout_ms=swarm.ready_timeout_ms,
        max_message_bytes=swarm.max_message_bytes,
        max_messages_per_minute=swarm.max_messages_per_minute,
    )


def _launch_of(
    instance: SwarmInstance, swarm: Swarm, agent: Agent, resume: bool, prompt: bool, tell: Tell
) -> AgentLaunch:
    agent_state = instance.agent_state(agent.name)
    command = resume_command(agent, agent_state.conversation or "")
    if not resume:
        for warning in losses_of_fresh_start(agent_state, command):
            tell(warning)
    elif agent.takes_brief:  # A shell would run its commands twice.
        continue_cut_off_turn(instance, agent_state, keeps_conversation=bool(command))
    if agent_state.queued_mail:
        tell(f"{agent.name} has {agent_state.queued_mail} queued, which it will be given.")
    if resume:
        if command:
            return AgentLaunch(agent, command, "", resumed=True)
        tell(f"warning: {agent.name} has no conversation that can be resumed, and starts afresh.")
    return AgentLaunch(agent, agent.command, first_prompt(swarm, agent) if prompt else "")


def _await_router_exit(instance: SwarmInstance) -> None:
    _await_last_turns(instance, [agent.name for agent in instance.state.current()])
    give_up = time.monotonic() + _PATIENCE_S
    while instance.journal.is_claimed():
        if time.monotonic() > give_up:
            stop_holder(instance.journal)
        time.sleep(0.02)


def _await_start(instance: SwarmInstance, swarm: Swarm, agents: Collection[Agent]) -> None:
    """Waits until the agents have their first prompts, and says why one has not."""
    commands = {agent.name: agent.command for agent in agents}
    states = [instance.agent_state(agent.name) for agent in agents]

    def is_briefed(agent: AgentState) -> bool:
        return agent.life == "ready" and not any(
            m.via == "brief" for m in agent.queue.instructions.values()
        )

    def has_failed(agent: AgentState) -> bool:
        waited_out = time.time() - agent.started_at > swarm.ready_timeout_ms / 1000
        is_stuck = agent.condition.needs_you or bool(agent.away)
        return not agent.is_running or (is_stuck and waited_out)

    longest_ms = max((agent.boot_delay_ms for agent in agents), default=0) + swarm.ready_timeout_ms
    wait_for(
        instance,
        lambda _: all(is_briefed(agent) or has_failed(agent) for agent in states),
        longest_ms / 1000 + _PATIENCE_S,
    )
    if failed := [agent for agent in states if not is_briefed(agent)]:
        raise HostError("\n".join(_failure(a, commands[a.name]) for a in failed))


def _failure(agent: AgentState, command: str) -> str:
    if agent.is_running and agent.away:
        return f"{agent.name} is away: {agent.away}. Its start goes on once that is mended."
    if agent.is_running:
        why = agent.condition.cause or "no router answered"
        return (
            f"{agent.name} is not taking input: {why}. It may be "
            f"behind a login or trust dialog: look with `dao swarm attach {agent.name}`. Its mail "
            "stays queued. If it is only slow, raise ready_timeout_ms."
        )
    cause = agent.condition.cause or "it was taken down"
    cause = cause.replace("its command", f"its command `{shorten(command, 200)}`", 1)
    remedy = "Install what it needs, or give the agent another type or command."
    return plain(f"{agent.name} exited as it started: {cause}. {remedy}")
