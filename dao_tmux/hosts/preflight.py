"""Finds out, before any agent starts, that its program is missing, or lacks what it needs."""

import os
import re
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path

from dao_core.errors import UsageError
from dao_core.turns.host import TurnSpec
from dao_core.turns.launch import API_COMMAND, CHECKLIST_COMMAND, FAKE_WORKER_COMMAND
from dao_tmux.agents.api.options import read_options

_SHELL_WORDS = re.compile(
    r"[.:]|alias|break|case|cd|command|continue|echo|eval|exec|exit|export|false|for|function"
    r"|getopts|hash|if|kill|printf|pwd|read|readonly|return|set|shift|source|test|time|times|trap"
    r"|true|type|ulimit|umask|unalias|unset|until|wait|while"
)


def command_problems(root: Path, specs: Mapping[str, TurnSpec]) -> list[str]:
    problems = []
    found = set()  # Most seats share a program.
    for setting, spec in specs.items():
        if not (spec.argv or spec.shell):
            problems.append(
                f"{setting} is not set. Set it to your agent's command line, such as "
                f'claude -p "$PROMPT", or to {CHECKLIST_COMMAND} for the built-in checklist. '
                "With no config yet, `dao init` seats the agents that are installed."
            )
            continue
        if spec.argv and spec.argv[0] == API_COMMAND:
            try:
                read_options(spec.argv[1:], {**os.environ, **spec.env})
            except UsageError as error:
                problems.append(f"{setting}: {error}")
            continue
        program = spec.argv[0] if spec.argv else _first_program(spec.shell or "")
        if not program or program in (CHECKLIST_COMMAND, FAKE_WORKER_COMMAND) or spec.is_check:
            continue  # A check that cannot start is an absent seat.
        search = (program, spec.cwd, spec.env.get("PATH"))
        if search in found or is_installed(program, root / spec.cwd, spec.env):
            found.add(search)
        else:
            problems.append(
                f'{setting}: the command "{program}" was not found, or is not executable. '
                f"Install it{f' ({spec.install})' if spec.install else ''}, put it on PATH, "
                "or correct the setting."
            )
    return problems


def runs_project_file(spec: TurnSpec) -> bool:
    """Whether its program is named by a path from the folder that it runs in."""
    program = (spec.argv[0] if spec.argv else _first_program(spec.shell or "")) or ""
    return "/" in program and not program.startswith(("/", "~"))


def _first_program(command: str) -> str | None:
    """The program that a command line starts, or None if only the shell can tell."""
    if re.search(r"\|\||\(\s*\)|PATH=|^\s*\w+=\S*[$`]", command):
        return None
    words = shlex.shlex(command, posix=True, punctuation_chars=True)
    words.whitespace_split, words.commenters = True, ""
    try:
        first = next((word for word in words if not re.match(r"\w+=", word)), "")
    except ValueError:
        return None
    if _SHELL_WORDS.fullmatch(first) or not re.fullmatch(r"(?!\d+$)[\w ./~+@-]+", first):
        return None
    return first


def is_installed(program: str, cwd: Path, env: Mapping[str, str]) -> bool:
    if "/" in program:
        return bool(shutil.which(cwd / os.path.expanduser(program)))
    folders = os.get_exec_path({**os.environ, **env})
    return any(shutil.which(cwd / folder / program) for folder in folders)
