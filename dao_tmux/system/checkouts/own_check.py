"""Finds the command that runs a project's tests."""

import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from dao_tmux.system.checkouts.lock_files import LOCK_FILES
from dao_tmux.system.checkouts.sharing import own_environment

_TEST_SCRIPT = (
    r'"scripts"\s*:\s*\{(?:[^"{}]|"(?:[^"\\]|\\.)*")*?'
    r'"test"\s*:\s*"(?!"|echo [^&]*&& exit)'
)
_SIGNS = (
    ("package.json", _TEST_SCRIPT, "{node} test"),
    ("GNUmakefile makefile Makefile", r"^test *:(?!=)", "make test"),
    ("justfile Justfile", r"^@?test *:(?!=)", "just test"),
    ("Cargo.toml", "", "cargo test"),
    ("go.mod", "", "go test ./..."),
    ("pytest.ini conftest.py test*/conftest.py test_*.py test*/**/test_*.py", "", "{pytest}"),
    ("pyproject.toml setup.cfg tox.ini", r"^\[(tool[.:])?pytest", "{pytest}"),
    ("composer.json", _TEST_SCRIPT, "composer test"),
    (".rspec", "", "bundle exec rspec"),
    ("mix.exs", "", "mix test"),
    ("pom.xml", "", "mvn test"),
    ("gradlew", "", "./gradlew test"),
)
"""Files at the top, a pattern that one of them holds, and the command. The first that fits wins."""


def suggested_check(top: Path, *, installs_python: bool) -> str | None:
    """Only a command whose program is here, or is one that `setup` may install in `.venv`."""
    environment = own_environment(top)
    pytest = f"{environment}/bin/pytest" if environment else "pytest"
    for names, pattern, template in _SIGNS:
        if any(re.search(pattern, text, re.MULTILINE) for text in _texts(top, names)):
            command = template.format(node=_script_runner(top), pytest=pytest)
            program = command.split()[0]
            is_to_come = installs_python and program == "pytest"
            if is_to_come or shutil.which(top / program if "/" in program else program):
                return command
    return None


def _script_runner(top: Path) -> str:
    """`bun test` is bun's own runner, and not the project's script."""
    locked = (
        command.split()[0]
        for name, (folder, command) in LOCK_FILES.items()
        if folder == "node_modules" and (top / name).is_file()
    )
    declared = re.findall(r'"packageManager"\s*:\s*"(\w+)@', "".join(_texts(top, "package.json")))
    return [*declared, *locked, "npm"][0].replace("bun", "bun run")


def _texts(top: Path, names: str) -> Iterator[str]:
    for path in (path for name in names.split() for path in top.glob(name)):
        with suppress(OSError):
            yield path.read_text("utf-8-sig", "replace")
