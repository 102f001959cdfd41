"""How an agent or a check is run, before it has a prompt."""

import json
from dataclasses import dataclass, field

from dao_core.model import digest
from dao_core.turns.host import CheckoutSpec, Isolation, ProofSpec, Sandbox, TurnSpec
from dao_core.turns.transcripts import TEXT

CHECKLIST_COMMAND = "dao-checklist"
API_COMMAND = "dao-api"
FAKE_WORKER_COMMAND = "dao-fake-worker"
API_TOOLS_VARIABLE = "DAO_API_TOOLS"
OWN_PROGRAMS = {
    CHECKLIST_COMMAND: "dao_tmux.agents.checklist",
    API_COMMAND: "dao_tmux.agents.api.command",
    FAKE_WORKER_COMMAND: "dao_tmux.lanes.fake",
}
"""The agents that come with `dao`, and the modules that its own Python runs."""
CHECK = "check"
"""The format of a check: its exit status is its verdict, and its output is a log."""
CHECK_STDOUT = "check-stdout"
"""The format of a check whose stderr is kept apart from its output."""


@dataclass(frozen=True, kw_only=True)
class Launch:
    """It may hold secrets and paths, so only its digest, agent and model are recorded."""

    timeout_ms: int
    setting: str = ""
    """Where it comes from, for error messages."""
    command: str | None = None
    argv: tuple[str, ...] | None = None
    env: dict[str, str] = field(default_factory=dict)
    withheld: tuple[str, ...] = ()
    format: str = TEXT
    sandbox: Sandbox = "off"
    isolation: Isolation | None = None
    is_acp_worker: bool = False
    agent: str | None = None
    model: str | None = None
    install: str | None = None
    needs_bubblewrap: bool = False
    max_prompt_chars: int | None = None
    reads_files: bool | None = None
    """Whether it has tools that read files. None if nobody has said."""
    resources: dict[str, float] = field(default_factory=dict)
    checkout: CheckoutSpec | None = None
    proof: ProofSpec | None = None
    cwd: str = "."
    """Where it runs without a checkout, relative to the folder that holds `.dao/`."""

    @property
    def full_argv(self) -> tuple[str, ...] | None:
        return self.isolation.applied_to(self.argv) if self.argv and self.isolation else self.argv

    @property
    def is_check(self) -> bool:
        return self.format in (CHECK, CHECK_STDOUT)

    @property
    def transcript_format(self) -> str:
        return TEXT if self.is_check else self.format

    @property
    def is_checklist(self) -> bool:
        return any(
            word.endswith(CHECKLIST_COMMAND) for word in self.argv or (self.command or "").split()
        )

    def size_problem(self, prompt_chars: int, spare_chars: int = 0) -> str | None:
        """Why the agent cannot be given such a prompt, if `spare_chars` must be left over."""
        limit = self.max_prompt_chars
        if limit is None or prompt_chars + spare_chars <= limit:
            return None
        spare = f", of which {spare_chars:,} are kept for later rounds and repairs"
        return (
            f'the prompt has {prompt_chars:,} characters, and agent "{self.agent}" takes '
            f"{limit:,}{spare if prompt_chars <= limit else ''}. Shorten the proposal or the "
            "change, or seat another agent. If this one takes more, raise max_prompt_chars "
            f"under [{self.agent}] in .dao/agents.toml."
        )

    def fingerprint(self, seed: str) -> str:
        how: list[object] = [self.full_argv or self.command, self.env]
        if self.is_check and (place := self.checkout):  # Its result depends on what is installed.
            how += [place.setup, place.copy, place.share]
        return digest(seed, json.dumps(how, sort_keys=True))[:16]

    def spec(
        self, key: str = "", label: str = "", prompt: str = "", output_dir: str = "", cwd: str = "."
    ) -> TurnSpec:
        """With no arguments, enough for a host to say whether it could start."""
        return TurnSpec(
            key=key,
            label=label,
            prompt=prompt,
            shell=self.command,
            argv=self.argv,
            cwd=cwd,
            env=self.env,
            withheld=self.withheld,
            timeout_ms=self.timeout_ms,
            output_dir=output_dir,
            format=self.transcript_format,
            is_check=self.format == CHECK,
            sandbox=self.sandbox,
            isolation=self.isolation,
            is_acp_worker=self.is_acp_worker,
            install=self.install,
            needs_bubblewrap=self.needs_bubblewrap,
            resources=self.resources,
            checkout=self.checkout,
            proof=self.proof,
        )
