"""An agent CLI is configuration, not code: how to call it, and how it spells a model."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from dao_core.settings.schema import Environment, Settings, SnakeCaseSettings, Text

Use = Literal["read", "edit", "interactive"]
USES: tuple[Use, ...] = ("read", "edit", "interactive")
PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")


def _checked_pattern(text: str) -> str:
    try:
        re.compile(text)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"It is no regular expression: {error}") from None
    return text


class IsolationSettings(SnakeCaseSettings):
    """The keys of `[NAME.isolation]`, which go with the `args` that seats get."""

    args: list[Text] = Field(default_factory=list)
    swaps: dict[str, Text] = Field(default_factory=dict)
    env: Environment = Field(default_factory=dict)
    env_files: list[Text] = Field(default_factory=list)
    start_files: dict[Annotated[str, Field(pattern=r"^\.?\w[\w.-]*$")], str] | None = None


class Mode(SnakeCaseSettings):
    """How a CLI is called for one use."""

    args: list[Text] | None = None
    env: Environment = Field(default_factory=dict)
    output: Literal["text", "api", "claude", "codex", "gemini", "opencode"] | None = None
    model_args: list[Text] | None = None
    effort_args: list[Text] | None = None
    needs_bubblewrap: bool | None = None
    protocol: Literal["acp", "none"] | None = None


class Profile(Mode):
    # Labels that termscape's agents.toml may hold. They ask for no behaviour.
    foreign_keys = frozenset({"id", "description"})

    command: Annotated[Text, Field(min_length=1)] | None = None
    install: str | None = None
    version_args: list[Text] = Field(default_factory=lambda: ["--version"])
    models_args: list[Text] | None = None
    models: list[str] = Field(default_factory=list)
    needs_model: bool = False
    max_prompt_chars: Annotated[int, Field(gt=0)] | None = None
    reads_files: bool | None = None
    isolation: IsolationSettings = Field(default_factory=IsolationSettings)
    hidden_paths: list[Text] = Field(default_factory=list)
    efforts: list[str] = Field(default_factory=list)
    inject: Literal["bracketed", "raw"] = "bracketed"
    brief: Literal["typed", "flag", "none"] = "typed"
    status: Literal["hooks", "heuristic"] | None = None
    ready_hint: Annotated[str, AfterValidator(_checked_pattern)] | None = None
    mcp: bool = True
    resume_args: list[Text] | None = None
    read: Mode = Field(default_factory=Mode)
    edit: Mode = Field(default_factory=Mode)
    interactive: Mode = Field(default_factory=Mode)

    def mode(self, use: Use) -> Mode:
        """The keys of this use, with the profile's bare keys filling the gaps."""
        own: Mode = getattr(self, use)
        common = Mode(**{name: getattr(self, name) for name in Mode.model_fields})
        return common.overridden(**dict(own) | {"env": self.env | own.env})

    def under(self, above: "Profile") -> "Profile":
        """This profile, with what a later file says of it. Its bare keys serve every use."""
        said = {name: getattr(above, name) for name in above.model_fields_set}
        bare = {name: None for name in said if name in Mode.model_fields and name != "env"}
        for use in USES:
            mine, theirs = getattr(self, use), getattr(above, use)
            env = {k: v for k, v in mine.env.items() if k not in above.env} | theirs.env
            said[use] = mine.model_copy(update=bare).overridden(**dict(theirs) | {"env": env})
        if above.mode("read").args is not None:  # These two were made for the flags that gave way.
            said = {"protocol": None, "isolation": IsolationSettings()} | said
            said["read"] = said["read"].model_copy(update={"protocol": above.read.protocol})
        return self.model_copy(update=said | {"env": self.env | above.env})


class Template(Settings):
    foreign_keys = frozenset({"description"})

    agent: str
    model: Text | None = None
    effort: Text | None = None
    prompt: str | None = None
