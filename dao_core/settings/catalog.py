"""The agent profiles and templates in force: built in, then the user's, then the project's."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dao_core.errors import UsageError
from dao_core.settings.problems import Problem, SettingsError, first_few, unknown
from dao_core.settings.profiles import PLACEHOLDER, Mode, Profile, Template, Use
from dao_core.settings.source import Source
from dao_core.settings.validation import check_settings
from dao_core.turns.host import ACP_VARIABLES, Isolation
from dao_core.turns.launch import API_COMMAND, CHECKLIST_COMMAND
from dao_core.turns.transcripts import ACP, TEXT

ACCEPTED_TEMPLATES = "templates.json"
"""In `.dao/`: what a person has stored or accepted. One written by hand wins."""
_A_TABLE = "must be a table. Put its keys under a [name]."
_UNISOLATED = (
    "Your own args for {0} replace the flags that keep a checkout from configuring it, so a change "
    "could choose its settings. Remove them from agents.toml, or give it an [{0}.isolation]."
)
_BUILT_IN = Path(__file__).with_name("profiles.toml")
# These paths are part of a seat's command. If they moved, every verdict would be paid for again.
_NO_MCP_SERVERS = Path(__file__).parents[1] / "no_mcp_servers.json"
_GEMINI_POLICY = Path(__file__).parents[1] / "gemini_read_only.toml"


@dataclass(frozen=True)
class Invocation:
    """`{{prompt_file}}` is left for the host, which alone knows where the file is."""

    argv: tuple[str, ...]
    env: dict[str, str]
    output: str
    install: str | None
    needs_bubblewrap: bool = False
    max_prompt_chars: int | None = None
    isolation: Isolation | None = None


@dataclass
class Catalog:
    profiles: dict[str, Profile] = field(default_factory=dict)
    templates: dict[str, Template] = field(default_factory=dict)
    template_files: dict[str, Path] = field(default_factory=dict)
    found: list[Problem] = field(default_factory=list)
    replaced_read_args: dict[str, str] = field(default_factory=dict)
    """The agents whose flags for seats gave way to a bare `args`, and the file that has it."""
    unisolated: set[str] = field(default_factory=set)
    """The agents whose isolation went with the `args` that a later file replaced."""

    @property
    def problems(self) -> list[str]:
        return first_few(self.found)

    def bare_template(self, agent: str) -> Template:
        return Template(agent=agent)

    def template(self, name: str) -> Template:
        """Each agent is also a bare template under its own name."""
        if name in self.templates:
            return self.templates[name]
        if name in self.profiles:
            return self.bare_template(name)
        raise SettingsError(unknown("template", name, [*self.templates, *self.profiles]))

    def invocation(
        self,
        agent: str,
        use: Use,
        model: str | None = None,
        effort: str | None = None,
        **values: str,
    ) -> Invocation:
        """`values` fill further placeholders. Raises `SettingsError` with every problem."""
        if agent not in self.profiles:
            raise SettingsError(unknown("agent", agent, self.profiles))
        profile = self.profiles[agent]
        if profile.command == API_COMMAND and use != "read":
            text = f'agent "{agent}" can only read, so it fills only seats. Name an agent CLI.'
            raise SettingsError(Problem((), "seats_only", text))
        mode = profile.mode(use)
        words = list(mode.args or ())
        by_session = mode.protocol == ACP and use != "interactive" and not mode.model_args
        session = {}
        problems = []
        options = (("model", model, mode.model_args), ("effort", effort, mode.effort_args))
        for name, value, flags in options:
            if value is None:
                continue
            values[name] = value
            words += flags or ()
            has_flag = flags or name in _placeholders(*words, *mode.env.values())
            if by_session and not has_flag:
                session[ACP_VARIABLES[name]] = value
            if not (has_flag or by_session):
                remedy = f"Remove the {name}, or give the profile {name}_args."
                text = f'agent "{agent}" has no flag for {name} "{value}". {remedy}'
                problems.append(Problem((), "no_flag", text))
            elif not value or value.startswith("-") or "{{" in value:
                text = f'"{value}" cannot name a {name}. Give the name alone.'
                problems.append(Problem((), "bad_name", text))
        if profile.needs_model and not model:
            text = f'agent "{agent}" has no default model. Give it a "model".'
            problems.append(Problem((), "no_model", text))
        values = {"mcp_config_path": str(_NO_MCP_SERVERS), **values}
        values["gemini_policy_path"] = str(_GEMINI_POLICY)
        values["prompt_file"] = "{{prompt_file}}"
        problems += _unfilled(agent, [*words, *mode.env.values()], values)
        if problems:
            raise SettingsError(*problems)

        def fill(text: str) -> str:
            return PLACEHOLDER.sub(lambda found: values[found[1]], text)

        isolation = self._isolation(agent, profile) if use == "read" else None
        return Invocation(
            argv=(profile.command or agent, *map(fill, words)),
            env={name: fill(value) for name, value in mode.env.items()} | session,
            output=_output(mode, use),
            install=profile.install,
            needs_bubblewrap=bool(mode.needs_bubblewrap),
            max_prompt_chars=profile.max_prompt_chars,
            isolation=isolation,
        )

    def _isolation(self, agent: str, profile: Profile) -> Isolation | None:
        if profile.command == CHECKLIST_COMMAND:  # It reads nothing but its prompt.
            return None
        return Isolation(
            speaks_acp=profile.mode("read").protocol == ACP,
            args=tuple(profile.isolation.args),
            swaps=profile.isolation.swaps,
            env=profile.isolation.env,
            env_files=tuple(profile.isolation.env_files),
            start_files=profile.isolation.start_files,
            own_hidden_paths=tuple(profile.hidden_paths),
            all_hidden_paths=tuple(p for each in self.profiles.values() for p in each.hidden_paths),
            caution=_UNISOLATED.format(agent) if agent in self.unisolated else None,
        )


def _unfilled(agent: str, texts: list[str], values: dict[str, str]) -> Iterator[Problem]:
    for name in _placeholders(*texts):
        if name not in values:
            text = f'agent "{agent}" uses {{{{{name}}}}}, which has no value.'
            yield Problem((), "no_value", f"{text} Give one, or remove it.")


def _output(mode: Mode, use: Use) -> str:
    """A seat keeps its own `output`, for a host that runs its `argv` without the protocol."""
    if mode.protocol == ACP and (use == "edit" or not mode.output):
        return ACP
    return mode.output or TEXT


def _placeholders(*texts: str) -> list[str]:
    return PLACEHOLDER.findall(" ".join(texts))


def user_profiles_path() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "dao/agents.toml"


def load_catalog(dao_dir: Path | None) -> Catalog:
    return read_catalog(Source(dao_dir))


def read_catalog(project: Source) -> Catalog:
    """Faults are gathered in `problems`, and the rest is usable. No file is ever written."""
    catalog, disk = Catalog(), Source()
    file_names: dict[str, str] = {}
    files = [(disk, _BUILT_IN), (disk, user_profiles_path())]
    if folder := project.dao_dir:
        files.insert(1, (project, folder / ACCEPTED_TEMPLATES))
        files.append((project, folder / "agents.toml"))
    for source, path in files:
        name = str(path) if source is disk else source.name(path)
        try:
            document = source.read(path) if source.has(path) else {}
        except UsageError as error:
            catalog.found.append(Problem((), "unreadable", str(error)))
            continue
        templates = _add_file(catalog, document, name)
        file_names |= dict.fromkeys(templates, name)
        catalog.template_files |= dict.fromkeys(templates, path)
    for key, template in catalog.templates.items():
        try:
            catalog.invocation(template.agent, "read", template.model, template.effort)
        except SettingsError as error:
            # A seat may yet supply what the template leaves out, so only what it says is judged.
            catalog.found += [
                problem.within("template", key, file=file_names[key])
                for problem in error.found
                if problem.code in ("no_flag", "unknown_agent")
            ]
    return catalog


def _add_file(catalog: Catalog, document: dict[str, Any], name: str) -> dict[str, Template]:
    """Lays a file's profiles and templates over the earlier ones, and returns its templates."""
    section = {"template": document.pop("template", {})}
    profiles, problems = check_settings(dict[str, Profile], document, _A_TABLE)
    sound, more = check_settings(dict[str, dict[str, Template]], section, _A_TABLE)
    catalog.found += [problem.within(file=name) for problem in problems + more]
    for agent, profile in profiles.items():
        if profile.command:
            profile = profile.overridden(command=os.path.expanduser(profile.command))
        below = catalog.profiles.get(agent)
        catalog.profiles[agent] = below.under(profile) if below else profile
        if "isolation" in profile.model_fields_set:
            catalog.unisolated.discard(agent)
        elif below and below.isolation != catalog.profiles[agent].isolation:
            catalog.unisolated.add(agent)
        if catalog.profiles[agent].read.args is not None:
            catalog.replaced_read_args.pop(agent, None)
        elif below and below.read.args:
            catalog.replaced_read_args[agent] = name
    catalog.templates |= (templates := sound.get("template", {}))
    return templates
