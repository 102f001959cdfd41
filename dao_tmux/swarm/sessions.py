"""Starts and ends agents' tmux sessions. Callers hold `sessions_lock`."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from itertools import chain, count

from dao_core.errors import HostError, UsageError, file_errors_as
from dao_core.record.locks import locked
from dao_core.swarm.config import Agent, Swarm
from dao_core.swarm.events import SWARM, AgentDown, AgentStarted, AgentStopped, Message
from dao_core.swarm.journals import slug
from dao_core.workspace import write_whole
from dao_tmux.hosts.reaper import Reaper
from dao_tmux.hosts.tmux_server import OWNER_OPTION, Command, in_calls
from dao_tmux.swarm.causes import record_exits
from dao_tmux.swarm.delivery import record_deliveries
from dao_tmux.swarm.instance import SwarmInstance
from dao_tmux.swarm.launch import note_start, process_tokens, write_launch_files
from dao_tmux.swarm.placeholders import new_conversation
from dao_tmux.swarm.sending import new_message

_PATIENCE_S = 120


@dataclass(frozen=True)
class AgentLaunch:
    agent: Agent
    command: str
    brief: str
    resumed: bool = False
    conversation: str | None = None
    """At an outpost, the id that its home has chosen or recorded."""

    def brief_message(self) -> Message | None:
        return new_message(SWARM, self.agent.name, "brief", "") if self.brief else None


def sessions_lock(instance: SwarmInstance) -> AbstractContextManager[None]:
    return locked(instance.journal.run_lock.with_suffix(".change"), _PATIENCE_S)


def refuse_foreign_sessions(instance: SwarmInstance, agents: Collection[Agent]) -> None:
    """A name that another swarm or run holds is no obstacle: the agent gets another."""
    panes = instance.server.panes()
    taken = {pane.session for pane in panes} - {pane.session for pane in panes if pane.owner}
    if problems := [
        f'The tmux session "{agent.session}" exists, and is not this swarm\'s. '
        "End it, or set another session_prefix."
        for agent in agents
        if agent.session in taken
    ]:
        raise UsageError(*problems)


def start_agents(
    instance: SwarmInstance,
    swarm: Swarm,
    launches: Sequence[AgentLaunch],
    environment: Mapping[str, str],
) -> None:
    """None of them may have a pane. Those that did start are recorded, whatever is raised."""
    for launch in (each for each in launches if each.agent.host):
        _order_start(instance, launch)
    launches = [each for each in launches if not each.agent.host]
    groups, complaint, sessions = [], "", _free_sessions(instance, launches)
    chosen = {each.agent.name: _chosen_conversation(each) for each in launches}
    try:
        with file_errors_as(HostError, "prepare an agent"):
            for launch in launches:
                agent = launch.agent
                if agent.create_workdir:
                    agent.workdir.mkdir(parents=True, exist_ok=True)
                session = sessions[agent.name]
                conversation = (
                    chosen.get(agent.name) or instance.agent_state(agent.name).conversation
                )
                program = write_launch_files(
                    instance, swarm, agent, launch.command, environment, session, conversation
                )
                if not launch.resumed:
                    write_whole(instance.live / agent.name / "brief.md", launch.brief.encode())
                groups.append(_commands(instance, swarm, replace(agent, session=session), program))
        for batch in in_calls(groups):
            answer = instance.server.call(batch)
            if answer.status and not answer.stdout:  # `new -P` printed no session.
                answer = instance.server.call(batch)  # The server may have been shutting down.
            complaint = complaint or answer.stderr
    finally:
        missing = _record_starts(instance, launches, chosen)
    lost_race = {pane.session for pane in instance.server.panes() if pane.owner} if missing else ()
    if any(sessions[name] in lost_race for name in missing):  # Another swarm took a name meanwhile.
        start_agents(instance, swarm, [e for e in launches if e.agent.name in missing], environment)
    elif missing:
        raise HostError(
            f"tmux could not start {', '.join(missing)}: {complaint or 'it gave no reason'}. "
            "Check that `tmux new-session -d` works (3.2 or later)."
        )


def _chosen_conversation(launch: AgentLaunch) -> str | None:
    return launch.conversation or (None if launch.resumed else new_conversation(launch.agent))


def _order_start(instance: SwarmInstance, launch: AgentLaunch) -> None:
    """The record comes first, and the router's relay acts on it, so nothing runs unrecorded."""
    agent = launch.agent
    note_start(instance, agent)
    instance.emit(
        AgentStarted(
            agent=agent.name,
            resumed=launch.resumed,
            brief=launch.brief_message(),
            conversation=_chosen_conversation(launch),
            host=agent.host,
        )
    )


