"""Names the place of one life of an agent on another machine."""

from dataclasses import dataclass
from pathlib import Path

from dao_core.model import digest
from dao_core.swarm.journals import slug
from dao_core.swarm.locations import OUTPOST_FILE
from dao_tmux.hosts.tmux_server import Pane, TmuxServer
from dao_tmux.swarm.instance import SwarmInstance, saved_instance
from dao_tmux.system.checkouts.locations import state_home


@dataclass(frozen=True)
class Outpost:
    """It is made at home. Its paths and its pane are asked for on the machine."""

    machine: str
    agent: str
    swarm: str
    swarm_key: str
    """Tells this swarm from those of its name in other projects, and in copies of this one."""
    started_ms: int
    """When the home record started it."""

    @property
    def swarm_folder(self) -> Path:
        """Relative workdirs begin here. It holds people's work, and is never removed."""
        return state_home() / "swarms" / f"{slug(self.swarm)}-{self.swarm_key}"

    @property
    def folder(self) -> Path:
        return state_home() / "outposts" / f"{self.swarm_key}-{self.agent}-{self.started_ms}"

    @property
    def config(self) -> Path:
        return self.folder / OUTPOST_FILE

    def pane(self) -> tuple[TmuxServer, Pane] | None:
        instance = saved_instance(self.config) if (self.folder / ".dao").is_dir() else None
        pane = instance.panes().get(self.agent) if instance else None
        return (instance.server, pane) if instance and pane else None


def outpost_of(instance: SwarmInstance, agent_name: str) -> Outpost | None:
    """None for an agent that is on this machine, or is known to have ended on its own."""
    with instance.reading() as state:
        agent = state.agents.get(agent_name)
        if not (agent and agent.machine):
            return None
        key = digest(instance.workspace.identity(), instance.label, instance.journal.began)[:12]
        started_ms = round(agent.started_at * 1000)
        return Outpost(agent.machine, agent.name, instance.name, key, started_ms)
