"""Runs `workspace.setup`, which may run the change's own code, and keeps what can be reused."""

import json
import os
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

from dao_core.errors import HostError, Interrupted, UsageError
from dao_core.limits import MIB
from dao_core.model import digest
from dao_core.text import decode, plain
from dao_core.turns.redaction import redactor
from dao_tmux.system.checkouts.locations import make_folder, remove_tree
from dao_tmux.system.checkouts.lock_files import LOCK_FILES, is_manifest
from dao_tmux.system.checkouts.prepared import Prepared
from dao_tmux.system.checkouts.repository import git, listed
from dao_tmux.system.programs import run_program

_TIME_LIMIT_S = 1800
_NAMES = "installed.json"
_SHOWN_CHARS = 2000
_PASSED_ON = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|TERM|TZ|TMPDIR|LANG|CI|CC|CXX|[A-Z]*FLAGS|VIRTUAL_ENV|\w+_PROXY"
    r"|\w+_(HOME|ROOT|CA_BUNDLE)|GO[A-Z0-9]+|PYTHON\w+|(LD_LIBRARY|PKG_CONFIG)_PATH"
    r"|(LC|XDG|SSL_CERT|NPM_CONFIG|NODE|NVM|YARN|PNPM|COREPACK|PIP|UV|POETRY|PDM|CONDA|PYENV|CARGO"
    r"|RUSTUP|ASDF|MISE|NIX)_\w+",
    re.IGNORECASE,
)
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH|^GOOGLE", re.IGNORECASE)
_LOGIN_IN_URL = re.compile(r"(?<=://)[^/\s]*@")
# The setup and its children end when the pipe closes, as it does if this process is killed.
_TIED_TO_STDIN = 'exec 3<&0; (read -r _ <&3; kill -KILL 0) & exec "$@" </dev/null 3<&-'
_NODE_INSTALLS = {command for folder, command in LOCK_FILES.values() if folder == "node_modules"}
_RUNS_OWN_CODE = re.compile(rb'"((pre|post)?(install|prepare)|prepublish)"\s*:|"file:|"injected"')
_CLONE = ["--reflink=auto"] if sys.platform == "linux" else []

Runner = Callable[[Callable[[], None]], None]
"""Is given the step that runs the command, and may watch it."""


class SetupFailed(UsageError):
    """`workspace.setup` could not start, failed, or took too long."""


def without_secrets(environment: Mapping[str, str]) -> dict[str, str]:
    """Only what toolchains are known to read, since a key can have any name."""
    return {
        name: _LOGIN_IN_URL.sub("", value)
        for name, value in environment.items()
        if _PASSED_ON.fullmatch(name) and not _SECRET_NAME.search(name)
    }


def set_up(
    checkout: Prepared,
    argv: Sequence[str],
    cache: Path,
    sibling: Prepared | None,
    stopped: Callable[[], bool],
    runner: Runner = lambda run: run(),
) -> None:
    """`sibling` is a checkout of the same tree in which it has run, and nothing else has."""
    path = Path(checkout.path)
    kept = cache / key if (key := _reuse_key(checkout, argv)) else None
    if sibling:
        copy_installed(Path(sibling.path), path, sibling.installed + list(sibling.shared))
    elif kept and kept.is_dir():
        copy_installed(kept, path, json.loads((kept / _NAMES).read_bytes()))
    else:
        runner(lambda: _run(checkout, argv, stopped))
    written = listed(path, "--others", "--directory")
    checkout.installed = [name for name in written if name not in checkout.shared]
    if edited := listed(path, "--modified"):  # What is judged is the tree, as it is.
        git(path, "checkout-index", "--force", "-u", "-z", "--stdin", stdin=edited)
    if kept and not kept.is_dir():
        remove_tree(cache)  # Only the latest is kept.
        with suppress(OSError, HostError):  # Another run may be keeping its own.
            cache.mkdir(parents=True, exist_ok=True)
            partial = Path(mkdtemp(dir=cache))
            copy_installed(path, partial, checkout.installed)
            (partial / _NAMES).write_text(json.dumps(checkout.installed))
            partial.rename(kept)


def _reuse_key(checkout: Prepared, argv: Sequence[str]) -> str | None:
    """None unless the result depends on manifests and lock files alone, and can be moved.

    A build of the source would be stale for the next change, and a Python environment holds paths.
    """
    if checkout.shared or " ".join(argv) not in _NODE_INSTALLS:
        return None
    path = Path(checkout.path)
    inputs = list(filter(is_manifest, listed(path)))
    if not all((path / name).is_file() for name in inputs):
        return None
    contents = {name: (path / name).read_bytes() for name in inputs}
    if any(_RUNS_OWN_CODE.search(contents[n]) for n in inputs if n.endswith("package.json")):
        return None
    return digest(*argv, os.environ.get("PATH"), *contents.items())[:32]


def copy_installed(source: Path, target: Path, names: Sequence[str]) -> None:
    """`cp` keeps the special files by which an overlay marks what was deleted."""
    for name in names:
        folder = make_folder(target, Path(name).parent)
        remove_tree(target / name)
        words = ["-a", *_CLONE, str(source / name), str(folder)]
        copied = run_program("cp", words, timeout_s=_TIME_LIMIT_S)
        if copied.status:
            raise HostError(f"Cannot copy what workspace.setup installed: {copied.stderr}")


def _run(checkout: Prepared, argv: Sequence[str], stopped: Callable[[], bool]) -> None:
    env, log = without_secrets(os.environ), Path(checkout.notes, "setup.log")
    wrapper = checkout.wrapper(is_setup=True)
    deadline = time.monotonic() + _TIME_LIMIT_S
    with (
        log.open("wb") as output,
        subprocess.Popen(
            ["/bin/sh", "-c", _TIED_TO_STDIN, "setup", *wrapper, *argv],
            cwd=checkout.path,
            env=env | checkout.environment(env),
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
        ) as running,
    ):
        status = None
        while status is None and time.monotonic() < deadline:
            if stopped():
                raise Interrupted("Interrupted while workspace.setup was running.")
            with suppress(subprocess.TimeoutExpired):
                status = running.wait(0.1)
    if status != 0:
        ending = f"exited with status {status}" if status else f"took over {_TIME_LIMIT_S} s"
        # Keys are hidden before the cut, since the end of one is not recognized.
        said = redactor({})(plain(decode(log.read_bytes()[-MIB:])))[-_SHOWN_CHARS:].strip()
        raise SetupFailed(
            f"workspace.setup ({shlex.join(argv)}) {ending} in a checkout of the change. It gets "
            "no keys or tokens. Mend it or the change, or lend what is installed here with "
            "workspace.share." + (f" It ended with:\n{said}" if said else "")
        )
