"""A swarm with every default and forcing rule applied."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import Field, InstanceOf

from dao_core.swarm.config.schema import DefaultKeys, SwarmOptions, Templates, TypeKeys

Capture = Literal["hook", "pane", "none"]
Cli = Literal["claude", "codex", "gemini", "opencode"]
Inject = Literal["bracketed", "raw"]


@dataclass(frozen=True)
class AgentType:
    keys: TypeKeys
    program: str | None = None
    """The agent profile behind it. None for a type that only the swarm's file defines."""
    inject: Inject = "bracketed"
    takes_brief: bool = True
    prompt: str = ""
    """A template's opening instruction."""
    problem: str = 'It has no command. Give the type or the agent a "command".'
    """Why the type cannot be started, if `keys.command` is None."""
    has_tools: bool = True
    asks_for_hooks: bool = False
    brief_by: str | None = None
    """Its profile's `brief`, if that is given."""
    ready_hint: str | None = None
    resume_swap: tuple[str, str] | None = None
    """How its command begins, and how it begins instead to resume."""


@dataclass(frozen=True)
class Agent:
    name: str
    type: str
    command: str
    """A line for `sh`."""
    session: str
    cli: Cli | None
    inject: Inject
    takes_brief: bool
    workdir: Path
    create_workdir: bool
    env: dict[str, str] = field(repr=False)
    can_talk_to: tuple[str, ...]
    forward_responses_to: tuple[str, ...]
    capture: Capture
    boot_delay_ms: int
    ready_probe: bool
    busy_check: bool
    parse_outbound_tags: bool
    reply_reminder: bool
    resume_args: str | None
    resume_command: str | None
    first_prompt: str
    """Without the blocks that the two switches append. It holds `first_prompt_file`'s text."""
    append_agents_that_you_can_talk_to_prompt: bool
    in_first_prompt_append_your_task_will_be_sent_in_the_next_prompt: bool
    parent: str | None = None
    """The agent that spawned it."""
    depth: int = 0
    has_tools: bool = True
    ready_hint: str | None = None
    """A turn that is read from the pane ends only at a last line that matches this."""
    is_added: bool = False
    """A person added it, and no file lists it."""
    worktree: str | None = None
    """The agent in whose worktree it runs, in the folder that matches `workdir`."""
    is_briefed_by_flag: bool = False
    takes_system_prompt: bool = False
    host: str | None = None
    """The machine that it lives on. `workdir` is then as written, for that machine to work out."""

    @property
    def place(self) -> str:
        return f"{self.host}:{self.workdir}" if self.host else str(self.workdir)


class Swarm(SwarmOptions):
    name: str
    path: Path
    root: Path
    templates: Templates
    defaults: DefaultKeys = Field(repr=False)
    types: dict[str, InstanceOf[AgentType]] = Field(repr=False)
    declared_types: dict[str, TypeKeys] = Field(default_factory=dict, repr=False)
    """What the file's `agent_types` says, which `types` has laid over the profiles."""
    agents: dict[str, InstanceOf[Agent]] = Field(default_factory=dict)
    warnings: tuple[str, ...] = ()
