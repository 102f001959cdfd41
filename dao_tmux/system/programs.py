"""Runs the outside programs that `dao` itself needs, and says what they may inherit."""

import fcntl
import os
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from dao_core.errors import HostError

TURN_VARIABLE = "DAO_TURN"
"""Every process of a turn inherits it, which is how all of them are found and ended."""

MACHINE_VARIABLE = "DAO_MACHINE"
"""All that a joined machine's worker starts inherits it, but for a tmux server, which is shared."""

_NOT_INHERITED = {
    "CLAUDECODE",  # Claude Code refuses to start inside itself.
    TURN_VARIABLE,
    "PYDANTIC_DISABLE_PLUGINS",  # The command sets it for itself.
    # With these, a git hook points at its own repository and index.
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
}
_withheld: set[str] = set()


@dataclass(frozen=True)
class Finished:
    status: int
    stdout: bytes
    stderr: str


class NotInstalled(HostError):
    def __str__(self) -> str:
        return f"{self.args[0]} is not installed, or not on PATH. Install it."


class TimedOut(HostError):
    def __str__(self) -> str:
        return f"{self.args[0]} gave no answer in {self.args[1]:g} s. Try it by hand."


def finished(program: str, status: int, stdout: bytes, stderr: bytes) -> Finished:
    if status < 0:
        raise HostError(f"{program} could not be run: it was ended by signal {-status}.")
    return Finished(status, stdout, stderr.decode(errors="replace").strip())


def withhold(names: Iterable[str]) -> None:
    """Keep these variables from all that this process starts. It can still redact their values."""
    _withheld.update(names)


def withheld() -> tuple[str, ...]:
    return tuple(sorted(_withheld))


def inherited_environment() -> dict[str, str]:
    dropped = _NOT_INHERITED | _withheld
    return {name: value for name, value in os.environ.items() if name not in dropped}


def run_program(
    program: str, arguments: Sequence[str], *, cwd: Path | str = "/", timeout_s: float = 60
) -> Finished:
    """No shell, no terminal, and a session of its own, so that Ctrl-C cannot cut a call in two."""
    environment = inherited_environment()
    environment.pop(MACHINE_VARIABLE, None)
    try:
        ran = subprocess.run(
            [program, *arguments],
            cwd=cwd,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            start_new_session=True,
            timeout=timeout_s,
        )
    except subprocess.TimeoutExpired:
        raise TimedOut(program, timeout_s) from None
    except OSError as error:
        if isinstance(error, FileNotFoundError) and error.filename == program:
            raise NotInstalled(program) from error
        raise HostError(f"{program} could not be run: {error}") from error
    return finished(program, ran.returncode, ran.stdout, ran.stderr)


def start_in_background(
    argv: Sequence[str], *, cwd: Path, lock: Path, log: Path, env: Mapping[str, str] | None = None
) -> None:
    """Start a program that outlives its caller, unless another holds `lock`.

    That file is the program's stdout, and stays locked until it closes it or ends.
    """
    lock.parent.mkdir(parents=True, exist_ok=True)
    with lock.open("ab") as stdout, log.open("ab") as stderr:
        try:
            fcntl.flock(stdout, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        # The shell exits at once, so that ending the caller's descendants spares the program.
        subprocess.run(
            ["/bin/sh", "-c", '"$@" &', "dao", *argv],
            cwd=cwd,
            env={**inherited_environment(), **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
        )


def own_program(module: str) -> list[str]:
    """Runs `main` of one of our modules, whatever PATH and the current folder hold."""
    search_path = [os.path.abspath(entry) for entry in sys.path]
    code = (
        # Imports allocate much and free little: collecting during them, or at exit, is wasted.
        "import atexit, gc, sys; gc.set_threshold(200_000); atexit.register(gc.freeze); "
        f"sys.path[:] = {search_path!a}; from {module} import main; sys.exit(main())"
    )
    return [sys.executable, "-I", "-S", "-c", code]
