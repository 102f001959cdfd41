"""Writes the `launch` file: the one way in which a spec and an environment reach the runner.

It is a file because tmux refuses long commands, and because a command line is public.
"""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from shlex import join, quote
from typing import Literal

from dao_core.council import CHECKLIST_COMMAND
from dao_core.host import TurnSpec
from dao_core.limits import KIB, MAX_OUTPUT_BYTES, MAX_STDERR_BYTES
from dao_tmux.programs import own_program

Screen = Literal["none", "live", "kept"]

_RUNNER = Path(__file__).with_name("runner.sh")
_TICK_MS = 2000
_MAX_ARGUMENT_BYTES = 126 * KIB
"""Linux takes 128 KiB in one argument. The rest is left for text around `$PROMPT`."""
_MENTIONS_PROMPT = re.compile(r"\$(PROMPT|\{PROMPT)(?![A-Za-z0-9_])")
_SHELL_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_SHELL_OWNED = {"BASHOPTS", "BASH_VERSINFO", "EUID", "OPTIND", "PPID", "PWD", "SHELLOPTS", "UID"}


def launch_script(
    spec: TurnSpec, root: Path, environment: Mapping[str, str], token: str, screen: Screen
) -> bytes:
    folder = root / spec.output_dir
    ticks, rest_ms = divmod(spec.timeout_ms, _TICK_MS)
    round, attempt = spec.env.get("DAO_ROUND"), spec.env.get("DAO_ATTEMPT")
    settings = {
        "PATH": os.pathsep.join([os.defpath, environment.get("PATH", "")]),
        "folder": folder,
        "title": spec.label + (f", round {round}, attempt {attempt}" if round else ""),
        "tick": _TICK_MS / 1000,
        "ticks": ticks,
        "last_tick": rest_ms / 1000,
        "max_output": MAX_OUTPUT_BYTES,
        "max_stderr": MAX_STDERR_BYTES,
        "screen": screen,
    }
    exported = {**environment, **spec.env, "PROMPT_FILE": str(folder / "prompt.md")}
    lines = [
        *(f"{name}={quote(str(value))}" for name, value in settings.items()),
        f'reap() {{ {join([*own_program("dao_tmux.hosts.reaper"), token])} "$@"; }}',
        "agent() {",
        f"cd {quote(str(root / spec.cwd))} || exit",
        "unset OLDPWD",
        *(
            f"export {name}={quote(value)}"
            for name, value in exported.items()
            if _SHELL_NAME.fullmatch(name) and name not in _SHELL_OWNED
        ),
        _exec_agent(spec),
        "}",
        f". {quote(str(_RUNNER))}\n",
    ]
    return os.fsencode("\n".join(lines))


def _exec_agent(spec: TurnSpec) -> str:
    on_stdin = ' <"$PROMPT_FILE"'
    if spec.argv:
        return f"exec {join(spec.argv)}{on_stdin}"
    command = spec.shell or ""
    if command == CHECKLIST_COMMAND:
        return f"exec {join(own_program('dao_tmux.agents.checklist'))}{on_stdin}"
    if not _MENTIONS_PROMPT.search(command):
        return f"unset PROMPT; exec /bin/sh -c {quote(command)} sh{on_stdin}"
    if len(spec.prompt.encode()) > _MAX_ARGUMENT_BYTES:
        assign = (
            'PROMPT="The prompt is too long for one argument. '
            'Read all of it on standard input, or in the file $PROMPT_FILE"'
        )
    else:
        # The x keeps the last newline, which command substitution would drop.
        assign = 'PROMPT=$(command -p cat "$PROMPT_FILE"; echo x); PROMPT=${PROMPT%x}'
        on_stdin = ""
    return f"unset PROMPT; exec /bin/sh -c {quote(f'{assign}; {command}')} sh{on_stdin}"
