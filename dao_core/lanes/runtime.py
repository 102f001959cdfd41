"""How a lane's worker is run."""

import json
from collections.abc import Sequence
from pathlib import Path

from pydantic import Field, TypeAdapter

from dao_core.errors import UsageError, suggest
from dao_core.model import Model
from dao_core.settings.catalog import Catalog
from dao_core.settings.schema import Argv
from dao_core.turns.launch import FAKE_WORKER_COMMAND, Launch
from dao_core.turns.transcripts import ACP, TEXT

COMMAND, FAKE, TEAM = "command", "fake", "grok"
NOBODY = "no worker"
"""The runtime of a run that may need no agent, on a machine that has none."""
_WORKTREE = "{worktree}"


class Runtime(Model):
    """It may hold paths and secrets, so it is kept beside the worktrees and not in the record."""

    name: str
    model: str | None
    argv: tuple[str, ...]
    env: dict[str, str]
    format: str
    install: str | None
    host: str
    address: str | None = None
    """The scheduler that --address named."""
    on_other_machines: bool = False
    keep_sessions: bool = False
    of_lanes: dict[str, "Runtime"] = Field(default_factory=dict)
    """For the targets that name an agent of their own."""

    def of_lane(self, lane: str) -> "Runtime":
        return self.of_lanes.get(lane, self)

    def launch(self, worktree: Path, env: dict[str, str], timeout_ms: int) -> Launch:
        return Launch(
            argv=tuple(word.replace(_WORKTREE, str(worktree)) for word in self.argv),
            env=self.env | env,
            format=self.format,
            timeout_ms=timeout_ms,
            agent=None if self.name in (COMMAND, FAKE) else self.name,
            model=self.model,
            install=self.install,
            is_acp_worker=self.format == ACP,
        )


def no_worker(host: str) -> Runtime:
    return Runtime(name=NOBODY, model=None, argv=(), env={}, format=TEXT, install=None, host=host)


def choose_runtime(
    catalog: Catalog,
    name: str,
    model: str | None,
    command: Sequence[str] | None,
    host: str,
) -> Runtime:
    if (name == COMMAND) != bool(command):
        raise UsageError("--runtime command and --command-json go together. Give both, or neither.")
    if name not in (COMMAND, FAKE):
        if catalog.problems:
            raise UsageError(*catalog.problems)
        if name not in catalog.profiles and name not in catalog.templates:
            known = [*catalog.profiles, *catalog.templates, COMMAND, FAKE]
            raise UsageError(f'Unknown runtime "{name}". {suggest(name, known)}')
        template = catalog.template(name)
        model = model or template.model
        call = catalog.invocation(template.agent, "edit", model, template.effort)
        argv, env, format, install = call.argv, call.env, call.output, call.install
        name = template.agent
    else:
        if model and not any("{model}" in word for word in command or ()):
            raise UsageError(
                f"--runtime {name} cannot take --model, unless its command has {{model}}."
            )
        words = (
            word.replace("{{prompt_file}}", "{prompt_file}")
            .replace("{prompt_file}", "{{prompt_file}}")
            .replace("{model}", model or "{model}")
            for word in command or ()
        )
        argv = tuple(words) or (FAKE_WORKER_COMMAND,)
        env, format, install = {}, TEXT, None
    return Runtime(
        name=name, model=model, argv=argv, env=env, format=format, install=install, host=host
    )


def parse_command(text: str) -> list[str]:
    try:
        return TypeAdapter(Argv).validate_python(json.loads(text))
    except ValueError as error:
        example = '["my-agent", "{prompt_file}"]'
        raise UsageError(f"--command-json takes a JSON list of words: '{example}'.") from error
