"""Keeps for people what an agent could use to widen its own rights."""

import os

from dao_core.errors import UsageError
from dao_tmux.system.programs import TURN_VARIABLE


def refuse_agents(doing: str) -> None:
    if os.environ.get(TURN_VARIABLE) or os.environ.get("SWARM_AGENT"):
        raise UsageError(f"Only a person {doing}. Run this outside the agent.")
