"""The port to whatever runs agents. Hosts know nothing of proposals."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol, runtime_checkable

from dao_core.limits import (
    MAX_PROOF_DISK_BYTES,
    MAX_PROOF_MEMORY_BYTES,
    MAX_PROOF_OUTPUT_BYTES,
    MAX_PROOF_PROCESSES,
)
from dao_core.model import Model, digest

Failure = Literal["timeout", "lost", "launch", "too-large", "cancelled"]
Sandbox = Literal["auto", "required", "off"]
Purpose = Literal["agent", "command", "check", "worker"]
"""Who runs in a checkout: an agent CLI or a command that reviews, a check, or a lane's worker."""
CHECKOUT = "{{checkout}}"
"""In the `argv` of a turn that sends back its changes, this stands for its checkout."""
ACP_VARIABLES = {"model": "DAO_ACP_MODEL", "effort": "DAO_ACP_EFFORT"}
"""What is chosen in the session of an ACP agent that has no flag for it."""


def turn_key(seed: str, name: str, prompt_hash: str) -> str:
    """All three are in the record, so a later process finds the turn that an earlier one began."""
    return digest(seed, name, prompt_hash)[:32]


@dataclass(frozen=True, kw_only=True)
class CheckoutSpec:
    """Asks for a throwaway checkout. Turns that ask for the same one share it."""

    owner: str
    """The run that it belongs to, with whose others it is removed: `p` and a proposal's name."""
    tree: str
    """The id of a git commit, or of a tree, which is then staged on top of `base`."""
    base: str | None = None
    """The commit or tree that the change starts from. Reviewers get its files for agents."""
    repository: str = "."
    """The top of the user's work tree, relative to the folder that holds `.dao/`."""
    source: str | None = None
    """Set by a host that has the objects and scripts in another repository than that one."""
    folder: str = "."
    """Where the turn runs, relative to that top."""
    purpose: Purpose = "check"
    name: str = ""
    """Sets it apart from a checkout that is otherwise the same."""
    setup: tuple[str, ...] = ()
    copy: tuple[str, ...] = ()
    share: tuple[str, ...] | None = None
    """None stands for the usual folders of dependencies."""
    mount: bool = True
    """Whether bubblewrap, where it works, shows the checkout at the user's own path."""
    history: bool = True
    """Without it, git in the checkout has one commit, of `base`, and no other object or ref."""
    sends_back: Literal["names", "work"] | None = None
    """What a host on another machine puts in `Outcome.changes`. No untracked script is lent."""
    disregarded: tuple[str, ...] = ()
    """New files and folders that count as no change."""


@dataclass(frozen=True, kw_only=True)
class Isolation:
    """What keeps an agent CLI from the checkout's settings, and from other seats' sessions.

    It is apart from `argv` and `env`, so that those run as they are on a host that ignores it.
    """

    speaks_acp: bool = False
    args: tuple[str, ...] = ()
    """Added to `argv`. The host fills in `{{checkout}}`, here and in `env`."""
    swaps: Mapping[str, str] = field(default_factory=dict)
    """Words of `argv`, each with the one that takes the place of its first use."""
    env: Mapping[str, str] = field(default_factory=dict)
    env_files: tuple[str, ...] = ()
    """The first of these that exists gives the variables that are not set."""
    start_files: Mapping[str, str] | None = None
    """The CLI starts outside the checkout, in a folder that holds only these texts."""
    own_hidden_paths: tuple[str, ...] = ()
    """What it would save its words in, or attach to a prompt. A folder to make ends in `/`."""
    all_hidden_paths: tuple[str, ...] = ()
    """The same for every known CLI."""
    caution: str | None = None
    """Says that the user's profile has dropped what the built-in one does."""

    def applied_to(self, argv: Sequence[str]) -> tuple[str, ...]:
        swaps = dict(self.swaps)
        return (*(swaps.pop(word, word) for word in argv), *self.args)


@dataclass(frozen=True, kw_only=True)
class ProofSpec:
    """Says that the prompt is a script that a model wrote, to be run with nothing in its reach."""

    fix: str | None = None
    """A diff as a model wrote it, which is applied first."""
    file: str | None = None
    line: int | None = None
    """With `file`, the finding's place, for a fix that names none."""
    folder: str = "."
    """The project's folder in the repository, from which a fix may name its files."""
    memory_bytes: int = MAX_PROOF_MEMORY_BYTES
    processes: int = MAX_PROOF_PROCESSES
    disk_bytes: int = MAX_PROOF_DISK_BYTES
    output_bytes: int = MAX_PROOF_OUTPUT_BYTES