def end_agents(
    instance: SwarmInstance,
    names: Collection[str],
    ending: type[AgentDown | AgentStopped] = AgentDown,
) -> list[str]:
    """Ends their processes and panes, and returns those that had either.

    One on another machine is only recorded as ended. `await_outposts` waits for the rest.
    """
    if any(pane.dead for pane in instance.panes().values()):
        record_exits(instance)
    with instance.writing() as state:
        named = [agent for name, agent in state.agents.items() if name in names]
        recorded = [agent.name for agent in named if agent.is_running]
        afar = [agent.name for agent in named if agent.machine]
        unchanged = ("stopped", "down") if ending is AgentDown else ("stopped",)
        changed = [agent for agent in named if agent.life not in unchanged]
        for agent in changed[:-1]:
            instance.emit(ending(agent=agent.name), sync=False)
        if changed:
            instance.journal.emit_sealed(ending(agent=changed[-1].name))
    # The record alone cannot say what runs: it may be a copy's, or from before a reboot.
    reaper, with_pane = Reaper(), instance.panes()
    ended = [n for n in recorded if n in with_pane or reaper.members(process_tokens(instance, n))]
    reaper.end({token for name in names for token in process_tokens(instance, name)}, grace=True)
    panes = {name: pane for name, pane in instance.panes().items() if name in names}
    instance.server.kill_sessions(panes.values())
    record_deliveries(instance)  # Nothing more can be typed, so no delivery can be missed.
    return sorted({*ended, *panes, *afar})


def _free_sessions(instance: SwarmInstance, launches: Sequence[AgentLaunch]) -> dict[str, str]:
    """Each agent's usual session name where that is free, or else one with the project's name."""
    taken = {pane.session for pane in instance.server.panes()}
    sessions = {launch.agent.name: launch.agent.session for launch in launches}
    project = slug(instance.workspace.root.name)[:32]
    for name, usual in sessions.items():
        if usual in taken:
            others = chain([f"{usual}-{project}"], (f"{usual}-{project}-{n}" for n in count(2)))
            sessions[name] = next(s for s in others if s not in {*taken, *sessions.values()})
    return sessions


def _record_starts(
    instance: SwarmInstance, launches: Sequence[AgentLaunch], chosen: Mapping[str, str | None]
) -> list[str]:
    panes, missing = instance.panes(), []
    with instance.writing():
        for launch in launches:
            name = launch.agent.name
            if name not in panes:
                (instance.live / name / "launch").unlink(missing_ok=True)
                missing.append(name)
                continue
            other = None if panes[name].session == launch.agent.session else panes[name].session
            started = AgentStarted(
                agent=name,
                resumed=launch.resumed,
                brief=launch.brief_message(),
                session=other,
                conversation=chosen.get(name),
            )
            instance.emit(started, sync=launch is launches[-1])
    return missing


def _commands(
    instance: SwarmInstance, swarm: Swarm, agent: Agent, program: list[str]
) -> list[Command]:
    target, owner = f"={agent.session}:", instance.server.mark(f"{instance.label}/{agent.name}")
    options = {"destroy-unattached": "off"}
    if swarm.tmux_mouse:
        options["mouse"] = "on"
    if swarm.tmux_history_limit:
        options["history-limit"] = str(swarm.tmux_history_limit)
    return [
        # A pane takes its history limit when it is made, so the first one only holds the place.
        ["new", "-dP", "-s", agent.session, "-x", "160", "-y", "48", "/bin/sleep", "60"],
        *(["set", "-t", target, name, value] for name, value in options.items()),
        ["new-window", "-k", "-n", agent.name, "-t", f"{target}^", *program],
        ["set", "-p", "-t", target, "remain-on-exit", "on"],
        ["set", "-p", "-t", target, OWNER_OPTION, owner],
    ]
