"""Connects an agent's CLI to the swarm: its turn-end hook, and what that hook is told."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dao_tmux.swarm.config import Agent, Swarm


@dataclass(frozen=True)
class Wired:
    command: str
    """An `sh` command line."""
    env: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class HookTurn:
    text: str
    session_id: str | None


def wire(
    swarm: "Swarm",
    agent: "Agent",
    command: str,
    files: Path,
    hook: Path,
    mcp_argv: Sequence[str],
    token: str,
) -> Wired:
    """`files` is a folder of this agent's own. `hook` takes a payload on stdin, or as its last
    argument."""
    return Wired(command)


def read_hook(cli: str | None, payload: bytes) -> HookTurn | None:
    """The finished turn that a hook reported, or None if the payload is about something else."""
    try:
        data = json.loads(payload)
    except ValueError:
        return None
    if not isinstance(data, dict):
        return None
    text = data.get("last_assistant_message", data.get("last-assistant-message"))
    session_id = data.get("session_id", data.get("thread-id"))
    return HookTurn(
        text if isinstance(text, str) else "", session_id if isinstance(session_id, str) else None
    )