@dataclass(frozen=True, kw_only=True)
class TurnSpec:
    """One prompt for one agent: plain data, which can be sent to another machine."""

    key: str
    """Opaque, and never used for another prompt."""
    label: str
    """Names the session, such as `p1-critic`."""
    prompt: str
    shell: str | None = None
    """An `sh` command line. A host that calls a model by itself needs none."""
    argv: tuple[str, ...] | None = None
    """A program and its arguments, in place of `shell`.

    The host fills in `{{prompt_file}}`, here and in `env`. Without it, the prompt goes on stdin.
    """
    cwd: str = "."
    env: Mapping[str, str] = field(default_factory=dict)
    """Added to the host's environment."""
    withheld: tuple[str, ...] = ()
    """Variables that it must not inherit from the host."""
    timeout_ms: int
    output_dir: str
    """Where the turn's files go. Like `cwd`, relative to the folder that holds `.dao/`."""
    format: str = "text"
    """What the agent prints, so that a pane can show it readably."""
    is_check: bool = False
    """Its stdin is empty, and its stderr goes to `output.md` too."""
    sandbox: Sandbox = "off"
    isolation: Isolation | None = None
    install: str | None = None
    """How to get the program, should it be missing."""
    needs_bubblewrap: bool = False
    """On Linux the program starts bubblewrap itself, whatever `sandbox` says."""
    resources: Mapping[str, float] = field(default_factory=dict)
    """What it needs of a cluster's worker."""
    checkout: CheckoutSpec | None = None
    """Where it runs, in place of `cwd`."""
    proof: ProofSpec | None = None
    """Only a `ProofHost` is given one."""
    is_acp_worker: bool = False
    """It speaks the Agent Client Protocol, and unlike a seat gets leave for whatever it asks."""

    @property
    def speaks_acp(self) -> bool:
        return self.is_acp_worker or bool(self.isolation and self.isolation.speaks_acp)


@dataclass(frozen=True, kw_only=True)
class Changes:
    """What a turn changed in its checkout on another machine, ignored files aside."""

    base: str
    """The git tree that it started from."""
    is_work: bool = False
    """The files were asked for, and not only their names."""
    paths: tuple[str, ...] = ()
    new: tuple[str, ...] = ()
    """The files that git did not have, with a new folder named whole."""
    tree: str = ""
    pack: bytes = b""
    """The git objects that `tree` has and `base` lacks."""
    problem: str | None = None
    """Why they could not be read or sent."""


@dataclass(frozen=True)
class Outcome:
    """How a turn ended."""

    key: str
    output: bytes = b""
    stderr: bytes = b""
    exit_status: int | None = 0
    failure: Failure | None = None
    """Set when the agent did not exit by itself."""
    detail: str = ""
    """What the host knows about the failure."""
    duration_ms: int | None = None
    found_ended: bool = False
    """The turn was already over when `start` adopted it."""
    sandboxed: bool = False
    worker: str | None = None
    worker_died: bool = False
    """The failure is the machine's and not the agent's, so the turn is worth running elsewhere."""
    caution: str | None = None
    """A warning from the host, which the result repeats."""
    changes: Changes | None = None


class Host(Protocol):
    def start(self, specs: Sequence[TurnSpec], /) -> None:
        """Start the turns together and return. A key seen before is adopted, not run again."""

    def wait_any(self, keys: Collection[str], /, timeout: float | None) -> Iterable[Outcome]:
        """The outcomes of those turns that have ended; none, once `timeout` seconds pass."""

    def cancel(self, key: str, /) -> None:
        """End the turn and its children. Several may be cancelled at once, from threads."""


class Checkout(Model):
    commit: str | None
    changes: str | None
    """A digest of the changes to tracked files, `.dao/` aside, if there are any."""
    untracked: str | None = None
    """A digest of the files that git neither tracks nor ignores, if they were asked for."""
    content: str | None = None
    """A digest of the commit's files, `.dao/` aside, for a clone that lacks the commit."""


@runtime_checkable
class CheckoutHost(Protocol):
    """What a host that makes the checkouts of `TurnSpec.checkout` adds to the three calls."""

    def prepare_checkouts(
        self, specs: Sequence[TurnSpec], stopped: Callable[[], bool], /
    ) -> list[str]:
        """Make those that are not there yet, and return warnings. A refusal is a `UsageError`."""

    def remove_checkouts(self, owner: str, /) -> None:
        """Remove all that this run has had made, by any process."""

    def keep_trees(self, repository: str, refs: Mapping[str, str | None], /) -> None:
        """Keep each git tree under its name, out of `git gc`'s reach. None lets go of a name."""


@runtime_checkable
class ProofHost(Protocol):
    """What a host that keeps the promises of `TurnSpec.proof` adds to the three calls."""

    def proof_problem(self) -> str | None:
        """Why it cannot do so on this machine, and what to do about it."""


@runtime_checkable
class CommandHost(Protocol):
    """What a host that runs commands in a checkout can add to the three calls."""

    @property
    def command(self) -> str | None:
        """Serves every seat without a command of its own, in place of `tmux.command`."""

    def problems(self, specs: Mapping[str, TurnSpec], /) -> list[str]:
        """Why these turns, each named by the setting behind it, could not start."""

    def checkout(self, earlier: Checkout | None, /, *, untracked: bool) -> Checkout | None:
        """The state of the files that the agents will see: `earlier`, if that still holds."""

    def snapshot(self, specs: Sequence[TurnSpec], /) -> Mapping[str, str] | None:
        """A digest of each file that differs from the commit, if these turns could change one."""

    def salvage(self, spec: TurnSpec, /) -> Outcome | None:
        """What a turn of an earlier process left behind, without starting anything."""
