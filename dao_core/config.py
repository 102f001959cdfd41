"""The shape of `.dao/config.json`. docs/configuration.md describes each key."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from dao_core.limits import MAX_REPAIRS, MAX_RETRIES, MAX_ROUNDS, MAX_SEATS
from dao_core.model import Model

if TYPE_CHECKING:
    from dao_core.catalog import Catalog


def _one_or_many(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("Remove the NUL character")
    return text


S = TypeVar("S", bound="Settings")

WAYS_TO_RUN = ("command", "agent", "template", "check")
SEAT_ID = r"^[A-Za-z0-9_-]{1,64}$"
ENV_NAME = r"^[A-Za-z_][A-Za-z0-9_]*$"
SOCKET_NAME = r"^[^/\x00]+$"

Text = Annotated[str, AfterValidator(_without_nul)]
Environment = dict[Annotated[str, Field(pattern=ENV_NAME)], Text]
Argv = Annotated[list[Text], Field(min_length=1)]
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
    sandbox: Literal["auto", "required", "off"] = "auto"
    ballot_schema: Text | None = None
    retries: Annotated[int, Field(ge=0, le=MAX_RETRIES)] = 2
    budget_usd: Annotated[float, Field(ge=0)] | None = None


class TlsConfig(Settings):
    ca_file: Text | None = None
    cert: Text | None = None
    key: Text | None = None


class ClusterConfig(Settings):
    address: Text | None = None
    work_dir: Text | None = None
    tls: TlsConfig = Field(default_factory=TlsConfig)


class RecordConfig(Settings):
    commit: bool = False


class SeatSettings(Settings):
    """What may be said of a seat, under `agents` or under `agentOverrides`."""

    foreign_keys = frozenset(
        {"name", "description", "tools", "owner", "mission", "riskLevel", "kpis"}
        | {"authorizedInputs", "authorizedData", "authorizedEnvironments", "stopConditions"}
        | {"councils", "delegates"}
    )

    enabled: bool = True
    weight: Weight | None = None
    role: str | None = None
    system_prompt: str | None = None
    veto: bool = False
    command: Text | None = None
    agent: str | None = None
    template: str | None = None
    model: Text | None = None
    effort: Text | None = None
    check: Argv | None = None
    timeout_ms: Milliseconds | None = None
    env: Environment = Field(default_factory=dict)
    resources: dict[str, Annotated[float, Field(gt=0)]] = Field(default_factory=dict)
    can_talk_to: SeatIds = Field(default_factory=lambda: ["*"])
    forward_responses_to: SeatIds | None = None

    def ways_to_run(self) -> list[str]:
        return [key for key in WAYS_TO_RUN if getattr(self, key)]


class AgentConfig(SeatSettings):
    foreign_keys = frozenset()

    id: Annotated[str, Field(pattern=SEAT_ID)]


class PersonConfig(Settings):
    id: Annotated[Text, Field(min_length=1, max_length=200)]
    weight: Weight = 1


class GateConfig(Settings):
    id: Annotated[str, Field(pattern=SEAT_ID)]
    check: Argv
    timeout_ms: Milliseconds | None = None


class Config(Settings):
    """The settings of one `.dao/` folder."""

    foreign_keys = frozenset(
        {"$schema", "mode", "criticalPaths", "execution", "delegation"}
        | {"github", "gitlab", "bitbucket"}
    )

    host: Literal["tmux", "process", "cluster"] = "tmux"
    tmux: TmuxConfig = Field(default_factory=TmuxConfig)
    cluster: ClusterConfig = Field(default_factory=ClusterConfig)
    deliberation: DeliberationConfig = Field(default_factory=DeliberationConfig)
    record: RecordConfig = Field(default_factory=RecordConfig)
    agents: Annotated[list[AgentConfig], Field(max_length=MAX_SEATS)] | None = None
    agent_overrides: dict[str, SeatSettings] = Field(default_factory=dict)

    people: list[PersonConfig] = Field(default_factory=list)
    gates: list[GateConfig] = Field(default_factory=list)

    _dao_dir: Path | None = None
    _origin: str | None = None

    @property
    def origin(self) -> str | None:
        """The name of its file for messages, if that is not in the work tree."""
        return self._origin

    def known_as(self, origin: str) -> "Config":
        self._origin = origin
        return self

    def found_in(self, dao_dir: Path) -> "Config":
        self._dao_dir = dao_dir.absolute()
        return self

    @cached_property
    def ballot_schema(self) -> dict[str, Any] | None:
        """Its path is relative to the folder that holds `.dao/`, or else to `.dao/`."""
        if not (name := self.deliberation.ballot_schema):
            return None
        from dao_core.ballot_schema import load_schema

        dao_dir = self._dao_dir or Path(".dao")
        inside = (dao_dir / name).exists() and not (dao_dir.parent / name).exists()
        return load_schema((dao_dir if inside else dao_dir.parent) / name)

    @cached_property
    def catalog(self) -> "Catalog":
        """The profiles and templates, which are read only when a seat names one."""
        from dao_core.catalog import load_catalog

        return load_catalog(self._dao_dir)
