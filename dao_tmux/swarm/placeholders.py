"""Fills the placeholders of an agent's command and variables that only a start can fill."""

import re
import shlex
import uuid
from collections.abc import Mapping
from contextlib import suppress

from dao_core.settings.profiles import PLACEHOLDER
from dao_core.swarm.config import Agent

_LATEST = "latest"


def uses(agent: Agent, placeholder: str) -> bool:
    texts = [agent.command, agent.resume_command or "", *agent.env.values()]
    return any(placeholder in PLACEHOLDER.findall(text) for text in texts)


def new_conversation(agent: Agent) -> str | None:
    """The id for a fresh start, unless the CLI makes up its own."""
    if uses(agent, "session_uuid"):
        return str(uuid.uuid4())
    recipe = agent.resume_command or agent.resume_args
    return _LATEST if recipe and "{session_id}" not in recipe else None


def filled(text: str, values: Mapping[str, str]) -> str:
    return PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), text)


def filled_command(line: str, values: Mapping[str, str]) -> str:
    """Each value reaches the program as it is, whatever quotes its placeholder stands in."""

    def quoted(found: re.Match[str]) -> str:
        if found[1] not in values:
            return found[0]
        mark = _open_quote(line[: found.start()])
        return f"{mark}{shlex.quote(values[found[1]])}{mark}"

    return PLACEHOLDER.sub(quoted, line)


def _open_quote(head: str) -> str:
    for mark in ("", "'", '"'):
        with suppress(ValueError):
            shlex.split(head + mark)
            return mark
    return ""
