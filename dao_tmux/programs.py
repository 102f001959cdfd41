"""Runs the outside programs that `dao` itself needs, and says what they may inherit."""

import os
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from dao_core.errors import HostError

TURN_VARIABLE = "DAO_TURN"
"""Every process of a turn inherits it, which is how all of them are found and ended."""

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


@dataclass(frozen=True)
class Finished:
    status: int
    stdout: bytes
    stderr: str


def inherited_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}


def run_program(
    program: str, arguments: Sequence[str], *, cwd: Path | str = "/", timeout_s: float = 60
) -> Finished:
    """No shell, no terminal, and a session of its own, so that Ctrl-C cannot cut a call in two."""
    import sh

    late = threading.Event()

    def give_up() -> None:
        late.set()
        with suppress(OSError):
            ran.kill()

    # Given `_timeout`, sh polls for the end, which makes every call last 0.1 s.
    timer = threading.Timer(timeout_s, give_up)
    try:
        ran = sh.Command(program)(
            *arguments,
            _bg=True,
            _bg_exc=False,
            _cwd=str(cwd),
            _env=inherited_environment(),
            _new_session=True,
            _ok_code=list(range(256)),
            _return_cmd=True,
            _tty_out=False,
        )
        timer.start()
        ran.wait()
    except sh.CommandNotFound as error:
        raise HostError(f"{program} is not installed, or not on PATH. Install it.") from error
    except (sh.ErrorReturnCode, sh.ForkException, OSError) as error:
        if late.is_set():
            raise HostError(
                f"{program} gave no answer in {timeout_s:g} s. Try it by hand."
            ) from None
        raise HostError(f"{program} could not be run: {error}") from error
    finally:
        timer.cancel()
    return Finished(ran.exit_code, ran.stdout, ran.stderr.decode(errors="replace").strip())


def own_program(module: str) -> list[str]:
    """Runs `main` of one of our modules, whatever PATH and the current folder hold."""
    search_path = [os.path.abspath(entry) for entry in sys.path]
    code = f"import sys; sys.path[:] = {search_path!a}; from {module} import main; sys.exit(main())"
    return [sys.executable, "-I", "-S", "-c", code]
