"""Works out one agent, listed or not, from its own keys, then `defaults`, then its type."""

import re
import shlex
from collections.abc import Collection
from pathlib import Path
from typing import Any

from dao_core.messages.whitelist import EVERYONE
from dao_core.settings.catalog import Catalog
from dao_core.settings.problems import Key, Problem, SettingsError, unknown
from dao_core.settings.profiles import PLACEHOLDER
from dao_core.swarm.config.agent_types import (
    BARE_SHELL,
    HOOKED,
    KNOWN_CLIS,
    RESUME_ARGS,
    WIRED,
    interactive_call,
    launched_cli,
    type_from,
)
from dao_core.swarm.config.model import Agent, AgentType, Capture, Cli, Swarm
from dao_core.swarm.config.report import Report
from dao_core.swarm.config.schema import AgentKeys, TypeKeys
from dao_core.swarm.config.texts import RESUME_PLACEHOLDERS, fill, unknown_placeholders

# Saying one of a pair sets aside what a lower level says of the other.
_ALTERNATIVES = ({"first_prompt", "first_prompt_file"}, {"resume_args", "resume_command"})
_SEVERAL_COMMANDS = re.compile(r"[;&|#\n]")


class Resolver:
    def __init__(
        self, swarm: Swarm, catalog: Catalog, name: str, own: AgentKeys, key: Key, report: Report
    ) -> None:
        self._catalog, self._has_own_command = catalog, bool(own.command)
        self._swarm, self._name, self._key, self._report = swarm, name, key, report
        type_name = own.type if "type" in own.model_fields_set else swarm.defaults.type
        self._type = swarm.types.get(type_name, AgentType(TypeKeys()))
        self._sources: dict[str, Key] = {}
        said: dict[str, Any] = {"create_workdir": swarm.create_workdirs}
        env: dict[str, str] = {}
        for source, level in (
            (("agent_types", type_name), self._type.keys),
            (("defaults",), swarm.defaults),
            (key, own),
        ):
            given = level.model_dump(exclude_unset=True)
            if level is swarm.defaults and type_name != swarm.defaults.type:
                given = {k: value for k, value in given.items() if k not in ("model", "effort")}
            if given.get("capture") == "auto":
                given["capture"] = self._type.keys.capture
            for pair in _ALTERNATIVES:
                if pair & given.keys():
                    said = {k: value for k, value in said.items() if k not in pair}
            said |= given
            env |= level.env
            self._sources |= dict.fromkeys(given, source)
        self.keys = AgentKeys().model_copy(update=said | {"env": env})

    def agent(self, names: Collection[str], workdir: Path, prompt: str) -> Agent:
        """`names` are all the agents of the swarm. `prompt` may have come from a file."""
        self._apply_model()
        keys, swarm = self.keys, self._swarm
        command = self._command()
        cli = self._cli(command)
        capture = self._capture(cli)
        peers = self._names("can_talk_to", names, everyone=names)
        parses = keys.parse_outbound_tags and capture != "none" and swarm.message_format == "tagged"
        for key in ("resume_args", "resume_command"):
            self._check_placeholders(key, RESUME_PLACEHOLDERS)
        return Agent(
            name=self._name,
            type=keys.type,
            command=command,
            session=swarm.session_prefix + self._name,
            cli=cli,
            inject=self._type.inject,
            takes_brief=self._type.takes_brief,
            workdir=workdir,
            create_workdir=bool(keys.create_workdir),
            worktree=self._name if keys.worktree else None,
            host=self._host(),
            is_briefed_by_flag=self._is_briefed_by_flag(command),
            takes_system_prompt=_takes_system_prompt(command),
            env=keys.env,
            can_talk_to=peers,
            forward_responses_to=self._forwards(names, peers, capture),
            capture=capture,
            boot_delay_ms=keys.boot_delay_ms,
            ready_probe=keys.ready_probe,
            busy_check=keys.busy_check and capture != "none",
            parse_outbound_tags=parses,
            reply_reminder=keys.reply_reminder and parses and self._type.takes_brief,
            resume_args=RESUME_ARGS.get(cli) if keys.resume_args is None else keys.resume_args,
            resume_command=keys.resume_command or self._resumed_by_profile(command),
            has_tools=self._type.has_tools,
            ready_hint=self._ready_hint(capture),
            first_prompt=self._first_prompt(prompt),
            append_agents_that_you_can_talk_to_prompt=keys.append_agents_that_you_can_talk_to_prompt,
            in_first_prompt_append_your_task_will_be_sent_in_the_next_prompt=(
                keys.in_first_prompt_append_your_task_will_be_sent_in_the_next_prompt
            ),
        )

    def at(self, name: str) -> Key:
        """Where the value in force was written."""
        return (*self._sources.get(name, self._key), name)

    def _problem(self, name: str, code: str, text: str) -> None:
        self._report.problem(self.at(name), code, text)

    def _warn(self, name: str, code: str, text: str) -> None:
        self._report.warn(self.at(name), code, text)

    def _apply_model(self) -> None:
        """Puts `model` and `effort` into the command, in the words of the type's profile."""
        keys, catalog = self.keys, self._catalog
        asked = {key: value for key in ("model", "effort") if (value := getattr(keys, key))}
        if not asked or keys.type not in self._swarm.types:
            return
        key, program = next(iter(asked)), self._type.program or ""
        if program not in catalog.profiles:
            self._problem(key, "no_flag", f'"{keys.type}" has no flag for the {key}. Remove it.')
            return
        template = catalog.templates.get(keys.type, catalog.bare_template(program))
        for key, value in asked.items():
            template = template.overridden(**{key: value})
            try:
                call = interactive_call(catalog, template)
            except SettingsError as error:
                self._problem(key, "no_flag", str(error))
                return
        declared = self._swarm.declared_types.get(keys.type, TypeKeys())
        if not (declared.command or self._swarm.defaults.command or self._has_own_command):
            env = {k: v for k, v in keys.env.items() if self._type.keys.env.get(k) != v}
            env = call.env | declared.env | env
            self.keys = keys.overridden(command=shlex.join(call.argv), env=env)
            self._type = type_from(catalog, keys.type, template, self._swarm.declared_types)
            return
        self._append_flags(program, asked)

    def _append_flags(self, program: str, asked: dict[str, str]) -> None:
        """For a command that the file gives, in place of the profile's."""
        line, mode = self.keys.command or "", self._catalog.profiles[program].mode("interactive")
        for key, value in asked.items():
            flags = getattr(mode, f"{key}_args")
            if not flags or launched_cli(line) != program or _SEVERAL_COMMANDS.search(line):
                text = f"cannot be added to a command that is no plain call of {program}."
                self._problem(key, "conflict", f"{text} Put the {key} in the command.")
                return
            line += " " + shlex.join(value.join(PLACEHOLDER.split(flag)[::2]) for flag in flags)
        self.keys = self.keys.overridden(command=line)

    def _command(self) -> str:
        name, types = self.keys.type, self._swarm.types
        if name not in types:
            text = f'unknown type "{name}", which agent_types could define.'
            problem = Problem(self.at("type"), "unknown_type", text, misspelling=(name, types))
            self._report.problems.append(problem)
        elif not self.keys.command:
            self._problem("type", "no_command", f'cannot start "{name}". {self._type.problem}')
        return self.keys.command or ""

    def _host(self) -> str | None:
        if self.keys.host and self.keys.worktree:
            text = f"a worktree is made on this machine, and the agent is on {self.keys.host}."
            self._problem("worktree", "conflict", f"{text} Give it a clone there, as its workdir.")
        return self.keys.host

    def _cli(self, command: str) -> Cli | None:
        program, launched = self._type.program, launched_cli(command)
        if launched and program and program in KNOWN_CLIS and launched != program:
            self._warn(
                "command",
                "other_cli",
                f'"{self._name}" has type {self.keys.type}, but this command starts {launched}, '
                f"so it is set up as {launched}. Set type: {launched}, or change the command.",
            )
        if self._type.takes_brief and BARE_SHELL.fullmatch(command):
            remedy = "Set type: shell, which gets none."
            self._warn("command", "bare_shell", f"is a shell, and would run its brief. {remedy}")
        return WIRED.get(launched or program)

    def _capture(self, cli: Cli | None) -> Capture:
        is_known = self._type.program in HOOKED or self._type.asks_for_hooks
        wanted, has_hook = self.keys.capture, cli in HOOKED and is_known
        if wanted == "auto":
            return "hook" if has_hook else "pane" if self._type.takes_brief else "none"
        if wanted == "hook" and not has_hook:
            text = f'only claude and codex have a hook, so "{self._name}" is captured from its pane'
            self._warn("capture", "no_hook", f"{text}. Set capture: pane.")
            return "pane"
        return wanted

    def _is_briefed_by_flag(self, command: str) -> bool:
        has_path = "brief_path" in PLACEHOLDER.findall(" ".join([command, *self.keys.env.values()]))
        if self._type.brief_by != "flag":
            return has_path and self._type.brief_by is None
        if has_path or _takes_system_prompt(command):
            return True
        text = 'its profile has brief = "flag", but no {{brief_path}}, so the brief is typed'
        self._warn("type", "unused_brief", f"{text}. Put that in its args.")
        return False

    def _ready_hint(self, capture: Capture) -> str | None:
        if self._type.ready_hint and capture != "pane":
            text = f"its profile's ready_hint is not used with capture: {capture}"
            self._warn("capture", "unused_hint", f"{text}. Set capture: pane, or remove the hint.")
        return self._type.ready_hint

    def _resumed_by_profile(self, command: str) -> str | None:
        if not self._type.resume_swap or self.keys.resume_args is not None:
            return None
        usual, resuming = self._type.resume_swap
        if f"{command} ".startswith(f"{usual} "):
            return resuming + command.removeprefix(usual)
        text = f"does not begin with `{usual}`, so its profile's resume_args cannot be used"
        self._warn("command", "unused_resume", f"{text}. Give it a resume_command.")
        return None

    def _names(
        self, key: str, known: Collection[str], everyone: Collection[str]
    ) -> tuple[str, ...]:
        listed: list[str] = getattr(self.keys, key)
        for name in listed if self.at(key) not in self._report.checked else ():
            if name == self._name and self._sources[key] == self._key:
                self._problem(key, "self_reference", f'"{name}" lists itself. Remove it.')
            elif "," in name and name not in known:
                self._problem(key, "list_type", f'unknown agent "{name}". Write a list: [a, b].')
            elif name != EVERYONE and name not in known:
                self._report.problems.append(unknown("agent", name, known, self.at(key)))
        self._report.checked.add(self.at(key))
        names = dict.fromkeys([*everyone, *listed] if EVERYONE in listed else listed)
        return tuple(name for name in names if name != self._name and name in known)

    def _forwards(
        self, known: Collection[str], peers: tuple[str, ...], capture: Capture
    ) -> tuple[str, ...]:
        key = "forward_responses_to"
        targets = self._names(key, known, everyone=peers)
        for name in sorted(set(targets) - set(peers)):
            remedy = "Add it to can_talk_to, or remove it here."
            self._problem(key, "not_allowed", f'"{self._name}" may not message "{name}". {remedy}')
        if targets and capture == "none":
            text = f'"{self._name}" has capture: none, so there is nothing to forward.'
            remedy = "Set capture to hook or pane, or remove this key."
            self._problem(key, "conflict", f"{text} {remedy}")
        return targets

    def _check_placeholders(self, key: str, known: Collection[str]) -> None:
        self._report.warnings += unknown_placeholders(self.at(key), getattr(self.keys, key), known)

    def workdir(self) -> str:
        """As written, with its placeholders filled."""
        root = "." if self.keys.host else str(self._swarm.root)
        values = {"name": self._name, "root": root, "swarm": self._swarm.name}
        values["type"] = self.keys.type
        self._check_placeholders("workdir", values)
        if self.keys.worktree and "workdir" not in self._sources:
            return "."
        return fill(self.keys.workdir, values)

    def _first_prompt(self, text: str) -> str:
        key = "first_prompt_file" if self.keys.first_prompt_file else "first_prompt"
        if self.keys.first_prompt and self.keys.first_prompt_file:
            self._problem(key, "conflict", "first_prompt is set too. Keep one of the two.")
        if self._type.takes_brief:
            return "\n\n".join(filter(None, [self._type.prompt.strip(), text.strip()]))
        if text and self._sources[key] == self._key:
            self._warn(key, "not_typed", f"is not typed: {self.keys.type} would run it. Remove it.")
        return ""


def _takes_system_prompt(command: str) -> bool:
    """Only Claude Code can add to its system prompt, and only from one flag."""
    return launched_cli(command) == "claude" and "--append-system-prompt" not in command
