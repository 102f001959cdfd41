"""The actions on a swarm's agents, and on templates."""

from threading import Event

from dao_core.swarm.config import find_config, load_swarm
from dao_core.swarm.events import USER
from dao_core.swarm.message_rules import SendOptions
from dao_core.workspace import Workspace
from dao_tmux.swarm import templates
from dao_tmux.swarm.adding import add_agent, remove_agent
from dao_tmux.swarm.instance import SwarmInstance, open_instance
from dao_tmux.swarm.lifecycle import down, up
from dao_tmux.swarm.name_clashes import refuse_other_files_swarm
from dao_tmux.swarm.sending import accept
from dao_tmux.views.control.request import Done, Request


class SwarmRequest(Request):
    config: str
    """The swarm's file, relative to the workspace."""

    def instance(self, workspace: Workspace) -> SwarmInstance:
        instance = open_instance(self.config, workspace.root)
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
        swarm = load_swarm(find_config(self.config, workspace.root))
        up(swarm, [self.agent], resume=self.resume, tell=notes.append)
        return Done(message=f"{self.agent} is running.", text="\n".join(notes) or None)


class StopAgent(SwarmRequest):
    agent: str

    def perform(self, workspace: Workspace, stop: Event) -> Done:
        ended = down(self.instance(workspace), [self.agent])
        return Done(message=f"Ended {', '.join(ended)}." if ended else "It was not running.")


class AddAgent(SwarmRequest):
    name: str
    type: str | None = None
    template: str | None = None
    model: str | None = None
    effort: str | None = None
    prompt: str | None = None
    host: str | None = None
    workdir: str | None = None
    worktree: bool = False
    can_talk_to: str = ""

    def perform(self, workspace: Workspace, stop: Event) -> Done:
        notes: list[str] = []
        options = dict(self)
        options["can_talk_to"] = self.can_talk_to.replace(",", " ").split()
        added = add_agent(**options, work_dir=workspace.root, tell=notes.append)
        return Done(message=f"Added {added.name}.", text="\n".join(notes) or None)


class RemoveAgent(SwarmRequest):
    agent: str

    def perform(self, workspace: Workspace, stop: Event) -> Done:
        removal = remove_agent(self.agent, config=self.config, work_dir=workspace.root)
        return Done(message=str(removal))


class TemplateRequest(Request):
    """It holds the whole template, so a part that is left blank is cleared."""

    name: str
    agent: str
    model: str = ""
    effort: str = ""
    prompt: str = ""

    @property
    def parts(self) -> dict[str, str]:
        return self.model_dump(include={"agent", "model", "effort", "prompt"})


class MakeTemplate(TemplateRequest):
    def perform(self, workspace: Workspace, stop: Event) -> Done:
        templates.save_template(workspace, self.name, **self.parts, is_new=True)
        return Done(message=f"Added {self.name}.")


class EditTemplate(TemplateRequest):
    def perform(self, workspace: Workspace, stop: Event) -> Done:
        templates.edit_template(workspace, self.name, self.parts)
        return Done(message=f"Changed {self.name}.")


class RemoveTemplate(Request):
    name: str

    def perform(self, workspace: Workspace, stop: Event) -> Done:
        templates.remove_template(workspace, self.name)
        return Done(message=f"Removed {self.name}.")


class AcceptTemplate(SwarmRequest, TemplateRequest):
    def perform(self, workspace: Workspace, stop: Event) -> Done:
        templates.decide(self.instance(workspace), self.name, accepted=True, edits=self.parts)
        return Done(message=f"Accepted {self.name}.")


class DeclineTemplate(SwarmRequest):
    name: str

    def perform(self, workspace: Workspace, stop: Event) -> Done:
        templates.decide(self.instance(workspace), self.name, accepted=False)
        return Done(message=f"Declined {self.name}.")
