"""What defines a check, beside the code that it tests. No lane may change that unasked."""

import re
import shlex
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from posixpath import basename, normpath, split
from typing import Any

from dao_core.errors import UsageError
from dao_core.lanes.request import Target, covers
from dao_core.review.paths import is_test
from dao_core.settings.files import parse_settings

ReadFile = Callable[[str], str | None]
"""The text of a file in some commit, or None if that has no such file."""

_PYTEST = (
    "conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini noxfile.py "
    "sitecustomize.py sitecustomize usercustomize.py usercustomize"
)
_NODE = (
    ".npmrc .yarnrc* bunfig.toml .mocharc.* mocha.opts jest.config.* vitest.config.* "
    "vitest.workspace.* ava.config.* karma.conf.* playwright.config.* .taprc .nycrc* .c8rc*"
)
_RUNNERS = {
    "g?make": "Makefile makefile GNUmakefile *.mk",
    "just": "justfile Justfile .justfile",
    "task": "Taskfile.y*ml",
    r"py\.?test|tox|nox": f"{_PYTEST} pyproject.toml setup.cfg",
    "npm|npx|yarn|pnpm|bun|mocha|jest|vitest": f"{_NODE} package.json",
    "rake|rspec": "Rakefile .rspec",
    "cargo": "**/.cargo/config* Cargo.toml",
    "phpunit|composer": "phpunit.xml* composer.json",
}
"""Programs that run tests, and the files that tell each what to run, as patterns of any folder."""
_PARTS = {
    "package.json": ("scripts", "config", "jest", "mocha", "ava", "tap", "nyc", "c8"),
    "composer.json": ("scripts",),
    "pyproject.toml": (
        "tool.pytest",
        "tool.tox",
        "tool.poe",
        "tool.pdm.scripts",
        "tool.hatch.envs",
    ),
    "Cargo.toml": ("lib.test", "lib.harness", "package.autotests", "test"),
}
"""Files that say much else, such as what to install, and the keys in them that define a check."""
_INI_PART = re.compile(r"^\[(?:tool:pytest|tox:\w+|testenv.*)\]\s*$.*?(?=^\[|\Z)", re.M | re.S)
_RUNS_A_SCRIPT = re.compile(r"(ba|da|z)?sh|python[\d.]*|node|ruby|perl|php|lua|tsx|ts-node|bun")
_MOST_COMMANDS = 200


def is_test_runner(program: str) -> bool:
    return any(re.fullmatch(names, basename(program)) for names in _RUNNERS)


