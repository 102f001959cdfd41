"""What a project's lock files say about how its dependencies are installed."""

import os
import re
import shutil
from pathlib import Path

from dao_tmux.system.checkouts.sharing import own_environment

_NODE, _PYTHON = "node_modules", ".venv"
LOCK_FILES = {
    "pnpm-lock.yaml": (_NODE, "pnpm install --frozen-lockfile"),
    "yarn.lock": (_NODE, "yarn install --frozen-lockfile"),
    "bun.lock": (_NODE, "bun install --frozen-lockfile"),
    "bun.lockb": (_NODE, "bun install --frozen-lockfile"),
    "package-lock.json": (_NODE, "npm ci"),
    "npm-shrinkwrap.json": (_NODE, "npm ci"),
    "uv.lock": (_PYTHON, "uv sync --frozen"),
    "poetry.lock": (_PYTHON, "env POETRY_VIRTUALENVS_IN_PROJECT=true poetry install"),
    "pdm.lock": (_PYTHON, "pdm sync"),
    "Pipfile.lock": (_PYTHON, "env PIPENV_VENV_IN_PROJECT=1 pipenv sync --dev"),
    "composer.lock": ("vendor", "composer install"),
}
"""The folder that each one fills, and the command that fills it."""
_MANIFEST = re.compile(
    r"package\.json|\.npmrc|\.yarnrc.*|\.nvmrc|\.?pnpm.*|.*\.(patch|tgz|lock)|pyproject\.toml"
    r"|setup\.(py|cfg)|(requirements|constraints).*\.txt|Pipfile|\.python-version|composer\.json"
    r"|Gemfile|Cargo\.toml|go\.(mod|sum)"
)


def is_manifest(path: str) -> bool:
    """Whether the file says what is to be installed."""
    name = path.rpartition("/")[2]
    return name in LOCK_FILES or bool(_MANIFEST.fullmatch(name))


def installs_python(top: Path) -> bool:
    """Whether the suggested `setup` makes `.venv`."""
    runnable = _runnable(_shared_and_installs(top)[1])
    return any((_PYTHON, command) in LOCK_FILES.values() for command in runnable)


def suggested_workspace(top: Path) -> dict[str, list[str]]:
    """The `workspace` of a new config: share what is installed here, and install what is not."""
    shared, installs = _shared_and_installs(top)
    runnable = _runnable(installs)
    setup = ["sh", "-c", " && ".join(runnable)] if runnable[1:] else "".join(runnable).split()
    return {key: value for key, value in {"setup": setup, "share": shared}.items() if value}


def absent_installers(top: Path) -> list[str]:
    """The programs that `setup` would have run, were they installed."""
    programs = map(_program, _shared_and_installs(top)[1])
    return [program for program in programs if not shutil.which(program)]


def _shared_and_installs(top: Path) -> tuple[list[str], list[str]]:
    commands: dict[str, str] = {}
    for name, (folder, command) in LOCK_FILES.items():
        if (top / name).is_file():
            commands.setdefault(folder, command)
    shared = [folder for folder in commands if (top / folder).is_dir()]
    environment = own_environment(top)
    if environment or os.environ.get("VIRTUAL_ENV"):
        commands.pop(_PYTHON, None)  # That environment serves, wherever it is.
    if environment and environment not in shared and commands:  # Or it is shared unasked.
        shared.append(environment)
    return shared, [command for folder, command in commands.items() if folder not in shared]


def _runnable(commands: list[str]) -> list[str]:
    return [command for command in commands if shutil.which(_program(command))]


def _program(command: str) -> str:
    return next(word for word in command.split() if word != "env" and "=" not in word)
