"""A swarm's YAML file, checked and resolved. docs/swarm-config.md describes each key."""

from dao_core.swarm.config.load import find_config, load_swarm
from dao_core.swarm.config.model import Agent, Swarm
from dao_core.swarm.config.texts import first_prompt, reply_reminder, resume_command, send_failed
from dao_core.swarm.config.unlisted import spawned_agent, with_spawned

__all__ = [
    "Agent",
    "Swarm",
    "find_config",
    "first_prompt",
    "load_swarm",
    "reply_reminder",
    "resume_command",
    "send_failed",
    "spawned_agent",
    "with_spawned",
]
