"""What an agent may do through its tools. Its token says who it is, and no argument does."""

import time
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from hmac import compare_digest
from typing import Annotated, Any

import psutil
from pydantic import Field

from dao_core.errors import UsageError
from dao_core.model import sha256
from dao_core.settings.catalog import load_catalog
from dao_core.swarm.children import agents_to_stop, allowed_child
from dao_core.swarm.config import Agent, first_prompt, with_spawned
from dao_core.swarm.config.unlisted import kept_template, with_current_types
from dao_core.swarm.events import AgentStopped, Spawned, StatusSet, TemplateProposed
from dao_core.swarm.message_rules import SendOptions, whitelist_refusal
from dao_core.swarm.status import AgentStatus, status_of
from dao_core.text import plain, shorten
from dao_tmux.swarm.instance import SwarmInstance, member_of, open_instance
from dao_tmux.swarm.machines import refuse_unended
from dao_tmux.swarm.router_control import wake
from dao_tmux.swarm.sending import accept, await_delivery
from dao_tmux.swarm.sessions import (
    AgentLaunch,
    end_agents,
    refuse_foreign_sessions,
    sessions_lock,
    start_agents,
)
from dao_tmux.swarm.templates import propose
from dao_tmux.swarm.terminal import capture
from dao_tmux.swarm.wiring import unwired
from dao_tmux.swarm.wiring.plan import TOKEN_VARIABLE
from dao_tmux.swarm.worktrees import in_own_folder
from dao_tmux.system.programs import inherited_environment

MAX_SCREEN_LINES = 2000
MAX_STATUS_CHARACTERS = 120

Json = dict[str, Any]
Name = Annotated[str, Field(description="An agent's name, as list_agents gives it.")]
NewName = Annotated[str, Field(description="Letters, digits, _ and -.")]


