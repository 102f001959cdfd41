"""The shape of `.dao/config.json`. docs/configuration.md describes each key."""

from typing import Annotated, Any, ClassVar, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from dao_core.limits import MAX_REPAIRS, MAX_ROUNDS, MAX_SEATS
from dao_core.model import Model


def _one_or_many(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("Remove the NUL character")
    return text


S = TypeVar("S", bound="Settings")

SEAT_ID = r"^[A-Za-z0-9_-]{1,64}$"
ENV_NAME = r"^[A-Za-z_][A-Za-z0-9_]*$"
SOCKET_NAME = r"^[^/\x00]+$"

Text = Annotated[str, AfterValidator(_without_nul)]
Environment = dict[Annotated[str, Field(pattern=ENV_NAME)], Text]
Weight = Annotated[float, Field(ge=0, le=10**9)]
Percent = Annotated[float, Field(ge=0, le=100)]
Milliseconds = Annotated[int, Field(ge=1, le=10**12)]
SeatIds = Annotated[list[str], BeforeValidator(_one_or_many)]


class Settings(Model):
    """Data that a person wrote: nothing is coerced, and a misspelt key is an error."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)
    foreign_keys: ClassVar[frozenset[str]] = frozenset()
    """Keys of other tools whose files we read. They are let by."""

    def overridden(self: S, **changes: Any) -> S:
        """A copy with those of the changes that are not None."""
        return self.model_copy(update={k: v for k, v in changes.items() if v is not None})


class TmuxConfig(Settings):
    command: Text | None = None
    timeout_ms: Milliseconds = 300_000
    session_prefix: Annotated[str, Field(max_length=100)] = "swarm-dao"
    keep_sessions: bool = False
    socket: Annotated[str, Field(pattern=SOCKET_NAME)] | None = None


class DeliberationConfig(Settings):
    rounds: Annotated[int, Field(ge=1, le=MAX_ROUNDS)] = 2
    repairs: Annotated[int, Field(ge=0, le=MAX_REPAIRS)] = 1
    max_concurrent: Annotated[int, Field(ge=1)] = 16
    max_peers: Annotated[int, Field(ge=0)] = 8
    anonymous: bool = False
    quorum_percent: Percent | None = None
    approval_threshold: Percent | None = None
    absent_seats: Literal["block", "ignore"] = "block"


class RecordConfig(Settings):
    commit: bool = False


class SeatSettings(Settings):
    """What may be said of a seat, under `agents` or under `agentOverrides`."""

    foreign_keys = frozenset(
        {"name", "description", "model", "tools", "owner", "mission", "riskLevel", "kpis"}
        | {"authorizedInputs", "authorizedData", "authorizedEnvironments", "stopConditions"}
        | {"councils", "delegates"}
    )

    enabled: bool = True
    weight: Weight | None = None
    role: str | None = None
    system_prompt: str | None = None
    command: Text | None = None
    timeout_ms: Milliseconds | None = None
    env: Environment = Field(default_factory=dict)
    can_talk_to: SeatIds = Field(default_factory=lambda: ["*"])
    forward_responses_to: SeatIds | None = None


class AgentConfig(SeatSettings):
    foreign_keys = frozenset()

    id: Annotated[str, Field(pattern=SEAT_ID)]


class Config(Settings):
    """The settings of one `.dao/` folder."""

    foreign_keys = frozenset(
        {"$schema", "mode", "criticalPaths", "execution", "delegation"}
        | {"github", "gitlab", "bitbucket"}
    )

    host: Literal["tmux", "process"] = "tmux"
    tmux: TmuxConfig = Field(default_factory=TmuxConfig)
    deliberation: DeliberationConfig = Field(default_factory=DeliberationConfig)
    record: RecordConfig = Field(default_factory=RecordConfig)
    agents: Annotated[list[AgentConfig], Field(max_length=MAX_SEATS)] | None = None
    agent_overrides: dict[str, SeatSettings] = Field(default_factory=dict)
