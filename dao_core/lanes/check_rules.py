"""A check that was written for a lane must be committed code that no worker can rewrite."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from posixpath import basename
from typing import Protocol

from dao_core.lanes.guards import is_test_runner
from dao_core.lanes.request import KillCheck
from dao_core.lanes.scopes import Scopes

_SHELL_OR_WRAPPER = re.compile(
    r"(r?ba|a|da|z|k|mk|pdk|t?c|fi|ya|xon|elvi)?sh|nu|pwsh|powershell|cmd|busybox|toybox|env|eval"
    r"|exec|command|xargs|sudo|doas|su|runuser|nohup|nice|ionice|g?timeout|time|setsid|stdbuf"
    r"|chroot|flock|watch|script|ssh|parallel|taskset|unshare|find|[gmn]?awk"
)
_SCRIPT = "Name a committed script, or leave expected_output out."


class Tree(Protocol):
    """The commit that a run starts from, and the machine that it runs on."""

    @property
    def modes(self) -> Mapping[str, str]: ...

    def way_to(self, name: str) -> list[str] | None: ...

    def can_run(self, program: str) -> bool: ...

    def may_supply(self, program: str) -> bool:
        """Whether a prepared checkout may have this program, though git does not."""


@dataclass(frozen=True)
class _Interpreter:
    """Patterns of options, each matched against a whole word."""

    inline: str
    takes_value: str


_PYTHON = _Interpreter(r"-[bBdEiIOPqRsSuvx]*c.*", r"-[bBdEiIOPqRsSuvx]*[WX]|--check-hash-\S*")
_MODULE = re.compile(r"-[bBdEiIOPqRsSuvx]*m(.*)")
_NODE = _Interpreter(
    r"-[ep]+|--(eval|print)(=.*)?|eval|(.*=)?data:.*", r"-r|--require|--import|--loader"
)
_INTERPRETERS = {
    "python": _PYTHON,
    "pypy": _PYTHON,
    "node": _NODE,
    "nodejs": _NODE,
    "ruby": _Interpreter(r"-[acdlnpsvw]*e.*", r"-[Ir]"),
    "perl": _Interpreter(r"-[aclnpsTtw\d]*[eE].*", r"-I"),
    "php": _Interpreter(r"-[rBRE].*|--run", r"-[cd]"),
    "lua": _Interpreter(r"-e.*", r"-l"),
}


class _Refused(Exception):
    pass


def check_problems(check: KillCheck, scopes: Scopes, tree: Tree | None) -> Iterator[str]:
    program = check.argv[0]
    if tree and "/" not in program and not tree.can_run(program):
        hint = (
            f'write "./{program}"'
            if program in tree.modes
            else "give its path, or each word on its own"
        )
        yield f'runs "{program}", which is not on PATH. Install it, or {hint}.'
    if check.expected_output is None:
        if tree and "/" in program and not (tree.way_to(program) or tree.may_supply(program)):
            yield f'runs "{program}", which is neither committed in HEAD nor installed here.'
        return
    if re.search(r"[\r\n]", check.expected_output):
        yield "expects more than one line. Give one, without its line break."
    try:
        guarded = _code_of(check.argv, tree)
    except _Refused as refusal:
        yield str(refusal)
        return
    for path in guarded:
        for lane, entry in scopes.touching(path):
            yield (
                f'depends on "{path}", which target "{lane}" may change (scope "{entry}"). '
                "Keep the check out of every scope."
            )


def _code_of(argv: Sequence[str], tree: Tree | None) -> list[str]:
    """The paths that decide what the check does, as far as its words tell."""
    program, *arguments = argv
    name = _name_of(program)
    if _SHELL_OR_WRAPPER.fullmatch(name):
        raise _Refused(f'uses "{basename(program)}", a shell or a wrapper. {_SCRIPT}')
    if "/" in program and not program.startswith("/") and not (tree and tree.may_supply(program)):
        way = _committed(program, tree)
        if tree and tree.modes[way[-1]] != "100755":
            raise _Refused(f'runs "{program}", which is not executable in HEAD. Commit it so.')
        return way
    if name in _INTERPRETERS:
        return _interpreted(_INTERPRETERS[name], arguments, tree)
    return _run_by_tool(program, arguments, tree)


def _name_of(program: str) -> str:
    return re.sub(r"(-?\d[\d.]*t?)?(\.exe)?$", "", basename(program).lower(), count=1)


def _interpreted(language: _Interpreter, arguments: Sequence[str], tree: Tree | None) -> list[str]:
    words, loaded = iter(arguments), []
    for word in words:
        if re.fullmatch(language.inline, word, re.DOTALL):
            raise _Refused(f"holds inline code. {_SCRIPT}")
        if language is _PYTHON and (module := _MODULE.fullmatch(word)):
            return _as_module(module[1] or next(words, ""), list(words), tree)
        if re.fullmatch(language.takes_value, word):
            value = next(words, "")
            loaded += [] if word == "-I" else (tree and tree.way_to(value)) or []
        elif not word.startswith("-"):
            return loaded + _committed(word, tree)
    raise _Refused("names no script. Name one that is committed.")


def _as_module(module: str, arguments: Sequence[str], tree: Tree | None) -> list[str]:
    """The current folder comes first in Python's search, so a lane could also plant a stand-in."""
    parts = module.split(".")
    stems = ["/".join(parts[: length + 1]) for length in range(len(parts))]
    places = [f"{stem}{end}" for stem in stems for end in (".py", "/__init__.py")]
    places.append(f"{stems[-1]}/__main__.py")
    if not tree:
        return places
    places += [step for place in places for step in tree.way_to(place) or ()]
    if tree.way_to(f"{stems[-1]}.py") or tree.way_to(f"{stems[-1]}/__main__.py"):
        return places
    return places + _run_by_tool(module, arguments, tree)


def _run_by_tool(tool: str, arguments: Sequence[str], tree: Tree | None) -> list[str]:
    """For `pytest tests/test_a.py` or `uv run python check.py`: the first path that is named."""
    for index, word in enumerate(arguments):
        path = word.partition("::")[0]
        if tree and (way := tree.way_to(path) or tree.way_to(path.replace(".", "/") + ".py")):
            return way
        if (name := _name_of(word)) in _INTERPRETERS or _SHELL_OR_WRAPPER.fullmatch(name):
            return _code_of(arguments[index:], tree)
    if tree and not is_test_runner(tool):
        raise _Refused(f'runs "{tool}", and names no file that is committed in HEAD. {_SCRIPT}')
    return []


def _committed(path: str, tree: Tree | None) -> list[str]:
    if not tree:
        return [path]
    if way := tree.way_to(path):
        return way
    raise _Refused(
        f'runs "{path}", which is not committed in HEAD, or leads out of the repository. '
        "Commit it, and give its path from the repository's top."
    )
