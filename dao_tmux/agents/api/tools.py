"""The tools that a model gets. The docstrings of `read`, `grep` and `list_folder` are for it.

One list holds every file that may be seen, and a path counts only by where its links lead.
"""

import os
import re
import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path

from dao_core.errors import HostError
from dao_core.limits import MIB
from dao_core.text import decode, shorten
from dao_tmux.system.checkout import git

MAX_RESULT_CHARS = 20_000
MAX_FILE_BYTES = 8 * MIB
GREP_CPU_S = 5.0
_LINE_CHARS = 1000
_PRIVATE = re.compile(
    r"(?i)(?:^|/)(?:\.git|\.dao|\.envrc|\.env(?:\.(?!(?:example|sample|template)$)[^/]*)?)(?:/|$)"
)


class Refused(Exception):
    """Its text is the tool's result."""


class _OutOfTime(Exception):
    """It is no `TimeoutError`, which `os.path` would take for a missing file and pass over."""


class FileTools:
    def __init__(self, checkout: Path) -> None:
        self._top = checkout.resolve()
        self._files = {name for name in _project_files(self._top) if not _PRIVATE.search(name)}

    def by_name(self) -> dict[str, Callable[..., str]]:
        return {"read": self.read, "grep": self.grep, "list": self.list_folder}

    def read(self, path: str, first_line: int = 1) -> str:
        """Read a text file, with line numbers. A long one comes in parts.

        Args:
            path: The file.
            first_line: The number of the line to begin at.
        """
        lines = enumerate(self._lines(path), 1)
        wanted = (f"{number}\t{line}" for number, line in lines if number >= first_line)
        return _bounded(wanted, "Read on with first_line.") or "There are no such lines."

    def grep(self, pattern: str, path: str = ".", glob: str = "*") -> str:
        """Find the lines that match a regular expression.

        Args:
            pattern: In Python's syntax. Begin it with (?i) to ignore letter case.
            path: The folder or file to search.
            glob: Search only files whose names match this, such as *.py.
        """
        names = [
            name
            for name in self._under(path)
            if fnmatchcase(name, glob) or fnmatchcase(os.path.basename(name), glob)
        ]
        try:
            with _cpu_limit(GREP_CPU_S):
                found = _bounded(self._matches(re.compile(pattern), names), "Narrow the search.")
        except (re.error, OverflowError, RecursionError, ValueError) as error:
            raise Refused(f"That is no regular expression: {error}.") from None
        except _OutOfTime:
            raise Refused("The search took too long. Simplify it, or narrow it.") from None
        return found or "No line matches."

    def list_folder(self, path: str = ".") -> str:
        """List the files in a folder, and its folders, which end in a slash.

        Args:
            path: The folder.
        """
        start = len(self._prefix(path))
        entries = ("".join(name[start:].partition("/")[:2]) for name in self._under(path))
        return _bounded(filter(None, dict.fromkeys(entries)), "Use grep.") or "That is a file."

    def _matches(self, pattern: re.Pattern[str], names: Iterable[str]) -> Iterator[str]:
        for name in names:
            with suppress(Refused):
                for number, line in enumerate(self._lines(name), 1):
                    if pattern.search(line):
                        yield f"{name}:{number}:{line}"

    def _lines(self, path: str) -> list[str]:
        name = self._name(path)
        if name not in self._files or not os.path.isfile(file := self._top / name):
            raise _not_found(path)
        try:
            with file.open("rb") as opened:
                data = opened.read(MAX_FILE_BYTES + 1)
        except (PermissionError, FileNotFoundError):
            raise _not_found(path) from None
        if len(data) > MAX_FILE_BYTES or b"\0" in data:
            raise Refused(f"That file is not text, or is over {MAX_FILE_BYTES // MIB} MiB.")
        # Only a newline ends a line, so that the numbers are those of the diff.
        return [line.rstrip("\r") for line in decode(data).removesuffix("\n").split("\n")]

    def _under(self, path: str) -> list[str]:
        prefix = self._prefix(path)
        if names := sorted(name for name in self._files if f"{name}/".startswith(prefix)):
            return names
        raise _not_found(path)

    def _prefix(self, path: str) -> str:
        return "" if (name := self._name(path)) == "." else f"{name}/"

    def _name(self, path: str) -> str:
        """Where the path leads, from the top. Outside it, that is a name that no file has."""
        try:
            return os.path.relpath(os.path.realpath(self._top / path), self._top)
        except ValueError:
            raise _not_found(path) from None


def _not_found(path: str) -> Refused:
    """The same words for what is hidden and what is absent."""
    return Refused(f"{shorten(path, 200)!r} is not among the repository's files. Try list.")


def _project_files(top: Path) -> list[str]:
    """What git does not ignore. Outside git, or in a home folder, what has no leading dot."""
    if (top / ".git").exists() and top != Path.home().resolve():
        listed = git(top, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        if listed.status:
            raise HostError(f"git could not list the repository's files: {listed.stderr}")
        return [name for name in listed.stdout.decode(errors="replace").split("\0") if name]
    names: list[str] = []
    for folder, folders, files in os.walk(top):
        # A repository further down has ignore rules that nothing here has read.
        plain = (name for name in folders if name[0] != ".")
        folders[:] = [name for name in plain if not os.path.exists(f"{folder}/{name}/.git")]
        names += (os.path.relpath(f"{folder}/{file}", top) for file in files if file[0] != ".")
    return [os.fsencode(name).decode(errors="replace") for name in names]


def _bounded(lines: Iterable[str], advice: str) -> str:
    kept, room = [], MAX_RESULT_CHARS
    for line in lines:
        kept.append(shorten(line, _LINE_CHARS))
        if (room := room - len(kept[-1]) - 1) < 0:
            kept[-1] = f"[There is more. {advice}]"
            break
    return "\n".join(kept)


@contextmanager
def _cpu_limit(seconds: float) -> Iterator[None]:
    """A pattern can backtrack for years, and only a signal interrupts `re`."""

    def give_up(*_: object) -> None:
        raise _OutOfTime

    earlier = signal.signal(signal.SIGPROF, give_up)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, earlier)