class AgentTools:
    """A model reads each tool's docstring. Threads may share one. A refusal is a `UsageError`."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._config, self._token = environment.get("SWARM_CONFIG"), environment.get(TOKEN_VARIABLE)
        self._hash = sha256((self._token or "").encode(errors="replace")).encode()

    @cached_property
    def _instance(self) -> SwarmInstance:
        """This waits for the first call, so that an error reaches the model."""
        if not (self._token and self._config):
            raise UsageError("This is no agent of a swarm. Start it with `dao swarm up`.")
        return open_instance(self._config)

    @property
    def name(self) -> str:
        """It is looked up for each call, since a token ends with its agent."""
        with self._instance.reading() as state:
            for agent in state.running():
                with suppress(OSError):
                    known = (self._instance.live / agent.name / "token.sha256").read_bytes()
                    if compare_digest(known, self._hash):
                        return agent.name
        raise UsageError("This token is not that of a running agent. Restart the agent.")

    def whoami(self) -> Json:
        """Your name, your state, the agent that spawned you, and whom you may message."""
        return self._status(self.name).to_dict()

    def list_agents(self) -> Json:
        """Every agent of the swarm, with its state, its status and the length of its queue."""
        self.whoami()
        wake(self._instance)
        return {"agents": [agent.to_dict() for agent in self._instance.statuses()]}

    def send_message(
        self,
        to: Name,
        text: str,
        reply_to: Annotated[
            str | None, Field(description="The id of the message answered.")
        ] = None,
    ) -> Json:
        """Send a message now. For a busy agent it is queued, and you need not send it again."""
        options = SendOptions(self.name, "tool", reply_to, queue=True)
        message = accept(self._instance, to, text, options)
        return {"id": message.id, "status": await_delivery(self._instance, message)}

    def read_screen(
        self, agent: Name, lines: Annotated[int, Field(ge=1, le=MAX_SCREEN_LINES)] = 100
    ) -> Json:
        """The last lines on the screen of an agent that you may message. It is not interrupted."""
        instance, name = self._instance, self.name
        with instance.reading() as state:
            if agent != name and (reason := whitelist_refusal(state, state.agents[name], agent)):
                raise UsageError(f"That screen cannot be read. {reason}")
        if agent != name:
            instance.refuse_at_outpost("read another's screen")
        if machine := instance.agent_state(agent).machine:
            raise UsageError(f"{agent} is on {machine}, so its screen cannot be read. Ask it.")
        if not (pane := instance.panes().get(agent)):
            raise UsageError(f"{agent} is not running, and has no screen.")
        screen = instance.server.call([capture(pane.id, lines)]).stdout.decode(errors="replace")
        return {"screen": "\n".join(map(str.rstrip, plain(screen).rstrip().splitlines()[-lines:]))}

    def set_status(self, text: str) -> Json:
        """Say in a few words what you are doing, for the person watching. Empty text clears it."""
        name, label = self.name, shorten(" ".join(plain(text).split()), MAX_STATUS_CHARACTERS)
        if label != self._instance.agent_state(name).status_text:
            self._instance.emit(StatusSet(agent=name, text=label), sync=False)
            wake(self._instance)
        return {"status": self._status(name).status}

    def spawn_agent(
        self,
        name: NewName,
        template: Annotated[
            str | None, Field(description="A template or a type of agent. By default, your own.")
        ] = None,
        prompt: Annotated[str, Field(description="Its first instruction.")] = "",
    ) -> Json:
        """Start a helper in your folder. You may message each other. Stop it once it is done."""
        instance, parent = self._instance, self.name
        instance.refuse_at_outpost("spawn agents")
        with sessions_lock(instance):
            child = self._record_child(parent, name, template, plain(prompt))
            swarm, environment = (
                with_spawned(instance.configured(), child),
                self._environment(parent),
            )
            try:
                child = in_own_folder(instance, child, environment)
                start = AgentLaunch(child, child.command, first_prompt(swarm, child))
                start_agents(instance, swarm, [start], environment)
            except BaseException:
                end_agents(instance, [name], AgentStopped)
                raise
            finally:
                wake(instance)
        return self._status(name).to_dict()

    def stop_agent(self, name: Name) -> Json:
        """Stop an agent that you spawned, and those that it spawned."""
        instance, parent = self._instance, self.name
        with sessions_lock(instance):
            with instance.reading() as state:
                family = agents_to_stop(state, parent, name)
            end_agents(instance, family, AgentStopped)
        wake(instance)
        return {"stopped": family}

    def propose_template(
        self,
        name: NewName,
        agent: Annotated[str, Field(description="The CLI, such as claude or codex.")],
        model: str | None = None,
        effort: str | None = None,
        prompt: Annotated[str | None, Field(description="Its opening instruction.")] = None,
    ) -> Json:
        """Ask a person to save a way of starting an agent, for spawn_agent.

        Returns at once. Nothing is stored unless they accept. Their decision comes as a message.
        """
        self._instance.refuse_at_outpost("propose a template")
        # What is stored is what a terminal shows the person.
        model, effort, prompt = (text and plain(text) for text in (model, effort, prompt))
        proposal = TemplateProposed(
            name=name, by=self.name, agent=agent, model=model, effort=effort, prompt=prompt
        )
        propose(self._instance, proposal)
        return {"status": "proposed", "acceptedBy": f"dao swarm templates accept {name}"}

    def _record_child(self, parent: str, name: str, kind: str | None, prompt: str) -> Agent:
        instance, catalog = self._instance, load_catalog(self._instance.workspace.dao_dir)
        swarm = with_current_types(instance.swarm(), catalog)
        child = allowed_child(swarm, catalog, parent, name, kind, prompt)
        refuse_foreign_sessions(instance, [child])
        with instance.writing() as state:
            if name in state.agents and state.agents[name].queue:
                raise UsageError(f'Mail still waits for an earlier "{name}". Choose another name.')
            refuse_unended(state, [name])
            member, kept = member_of(child), kept_template(catalog, child.type)
            instance.emit(
                Spawned(member=member, parent=parent, kind=child.type, prompt=prompt, template=kept)
            )
        return child

    def _status(self, name: str) -> AgentStatus:
        with self._instance.reading() as state:
            return status_of(state, state.agents[name], time.time())

    def _environment(self, parent: str) -> dict[str, str]:
        """Reads the parent's process, since a CLI may give its tool server only a few variables."""
        with suppress(psutil.Error, OSError, KeyError):
            if found := psutil.Process(self._instance.panes()[parent].pid).environ():
                return unwired(found)
        return inherited_environment()
