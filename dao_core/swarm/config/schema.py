"""The keys that a swarm's file may hold, as people write them."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from dao_core.limits import MAX_MESSAGE_BYTES
from dao_core.settings.schema import Environment, SnakeCaseSettings, Text
from dao_core.swarm.events import SWARM, USER

RESERVED = {USER: "a person", SWARM: "the swarm itself"}
NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_-]{0,63}")
NAME_RULE = "A name is up to 64 letters, digits, _ and -, and does not start with -"


def _as_word(value: Any) -> Any:
    if isinstance(value, int):
        raise ValueError(
            "YAML reads a bare yes, no, on, off or number as a value. Put it in quotes"
        )
    return value


def _one_or_many(value: Any) -> Any:
    return value if isinstance(value, list | dict) else [_as_word(value)]


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("It must not be empty")
    return text.strip()


def _matching(pattern: str, remedy: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(remedy)
        return text

    return AfterValidator(check)


Word = Annotated[Text, BeforeValidator(_as_word)]
Filled = Annotated[Word, AfterValidator(_filled)]
Name = Annotated[Word, _matching(NAME.pattern, NAME_RULE)]
Names = Annotated[list[Word], BeforeValidator(_one_or_many)]
Label = Annotated[
    Filled, _matching(r"[^/\x00-\x1f\x7f-\x9f]{1,64}", "Use one line of up to 64 characters, no /")
]
Prefix = Annotated[
    Word,
    _matching(r"(?a)(\w[\w-]{0,63})?", "Use up to 64 letters, digits, _ and -, with no - first"),
]
Count = Annotated[int, Field(ge=0, le=10**9)]
Positive = Annotated[int, Field(ge=1, le=10**9)]


class Sections(SnakeCaseSettings):
    """Each is checked apart, so that a fault in one hides nothing in another."""

    swarm: Any = None
    defaults: Any = None
    agent_types: Any = None
    agents: Any = None
    templates: Any = None


class SwarmOptions(SnakeCaseSettings):
    create_workdirs: bool = True
    session_prefix: Prefix = ""
    send_delay_ms: Count = 150
    enter_delay_ms: Count = 250
    max_forward_hops: Count = 3
    ready_timeout_ms: Count = 60_000
    busy_timeout_ms: Count = 900_000
    message_format: Literal["tagged", "plain"] = "tagged"
    max_reply_reminders: Count = 1
    resume: bool = False
    pane_idle_ms: Count = 2500
    pane_poll_ms: Positive = 700
    pane_scrollback: Count = 400
    tmux_history_limit: Count = 50_000
    tmux_mouse: bool = True
    max_message_bytes: Positive = 4 * MAX_MESSAGE_BYTES
    max_messages_per_minute: Positive = 120
    max_spawned: Count = 8
    max_spawn_depth: Count = 2
    notify: Filled | None = None


class SwarmKeys(SwarmOptions):
    name: Label | None = None
    root: Filled = "workspace"


class TypeKeys(SnakeCaseSettings):
    command: Filled | None = None
    capture: Literal["hook", "pane", "none", "auto"] = "auto"
    boot_delay_ms: Count = 3000
    resume_args: Text | None = None
    resume_command: Filled | None = None
    env: Environment = Field(default_factory=dict)


class DefaultKeys(TypeKeys):
    type: Word = "claude"
    model: Filled | None = None
    effort: Filled | None = None
    can_talk_to: Names = Field(default_factory=list)
    forward_responses_to: Names = Field(default_factory=list)
    first_prompt: Text = ""
    first_prompt_file: Filled | None = None
    ready_probe: bool = True
    busy_check: bool = True
    parse_outbound_tags: bool = True
    reply_reminder: bool = True
    workdir: Filled = "{root}/{name}"
    create_workdir: bool | None = None
    worktree: bool = False
    host: Label | None = None
    append_agents_that_you_can_talk_to_prompt: bool = True
    in_first_prompt_append_your_task_will_be_sent_in_the_next_prompt: bool = False


class AgentKeys(DefaultKeys):
    name: Name | None = None


class Templates(SnakeCaseSettings):
    """None stands for our own text."""

    comms: Text | None = None
    task_notice: Text | None = None
    reply_reminder: Text | None = None
    send_failed: Text | None = None
