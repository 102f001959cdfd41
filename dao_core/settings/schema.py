"""The shape of `.dao/config.json`. docs/configuration.md and the JSON Schema are made from it."""

import re
import shlex
from typing import Annotated, Any, ClassVar, Literal, TypeVar, get_args

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, PrivateAttr

from dao_core.limits import MAX_REPAIRS, MAX_RETRIES, MAX_ROUNDS, MAX_SEATS
from dao_core.model import Model
from dao_core.settings.source import Source
from dao_core.turns.host import CheckoutSpec


def _one_or_many(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def command_words(value: Any) -> Any:
    """A command as people type it. Only one with the shell's own syntax is given to a shell."""
    if not isinstance(value, str):
        return value
    try:
        words = shlex.split(value)
    except ValueError:
        raise ValueError("Close its quotes") from None
    needs_shell = re.search(r"[|&;<>()$`*?~\n]|^\s*(\w+=|!|(cd|exit|source|\.)\s)", value)
    return ["sh", "-c", value] if needs_shell and words[:2] != ["sh", "-c"] else words


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("Remove the NUL character")
    return text


def _inside_repository(path: str) -> str:
    steps = [step for step in path.split("/") if step not in ("", ".")]
    if path.startswith(("/", "~")) or not steps or {"..", ".git"} & {*map(str.lower, steps)}:
        raise ValueError("Give a path from the top of the repository, with no .. or .git in it")
    return "/".join(steps)


def _gitignore_pattern(pattern: str) -> str:
    from pathspec import GitIgnoreSpec  # Only a config with patterns pays for it.

    try:
        GitIgnoreSpec.from_lines([pattern])
    except (ValueError, re.error):
        raise ValueError("Write it as a line of a .gitignore") from None
    return pattern


def _in_lower_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _key(default: Any, description: str) -> Any:
    return Field(default=default, description=description)


S = TypeVar("S", bound="Settings")

WAYS_TO_RUN = ("command", "agent", "template", "check")
SEAT_ID = r"^[A-Za-z0-9_-]{1,64}$"
ENV_NAME = r"^[A-Za-z_][A-Za-z0-9_]*$"
SOCKET_NAME = r"^[^/\x00]+$"

Text = Annotated[str, AfterValidator(_without_nul)]
Environment = dict[Annotated[str, Field(pattern=ENV_NAME)], Text]
Argv = Annotated[list[Text], Field(min_length=1)]
Command = Annotated[Argv, BeforeValidator(command_words)]
RepositoryPath = Annotated[Text, AfterValidator(_inside_repository)]
Weight = Annotated[float, Field(ge=0, le=10**9)]
Percent = Annotated[float, Field(ge=0, le=100)]
Milliseconds = Annotated[int, Field(ge=1, le=10**12)]
SeatIds = Annotated[list[str], BeforeValidator(_one_or_many)]
FailLevel = Literal["critical", "high", "medium", "low", "info"]
FAIL_LEVELS: tuple[str, ...] = get_args(FailLevel)


class Settings(Model):
    """Data that a person wrote: nothing is coerced, and a misspelt key is an error."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)
    foreign_keys: ClassVar[frozenset[str]] = frozenset()
    """Keys of other tools whose files we read. They are accepted, and have no effect."""

    def overridden(self: S, **changes: Any) -> S:
        """A copy with those of the changes that are not None."""
        return self.model_copy(update={k: v for k, v in changes.items() if v is not None})


class SnakeCaseSettings(Settings):
    model_config = ConfigDict(alias_generator=str, protected_namespaces=())


class TmuxConfig(Settings):
    command: Text | None = _key(
        None, "The `sh` command line of every seat without its own, on every host"
    )
    timeout_ms: Milliseconds = _key(
        300_000, "The time for one attempt of every seat without its own, on every host"
    )
    session_prefix: Annotated[str, Field(max_length=100)] = _key(
        "swarm-dao", "Begins each session's name"
    )
    keep_sessions: bool = _key(False, "Leave sessions to be read, until `dao clean`")
    socket: Annotated[str, Field(pattern=SOCKET_NAME)] | None = _key(
        None, "A `tmux -L` name. Without it, your usual server is used"
    )


class DeliberationConfig(Settings):
    rounds: Annotated[int, Field(ge=1, le=MAX_ROUNDS)] = _key(2, "At most this many rounds")
    repairs: Annotated[int, Field(ge=0, le=MAX_REPAIRS)] = _key(
        1, "How often an unreadable reply is asked for again"
    )
    max_concurrent: Annotated[int, Field(ge=1)] = _key(16, "Turns that run at once")
    max_peers: Annotated[int, Field(ge=0)] = _key(8, "Other seats' ballots in one prompt")
    anonymous: bool = _key(False, "Seats know each other by aliases")
    precedents: bool = _key(
        True, "Seats are shown the proposals that one cites as `#12`, or depends on"
    )
    quorum_percent: Percent | None = _key(
        None,
        "The least share of the weight that must cast a ballot. By default the "
        "proposal's type sets it",
    )
    approval_threshold: Percent | None = _key(
        None, "The least approval, in percent. By default the proposal's type sets it"
    )
    absent_seats: Literal["block", "ignore"] = _key(
        "block", "`ignore` gives a verdict even where absent seats could have changed it"
    )
    ballots: Literal["stamped", "any"] = _key(
        "any",
        "`stamped` counts only a ballot with its attempt's stamp; `any`, the listed forms too",
    )
    sandbox: Literal["auto", "required", "off"] = _key(
        "auto",
        "`auto` uses bubblewrap for `agent` seats where it works; `required`, for "
        "all seats; or `off`",
    )
    ballot_schema: Text | None = _key(None, "A JSON Schema file that each ballot's data must match")
    retries: Annotated[int, Field(ge=0, le=MAX_RETRIES)] = _key(
        2, "How often an `agent` seat is tried again after a rate limit or an overload"
    )
    budget_usd: Annotated[float, Field(ge=0)] | None = _key(
        None, "Start no further round once this much is spent"
    )


class TlsConfig(Settings):
    ca_file: Text | None = _key(None, "For a `tls://` address: the authority's certificate")
    cert: Text | None = _key(None, "The certificate of the machine where you run `dao`")
    key: Text | None = _key(None, "Its key, unless the certificate's file holds it")


class ClusterConfig(Settings):
    address: Text | None = _key(
        None,
        "A Dask scheduler, such as `tcp://10.0.0.1:8786`. Without it, the machines that have "
        "joined are used, or else a cluster is started on loopback",
    )
    work_dir: Text | None = _key(
        None, "The folder in which seats run on a worker. Without it, where the worker started"
    )
    comeback_ms: Milliseconds = _key(
        20_000, "How long a turn waits for a worker that is away, before it runs on another"
    )
    tls: TlsConfig = Field(default_factory=TlsConfig)


class RecordConfig(Settings):
    commit: bool = _key(False, "Let git see the record")


class WorkspaceConfig(Settings):
    check: Command | None = _key(
        None, 'The project\'s own test command, such as `"npm test"`, for `dao build` and `dao fix`'
    )
    setup: Argv | None = _key(
        None, 'A program and its arguments, run once in a new checkout, such as `["npm", "ci"]`'
    )
    copied: list[RepositoryPath] = Field(
        default_factory=list, alias="copy", description="Ignored files to copy into a checkout"
    )
    share: list[RepositoryPath] | None = _key(
        None,
        "Ignored folders to lend without a copy. With neither this nor `setup`, the usual "
        "folders of dependencies",
    )


class SeatSettings(Settings):
    """What may be said of a seat, under `agents` or under `agentOverrides`."""

    foreign_keys = frozenset(
        {"name", "description", "tools", "owner", "mission", "riskLevel", "kpis"}
        | {"authorizedInputs", "authorizedData", "authorizedEnvironments", "stopConditions"}
        | {"councils", "delegates"}
    )

    enabled: bool = _key(True, "`false` takes the seat off the council")
    weight: Weight | None = _key(
        None,
        "Any number from 0, and 1 for a seat of your own. A seat of weight 0 "
        "advises and does not count",
    )
    role: str | None = _key(
        None, "What the seat looks for. A seat with a built-in id has that role"
    )
    system_prompt: str | None = _key(None, "Another name for `role`, as in Swarm DAO")
    veto: bool = _key(
        False, "Its vote against rejects, and its absence leaves the proposal undecided"
    )
    command: Text | None = _key(None, "Its own command line, in place of `tmux.command`")
    agent: str | None = _key(None, "An agent profile, in place of `command`")
    template: str | None = _key(None, "A template, in place of `agent`")
    model: Text | None = _key(None, "For its `agent`. Without it, the CLI's own")
    effort: Text | None = _key(None, "For its `agent`. Without it, the CLI's own")
    check: Argv | None = _key(
        None, "A program and its arguments, in place of `command`. Exit status 0 is a vote for"
    )
    reads_files: bool | None = _key(
        None, "Whether it has tools that read files, for a review's prompt. Its `agent` says so too"
    )
    timeout_ms: Milliseconds | None = _key(None, "Its own time, in place of `tmux.timeoutMs`")
    env: Environment = Field(default_factory=dict, description="Variables added to its environment")
    resources: dict[str, Annotated[float, Field(gt=0)]] = Field(
        default_factory=dict,
        description='What it needs of a cluster\'s worker, such as `{"GPU": 1}`',
    )
    can_talk_to: SeatIds = Field(
        default_factory=lambda: ["*"], description="The ids that it may send messages to"
    )
    forward_responses_to: SeatIds | None = _key(
        None, "The ids that may be shown its ballot. By default, its `canTalkTo`"
    )

    def ways_to_run(self) -> list[str]:
        return [key for key in WAYS_TO_RUN if getattr(self, key)]


class AgentConfig(SeatSettings):
    foreign_keys = frozenset()

    id: Annotated[str, Field(pattern=SEAT_ID)] = Field(
        description="Letters, digits, `-` and `_`. Under `agents` and `review.agents` only"
    )


class PersonConfig(Settings):
    id: Annotated[Text, Field(min_length=1, max_length=200)]
    weight: Weight = 1


class GateConfig(Settings):
    id: Annotated[str, Field(pattern=SEAT_ID)]
    check: Argv
    timeout_ms: Milliseconds | None = None


class ReviewConfig(Settings):
    agents: Annotated[list[AgentConfig], Field(max_length=MAX_SEATS)] | None = _key(
        None, "The seats of a review, beside the project's checks. Without it, the council sits"
    )
    fail_on: Annotated[FailLevel, BeforeValidator(_in_lower_case)] = _key(
        "high", "A confirmed finding this severe, or worse, rejects the change"
    )
    exclude: list[Annotated[Text, AfterValidator(_gitignore_pattern)]] = Field(
        default_factory=list, description="Files whose text no seat is given, as in a `.gitignore`"
    )
    rules: list[Text] = Field(
        default_factory=list, description="Files with your team's rules, which every seat is given"
    )
    prove: bool = _key(False, "Run the proofs that seats offer, in a sandbox")
    proof_timeout_ms: Annotated[int, Field(ge=1, le=3_600_000)] = _key(
        60_000, "How long one run of a proof may take"
    )
    max_prompt_bytes: Annotated[int, Field(ge=1000)] = _key(
        400_000, "A change that does not fit in one prompt of this size is reviewed in parts"
    )


class Config(Settings):
    """The settings of one `.dao/` folder."""

    foreign_keys = frozenset(
        {"$schema", "mode", "criticalPaths", "execution", "delegation"}
        | {"github", "gitlab", "bitbucket"}
    )

    host: Literal["tmux", "process", "cluster"] = _key(
        "tmux", "Where turns run: `tmux`; `process`, which needs no tmux; or `cluster`"
    )
    tmux: TmuxConfig = Field(default_factory=TmuxConfig)
    cluster: ClusterConfig = Field(default_factory=ClusterConfig)
    deliberation: DeliberationConfig = Field(default_factory=DeliberationConfig)
    record: RecordConfig = Field(default_factory=RecordConfig)
    workspace: WorkspaceConfig = Field(default_factory=WorkspaceConfig)
    review: ReviewConfig | None = _key(None, "With this section, findings decide a review")
    agents: Annotated[list[AgentConfig], Field(max_length=MAX_SEATS)] | None = _key(
        None, "The whole council, in place of the seven: a list of seats, each with an `id`"
    )
    agent_overrides: dict[str, SeatSettings] = Field(
        default_factory=dict, description="Changes to seats that exist, by id"
    )

    people: list[PersonConfig] = Field(
        default_factory=list, description='Who may vote: a list of `{"id", "weight"}`'
    )
    gates: list[GateConfig] = Field(
        default_factory=list, description='Your own gates: a list of `{"id", "check", "timeoutMs"}`'
    )

    _source: Source = PrivateAttr(default_factory=Source)

    @property
    def source(self) -> Source:
        """Where `catalog_of` and `ballot_schema_of` find the files that it names."""
        return self._source

    @property
    def origin(self) -> str | None:
        """The name of its file for messages, if that is not in the work tree."""
        return self._source.origin

    def checkout_of(
        self,
        tree: str,
        *,
        owner: str,
        base: str | None = None,
        repository: str = ".",
        folder: str = ".",
        history: bool = True,
    ) -> CheckoutSpec:
        """The request for a checkout that is prepared as `workspace` says."""
        workspace = self.workspace
        is_usual = workspace.share is None and not workspace.setup
        return CheckoutSpec(
            owner=owner,
            tree=tree,
            base=base,
            repository=repository,
            folder=folder,
            setup=tuple(workspace.setup or ()),
            copy=tuple(workspace.copied),
            share=None if is_usual else tuple(workspace.share or ()),
            mount=self.deliberation.sandbox != "off",
            history=history,
        )

    def found_in(self, source: Source) -> "Config":
        self._source = source
        return self
