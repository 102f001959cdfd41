"""The types of agent: the profiles' interactive use, their templates, and `agent_types` on top."""

import os
import re
import shlex
from dataclasses import replace
from itertools import dropwhile
from typing import get_args

from dao_core.errors import UsageError
from dao_core.settings.catalog import Catalog, Invocation
from dao_core.settings.profiles import Template
from dao_core.swarm.config.model import AgentType, Cli
from dao_core.swarm.config.schema import TypeKeys

WIRED: dict[str | None, Cli] = {cli: cli for cli in get_args(Cli)}
HOOKED = ("claude", "codex")
KNOWN_CLIS: tuple[str, ...] = (*get_args(Cli), "hermes", "grok")
RESUME_ARGS: dict[str | None, str] = {
    "claude": "--resume {session_id}",
    "codex": "resume {session_id}",
}
BARE_SHELL = re.compile(r"(\S*/)?(ba|da|z|k|fi)?sh( +(-[il]+|--\w+))*")

_SHELL = "shell"
_CAPTURES = {"hooks": "hook", "heuristic": "pane"}
_KNOWN_AT_START = {
    name: f"{{{{{name}}}}}" for name in ("brief_path", "mcp_config_path", "session_uuid")
}
_ADDED = {
    "hermes": AgentType(TypeKeys(command="hermes"), "hermes"),
    _SHELL: AgentType(
        TypeKeys(command='"${SHELL:-sh}"', boot_delay_ms=0), _SHELL, takes_brief=False
    ),
}
_BEFORE_PROGRAM = re.compile(r"exec|env|command|\w+=.*", re.DOTALL)


def agent_types(catalog: Catalog, declared: dict[str, TypeKeys]) -> dict[str, AgentType]:
    names = [
        name for name in (*catalog.profiles, *catalog.templates) if name not in ("builtin", "api")
    ]
    usable = (name for name in names if catalog.template(name).agent in catalog.profiles)
    types = _ADDED | {name: _from_catalog(catalog, name) for name in usable}
    for name, keys in declared.items():
        below = types.get(name, AgentType(TypeKeys()))
        said = keys.model_dump(exclude_unset=True) | {"env": below.keys.env | keys.env}
        types[name] = replace(below, keys=below.keys.model_copy(update=said))
    return types


def type_from(
    catalog: Catalog, name: str, template: Template, declared: dict[str, TypeKeys]
) -> AgentType:
    """The type that `name` would be, if it were this template."""
    profiles = {template.agent: catalog.profiles[template.agent]}
    return agent_types(Catalog(profiles, {name: template}), declared)[name]


def interactive_call(catalog: Catalog, template: Template) -> Invocation:
    return catalog.invocation(
        template.agent, "interactive", template.model, template.effort, **_KNOWN_AT_START
    )


def launched_cli(command: str) -> str | None:
    """The agent CLI that a command starts, where that is plain to see."""
    try:
        words = shlex.split(command)
    except ValueError:
        return None
    program = os.path.basename(next(dropwhile(_BEFORE_PROGRAM.fullmatch, words), ""))
    return program if program in KNOWN_CLIS else None


def _from_catalog(catalog: Catalog, name: str) -> AgentType:
    template = catalog.template(name)
    profile = catalog.profiles[template.agent]
    # Without the tools it is a plain terminal, unless the profile says that it takes a brief.
    given = profile.brief if "brief" in profile.model_fields_set else None
    brief = given if profile.mcp else given or "none"
    keys = TypeKeys(boot_delay_ms=4000) if template.agent == "gemini" else TypeKeys()
    if status := profile.status or (profile.ready_hint and "heuristic"):
        keys = keys.overridden(capture=_CAPTURES[status])
    kind = AgentType(
        keys,
        template.agent,
        inject=profile.inject,
        takes_brief=brief != "none" and _SHELL not in (name, template.agent),
        prompt=template.prompt or "",
        has_tools=profile.mcp,
        brief_by=brief,
        asks_for_hooks=profile.status == "hooks",
        ready_hint=profile.ready_hint,
    )
    try:
        call = interactive_call(catalog, template)
        kind = replace(kind, resume_swap=_resume_swap(catalog, template, call.argv))
    except UsageError as error:
        return replace(kind, problem=f'{" ".join(error.problems)} Or give it a "command" here.')
    if "{{prompt_file}}" in "".join(call.argv):
        return replace(kind, problem="Its profile reads a prompt file. Give it interactive args.")
    return replace(kind, keys=kind.keys.overridden(command=shlex.join(call.argv), env=call.env))


def _resume_swap(
    catalog: Catalog, template: Template, argv: tuple[str, ...]
) -> tuple[str, str] | None:
    """A profile's `resume_args` stand in place of its `args`, ahead of the model and the effort."""
    profile = catalog.profiles[template.agent]
    if profile.resume_args is None:
        return None
    mode = profile.interactive.overridden(args=profile.resume_args)
    resuming = Catalog({template.agent: profile.overridden(interactive=mode)})
    values = _KNOWN_AT_START | {"session_uuid": "{session_id}"}
    call = resuming.invocation(
        template.agent, "interactive", template.model, template.effort, **values
    )
    usual = argv[: 1 + len(profile.mode("interactive").args or ())]
    return shlex.join(usual), shlex.join(call.argv[: 1 + len(profile.resume_args)])
