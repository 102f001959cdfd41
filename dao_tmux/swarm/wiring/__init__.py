"""Connects an agent's CLI to the swarm for one run, and writes no file that the user owns."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

from dao_core.swarm.config import Agent
from dao_tmux.swarm.placeholders import uses
from dao_tmux.swarm.snapshot import write_private
from dao_tmux.swarm.wiring import claude, codex, gemini, opencode
from dao_tmux.swarm.wiring.plan import (
    SERVER,
    TOKEN_VARIABLE,
    Plan,
    WiringContext,
    with_flags,
    write_json,
)
from dao_tmux.system.extras import install_command

_PLANS = {
    "claude": claude.plan,
    "codex": codex.plan,
    "gemini": gemini.plan,
    "opencode": opencode.plan,
}
_SHIMS = "dao-shims"
_REPLACED = "SWARM_REPLACED"
"""This holds the variables' earlier values, so that one agent's wiring never reaches another."""


@dataclass(frozen=True)
class Wired:
    command: str
    """`sh` runs this line."""
    env: Mapping[str, str] = field(default_factory=dict, repr=False)


def wire(
    agent: Agent,
    command: str,
    files: Path,
    hook: Path,
    mcp_argv: Sequence[str],
    token: str,
    inherited: Mapping[str, str],
) -> Wired:
    """`files` is a folder of this agent's own. `hook` takes a payload on stdin, or as its last
    argument. `Wired.env` is to be laid over `inherited` and the agent's own."""
    plain = unwired(inherited) | agent.env
    changes: dict[str, str | None] = {}
    if agent.cli:
        server = _server(agent, mcp_argv)
        used_hook = hook if agent.capture == "hook" else None
        plan = _PLANS[agent.cli](WiringContext(agent.workdir, files, used_hook, server, plain))
        command = with_flags(command, agent.cli, plan, files / _SHIMS)
        changes |= plan.env
    replaced = {name: plain.get(name) for name in changes}
    changes = {name: plain.get(name) for name in _replaced(inherited)} | changes
    if gone := [name for name, value in changes.items() if value is None and name in inherited]:
        command = f"unset {' '.join(gone)}; {command}"
    env = {name: value for name, value in changes.items() if value is not None}
    return Wired(command, env | {TOKEN_VARIABLE: token, _REPLACED: json.dumps(replaced)})


def write_mcp_config(
    path: Path, agent: Agent, mcp_argv: Sequence[str], token: str, config: Path
) -> None:
    """The file holds the token, since an unknown CLI may hand its servers no variables."""
    servers = {}
    if argv := _server(agent, mcp_argv):
        env = {TOKEN_VARIABLE: token, "SWARM_CONFIG": str(config)}
        servers[SERVER] = {"command": argv[0], "args": argv[1:], "env": env}
    write_json(path, {"mcpServers": servers})


def _server(agent: Agent, mcp_argv: Sequence[str]) -> Sequence[str]:
    return mcp_argv if agent.has_tools and find_spec("mcp") else ()


def with_system_prompt(command: str, text: str, files: Path) -> str:
    """Claude Code adds the text to its own system prompt, which outlasts a compacted history."""
    path = files / "system-prompt.md"
    write_private(path, text.encode(errors="replace"))
    plan = Plan(flags=[f"--append-system-prompt-file={path}"])
    return with_flags(command, "claude", plan, files / "system-prompt" / _SHIMS)


def tools_warning(agents: Iterable[Agent]) -> str | None:
    if find_spec("mcp") or not any(
        agent.has_tools and (agent.cli or uses(agent, "mcp_config_path")) for agent in agents
    ):
        return None
    return f"warning: the agents' tools are off. To turn them on: {install_command('mcp')}"


def unwired(env: Mapping[str, str]) -> dict[str, str]:
    """Returns an agent's environment as it was before `wire`."""
    restored = {**env, **_replaced(env), _REPLACED: None, TOKEN_VARIABLE: None}
    if path := env.get("PATH"):
        folders = path.split(os.pathsep)
        restored["PATH"] = os.pathsep.join(f for f in folders if os.path.basename(f) != _SHIMS)
    return {name: value for name, value in restored.items() if value is not None}


def _replaced(env: Mapping[str, str]) -> dict[str, str | None]:
    with suppress(ValueError, TypeError):
        pairs = dict(json.loads(env.get(_REPLACED, "{}"))).items()
        return {name: value for name, value in pairs if name.isidentifier()}
    return {}
