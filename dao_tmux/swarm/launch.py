"""Writes the files that start one agent: its launch script, its hook, and the `swarm` command."""

import os
import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from shlex import join, quote

from dao_core.model import digest, sha256
from dao_core.swarm.config import Agent, Swarm
from dao_core.swarm.config.texts import brief
from dao_core.turns.nesting import RESIDENT
from dao_tmux.hosts.launch_script import exports
from dao_tmux.swarm.instance import SwarmInstance
from dao_tmux.swarm.placeholders import filled, filled_command, uses
from dao_tmux.swarm.router_control import router_argv
from dao_tmux.swarm.snapshot import write_private
from dao_tmux.swarm.wiring import wire, with_system_prompt, write_mcp_config
from dao_tmux.system.programs import TURN_VARIABLE, own_program

_HOOK = Path(__file__).with_name("hook.sh")
_OF_THE_PANE = ("TERM", "TMUX", "TMUX_PANE")
_OF_ANOTHER_TERMINAL = (*_OF_THE_PANE, "COLUMNS", "LINES", "OLDPWD", "TERM_PROGRAM")


def process_tokens(instance: SwarmInstance, agent: str) -> list[str]:
    """These are no secret. They mark the agent's processes, so that all of them can be ended.

    An agent that starts gets the first. One that is running may have any.
    """
    identities = instance.server.identities
    return [RESIDENT + digest(identity, instance.label, agent)[:16] for identity in identities]


def write_swarm_command(instance: SwarmInstance) -> None:
    script = f'#!/bin/sh\nexec {join(own_program("dao_tmux.cli"))} swarm "$@"\n'
    write_private(instance.home / "bin/swarm", os.fsencode(script), 0o755)


def note_start(instance: SwarmInstance, agent: Agent) -> None:
    marks = "\n".join(_fixed_at_start(agent).values())
    write_private(instance.live / agent.name / "started-with", marks.encode())


def changed_since_start(instance: SwarmInstance, agent: Agent) -> list[str]:
    """Returns the changed keys that take effect only when the agent restarts."""
    with suppress(FileNotFoundError):
        then = (instance.live / agent.name / "started-with").read_text().split()
        return [key for key, mark in _fixed_at_start(agent).items() if mark not in then]
    return []


def _fixed_at_start(agent: Agent) -> dict[str, str]:
    values = {key: getattr(agent, key) for key in ("type", "command", "capture", "workdir")}
    if agent.worktree:  # So an agent that an earlier release started shows no change.
        values["workdir"] = f"a worktree of {agent.workdir}"
    if agent.host:
        values["workdir"] = agent.place
    values |= {"env": sorted(agent.env.items()), "session_prefix": agent.session}
    return {key: digest(key, str(value)) for key, value in values.items()}


def write_launch_files(
    instance: SwarmInstance,
    swarm: Swarm,
    agent: Agent,
    command: str,
    inherited: Mapping[str, str],
    session: str,
    conversation: str | None,
) -> list[str]:
    """Returns the program for its pane, which takes nothing from the tmux server's environment."""
    folder = instance.live / agent.name
    for path in (instance.spool(agent.name), folder / "wiring"):
        path.mkdir(parents=True, exist_ok=True, mode=0o700)
    token = secrets.token_urlsafe(24)
    write_private(folder / "token.sha256", sha256(token.encode()).encode())
    note_start(instance, swarm.agents[agent.name])  # As configured, and not in its worktree.
    if agent.takes_system_prompt and (text := brief(swarm, agent)):
        command = with_system_prompt(command, text, folder / "wiring")
    write_private(instance.run / f"{agent.name}.session", f"{session}\n".encode())
    hook = _write_hook(instance, agent)
    mcp_argv = own_program("dao_tmux.mcp.swarm")
    mcp_config = folder / "wiring/mcp.json"
    if uses(agent, "mcp_config_path"):
        write_mcp_config(mcp_config, agent, mcp_argv, token, swarm.path)
    brief_file = folder / "wiring/brief.md"
    if uses(agent, "brief_path"):
        write_private(brief_file, brief(swarm, agent).encode())
    values = {
        "brief_path": str(brief_file),
        "mcp_config_path": str(mcp_config),
        "session_uuid": conversation or "",
    }
    command = filled_command(command, values)
    agent = replace(agent, env={name: filled(text, values) for name, text in agent.env.items()})
    wired = wire(agent, command, folder / "wiring", hook, mcp_argv, token, inherited)
    environment = {k: v for k, v in inherited.items() if k not in _OF_ANOTHER_TERMINAL}
    environment |= {**agent.env, **wired.env}
    environment |= {
        "PATH": os.pathsep.join([str(instance.home / "bin"), environment.get("PATH", os.defpath)]),
        "SWARM_AGENT": agent.name,
        "SWARM_CONFIG": str(swarm.path),
        "SWARM_HOOK": str(hook),
        "SWARM_NAME": swarm.name,
        "SWARM_PEERS": ",".join(agent.can_talk_to),
        "SWARM_ROOT": str(swarm.root),
        "SWARM_SESSION": session,
        "SWARM_TOKEN": token,
        TURN_VARIABLE: process_tokens(instance, agent.name)[0],
    }
    lines = [
        'command -p rm -f "$0"',
        f"cd {quote(str(agent.workdir))} || exit",
        "unset OLDPWD",
        *exports(environment),
        f"exec /bin/sh -c {quote(wired.command)}\n",
    ]
    write_private(folder / "launch", os.fsencode("\n".join(lines)))
    own = " ".join(f'{name}="${name}"' for name in _OF_THE_PANE)
    return ["/bin/sh", "-c", f'exec /usr/bin/env -i {own} /bin/sh "$0"', str(folder / "launch")]


def _write_hook(instance: SwarmInstance, agent: Agent) -> Path:
    log = quote(str(instance.run / "router.log"))
    lines = [
        "#!/bin/sh",
        f"spool={quote(str(instance.spool(agent.name)))}",
        f"pipe={quote(str(instance.wake_pipe))}",
        f"pid_file={quote(str(instance.journal.run_lock.with_suffix('.pid')))}",
        f"revive() {{ unset {TURN_VARIABLE}; cd {quote(str(instance.workspace.root))} &&",
        f"  exec {join(router_argv(instance))} >>{log} 2>&1; }}",
        _HOOK.read_text(),
    ]
    hook = instance.live / agent.name / "hook"
    write_private(hook, os.fsencode("\n".join(lines)), 0o700)
    return hook