class Guard:
    """For one target, on the commit that its lane starts from."""

    def __init__(self, target: Target, files: Collection[str], read: ReadFile) -> None:
        self._target, self._files, self._read = target, files, read
        self._check = target.kill_check

    def forbids(self, path: str) -> bool:
        """Whether any change to the file would be one to the check."""
        has_parts = basename(path) in (*_PARTS, "setup.cfg")
        return self._watches(path) and not has_parts

    def tampered(self, changed: Iterable[str], read_changed: ReadFile) -> list[str]:
        """Those of the changed files in which the check is now defined otherwise."""
        return [
            path
            for path in filter(self._watches, changed)
            if self.forbids(path)
            or _parts(path, self._read(path)) != _parts(path, read_changed(path))
        ]

    def tests_to_restore(self, changed: Iterable[str]) -> list[str]:
        """New tests are among them, since one can switch the others off, as `it.only` does.

        Those that the check names stay if the base lacks them, or it would have nothing to run.
        """
        if not (self._check and self._check.is_projects_own and any(map(_is_test, self._files))):
            return []
        named = (normpath(word.partition("::")[0]) for words in self._commands for word in words)
        new = [name for name in named if name != "." and not self._is_in_base(name)]
        kept = [*self._target.allow, *(name for name in new if "*" not in name)]
        return [path for path in changed if _is_test(path) and not covers(kept, path)]

    def _is_in_base(self, name: str) -> bool:
        return name in self._files or any(path.startswith(f"{name}/") for path in self._files)

    def _watches(self, path: str) -> bool:
        """Letter case is set aside: on macOS, pytest would read a `Pytest.ini`."""
        is_defining = covers(map(str.casefold, self._definitions), path.casefold())
        return is_defining and not covers(self._target.allow, path)

    @cached_property
    def _definitions(self) -> list[str]:
        """The project's own command may call any runner. Another calls only those it names."""
        if not (check := self._check):
            return []
        words = [basename(word) for word in check.argv]
        patterns = [
            name if "/" in name else f"**/{name}"
            for programs, names in _RUNNERS.items()
            if check.is_projects_own or any(re.fullmatch(programs, word) for word in words)
            for name in names.split()
        ]
        scripts = (name for words in self._commands for name in self._code_run_by(words))
        return [*patterns, *scripts] if check.is_projects_own else patterns

    @cached_property
    def _commands(self) -> list[list[str]]:
        """The check, and the commands that it leads to in a shell, package.json or a Makefile."""
        commands = [list(self._check.argv)] if self._check else []
        for words in commands:
            called = (each for text in self._texts_run_by(words) for each in _commands_in(text))
            commands += [each for each in called if each not in commands][
                : _MOST_COMMANDS - len(commands)
            ]
        return commands

    def _texts_run_by(self, words: Sequence[str]) -> Iterator[str]:
        program, names = basename(words[0]), [w for w in words[1:] if not w.startswith("-")]
        if program in ("sh", "bash") and "-c" in words:
            yield from names[:1]
        elif program in ("npm", "yarn", "pnpm", "bun"):
            scripts = _at(_document("package.json", self._read("package.json")), "scripts")
            for name in ("test" if name == "t" else name for name in names):
                found = (
                    _at(scripts, each, sep="\0") for each in (f"pre{name}", name, f"post{name}")
                )
                yield from (text for text in found if isinstance(text, str))
        elif program in ("make", "gmake"):
            makefile = next(
                filter(None, map(self._read, ("GNUmakefile", "makefile", "Makefile"))), ""
            )
            for name in map(re.escape, names) if names else [r"[\w-]+"]:
                if rule := re.search(
                    rf"^{name} *:(?!=)(.*)\n((?:\t.*\n?)*)", makefile, re.MULTILINE
                ):
                    yield from [f"make {rule[1]}"] * bool(rule[1].strip())
                    yield re.sub(r"(?m)^\t[@+-]*", "", rule[2])

    def _code_run_by(self, words: Sequence[str]) -> Iterator[str]:
        """The repository's programs and scripts. A file that is only an argument is under test."""
        if "/" in words[0]:
            yield from self._committed(words[0])
        for before, word, rest in zip(words, words[1:], _tails(words[1:]), strict=False):
            if _RUNS_A_SCRIPT.fullmatch(basename(before)) and "--check" not in rest:
                if word == "-m" and rest[1:]:  # The current folder comes first in Python's search.
                    module = rest[1].partition(".")[0]
                    yield from () if self._is_in_base(module) else (module, f"{module}.py")
                else:
                    yield from self._committed(next((w for w in rest if w[:1] != "-"), ""))

    def _committed(self, name: str) -> list[str]:
        """A test is not guarded: it may grow, and is also run as the base has it."""
        path = normpath(name)
        return [path] if path in self._files and not _is_test(path) else []


def _is_test(path: str) -> bool:
    """Python's runners go by the word "test" alone, so `api/spec.py` is code under test."""
    folder, name = split(path)
    is_plain_module = name.endswith(".py") and "test" not in name.casefold()
    return is_test(f"{folder}/" if is_plain_module else path)


def _tails(words: Sequence[str]) -> Iterator[Sequence[str]]:
    return (words[start:] for start in range(len(words)))


def _commands_in(text: str) -> Iterator[list[str]]:
    for line in text.replace("\\\n", " ").splitlines():
        lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        words: list[str] = []
        with suppress(ValueError):  # What cannot be read of a line names no file.
            for word in (*lexer, ";"):
                if word.strip(";&|()"):
                    words += [word] if words or not re.match(r"\w+=", word) else []
                elif words:
                    yield words
                    words = []


def _parts(path: str, text: str | None) -> object:
    if basename(path) == "setup.cfg":
        return [part.split() for part in _INI_PART.findall(text or "")]
    document = _document(path, text)
    return [_at(document, key) for key in _PARTS[basename(path)]] if document is not None else text


def _document(path: str, text: str | None) -> dict[str, Any] | None:
    """None if it cannot be read. A file that is absent defines nothing."""
    with suppress(UsageError):
        return parse_settings(text.removeprefix("\ufeff"), path) if text else {}
    return None


def _at(document: Any, key: str, sep: str = ".") -> Any:
    for step in key.split(sep):
        document = document.get(step) if isinstance(document, dict) else None
    return document
