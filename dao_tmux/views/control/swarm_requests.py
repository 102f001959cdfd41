"""The actions on a swarm's agents, and on templates."""

from threading import Event

from dao_core.swarm.config import load_swarm
from dao_core.swarm.events import USER
from dao_core.swarm.message_rules import SendOptions
from dao_core.workspace import Workspace
from dao_tmux.swarm.instance import SwarmInstance, open_instance
from dao_tmux.swarm.lifecycle import down, up
from dao_tmux.swarm.name_clashes import refuse_other_files_swarm
from dao_tmux.swarm.sending import accept
from dao_tmux.views.control.request import Done, Request


class SwarmRequest(Request):
    config: str
    """The swarm's file, relative to the workspace."""

    def instance(self, workspace: Workspace) -> SwarmInstance:
        instance = open_instance(workspace.root / self.config)
        refuse_other_files_swarm(instance)
        return instance


class Send(SwarmRequest):
    agent: str
    message: str

    def perform(self, workspace: Workspace, stop: Event) -> Done:
        options = SendOptions(USER, "person", queue=True)
        accept(self.instance(workspace), self.agent, self.message, options)
        return Done(message=f"{self.agent} gets it as soon as it is free.")


class StartAgent(SwarmRequest):
    agent: str
    resume: bool = True

    def perform(self, workspace: Workspace, stop: Event) -> Done:
        notes: list[str] = []
        swarm = load_swarm(workspace.root / self.config)
        up(swarm, [self.agent], resume=self.resume, tell=notes.append)
        return Done(message=f"{self.agent} is running.", text="\n".join(notes) or None)


class StopAgent(SwarmRequest):
    agent: str

    def perform(self, workspace: Workspace, stop: Event) -> Done:
        ended = down(self.instance(workspace), [self.agent])
        return Done(message=f"Ended {', '.join(ended)}." if ended else "It was not running.")
