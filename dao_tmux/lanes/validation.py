"""Reads a request, and finds every problem with it at once."""

import posixpath
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from dao_core.errors import UsageError, suggest
from dao_core.lanes.check_rules import check_problems
from dao_core.lanes.fix_terms import FixTerms
from dao_core.lanes.guards import Guard, ReadFile
from dao_core.lanes.request import (
    OWN_CHECK_S,
    SHORTEST_ATTEMPT_S,
    KillCheck,
    Request,
    Target,
    is_pattern,
)
from dao_core.lanes.scopes import FOLDER, SYMLINK, Scopes
from dao_core.limits import MAX_OPTIONS
from dao_core.model import Model
from dao_core.settings.files import read_settings_file
from dao_core.settings.problems import Problem, duplicate_ids, first_few
from dao_core.settings.schema import WorkspaceConfig
from dao_core.settings.validation import UNKNOWN_KEY, check_settings
from dao_core.workspace import StrPath
from dao_tmux.hosts.preflight import is_installed
from dao_tmux.lanes.lane_git import git
from dao_tmux.lanes.locations import config_of, top_of, workspace_of
from dao_tmux.system.checkouts.sharing import USUAL_FOLDERS, own_environment
from dao_tmux.system.git import GitFailed

Source = StrPath | Mapping[str, Any]
"""A request's file, or what it would hold."""

_MOST_LINKS = 40
_NEAR_MISS = 0.85
_START_UP_S = 5
NO_CHECK = (
    'nothing says whether the work is right. Give a check, such as --check "npm test" or '
    '"kill_check": "npm test", or set workspace.check in .dao/config.json.'
)


@dataclass(frozen=True)
class Tree:
    """The commit that a run starts from."""

    top: Path
    commit: str
    has_setup: bool = False
    """Whether `workspace.setup` or another machine supplies the programs of a checkout."""

    @classmethod
    def of_head(cls, top: Path) -> "Tree":
        if not shutil.which("git"):
            raise UsageError("git is not installed, or not on PATH. Install it.")
        try:
            return cls(top, git(top, "rev-parse", "--verify", "HEAD^{commit}"))
        except GitFailed as error:
            raise UsageError(f"Lanes start from HEAD. Make a commit first ({error}).") from error

    @cached_property
    def modes(self) -> dict[str, str]:
        """The git mode of every file, link and folder, by path."""
        entries = git(self.top, "ls-tree", "-r", "-t", "-z", self.commit).split("\0")[:-1]
        return {entry.partition("\t")[2]: entry[:6] for entry in entries}

    def read(self, path: str) -> str | None:
        with suppress(GitFailed):
            return git(self.top, "cat-file", "blob", f"{self.commit}:{path}")
        return None

    def guard_of(self, target: Target) -> Guard:
        return Guard(target, self._files, self._read_once)

    @cached_property
    def _files(self) -> set[str]:
        return {path for path, mode in self.modes.items() if mode != FOLDER}

    @cached_property
    def _read_once(self) -> ReadFile:
        return cache(lambda path: self.read(path) if path in self.modes else None)

    def has_branch(self, name: str) -> bool:
        return bool(git(self.top, "branch", "--list", "--ignore-case", name))

    def can_run(self, program: str) -> bool:
        """The project's Python environment, shared or made by `setup`, is on a checkout's PATH."""
        own = own_environment(self.top)
        names = [program, f"{own}/bin/{program}"] if own and "/" not in program else [program]
        return self.has_setup or any(is_installed(name, self.top, {}) for name in names)

    def may_supply(self, program: str) -> bool:
        if program.startswith("/"):
            return self.can_run(program)
        is_dependency = not {*USUAL_FOLDERS}.isdisjoint(program.split("/"))
        return (
            is_dependency
            and posixpath.normpath(program) not in self.modes
            and self.can_run(program)
        )

    def way_to(self, name: str) -> list[str] | None:
        """The links that a path follows, and then where it ends. None unless all are committed."""
        links: list[str] = []
        at, ahead = "", name.split("/")
        if name.startswith("/"):
            return None
        while ahead:
            at = posixpath.normpath(posixpath.join(at, ahead.pop(0)))
            if at != "." and at not in self.modes:
                return None
            if self.modes.get(at) == SYMLINK:
                target = git(self.top, "cat-file", "blob", f"{self.commit}:{at}")
                if target.startswith("/") or len(links) == _MOST_LINKS:
                    return None
                links.append(at)
                at, ahead = posixpath.dirname(at), target.split("/") + ahead
        return None if at == "." else [*links, at]


class Validation(Model):
    ok: bool
    problems: tuple[str, ...]
    warnings: tuple[str, ...]
    lanes: tuple[str, ...]


def inspect_request(
    source: Source,
    work_dir: StrPath,
    *,
    base: str | None = None,
    fix: FixTerms | None = None,
    elsewhere: bool = False,
) -> tuple[Validation, Request, Tree | None]:
    """The validation, the sound part of the request, and the tree of `base` or HEAD, if any.

    The programs of checks that run `elsewhere` are not sought on this machine.
    """
    problems: list[Problem | str] = []
    warnings: list[Problem] = []
    request, tree, settings = Request(), None, WorkspaceConfig()
    with collecting_problems(problems):
        tree = Tree.of_head(top_of(work_dir))
        with suppress(UsageError):  # A run reports what is wrong with the config.
            settings = config_of(workspace_of(work_dir), fix).workspace
        tree = Tree(tree.top, base or tree.commit, has_setup=bool(settings.setup) or elsewhere)
        if tree.has_branch("dao"):
            problems.append('The branch "dao" keeps git from making dao/<run>/<id>. Rename it.')
    with collecting_problems(problems):
        if not isinstance(source, Mapping):
            source = read_settings_file(Path(source), str(source))
        problems += [
            Problem((key,), "missing", "is missing or empty. Add it.")
            for key in ("objective", "targets")
            if source.get(key, "") in ("", [])
        ]
        request, faults = check_settings(Request, dict(source))
        for fault in faults:
            if _is_foreign_key(fault):
                warnings.append(replace(fault, text="unknown key, which has no effect."))
            else:
                problems.append(fault)
        request = _with_default_check(request, settings)
        problems += _problems_of(request, tree, needs_check=not fix)
    validation = Validation(
        ok=not problems,
        problems=tuple(first_few(problems)),
        warnings=tuple(first_few(sorted(warnings, key=lambda each: len(each.key) > 1))),
        lanes=tuple(target.id for target in request.targets),
    )
    return validation, request, tree


def _is_foreign_key(problem: Problem) -> bool:
    """Another tool's key is only warned of. A near miss of one of ours is refused."""
    if problem.code != UNKNOWN_KEY or not problem.misspelling:
        return False
    name, known = problem.misspelling
    return not get_close_matches(name.lower()[:100], known, 1, _NEAR_MISS)


def _with_default_check(request: Request, settings: WorkspaceConfig) -> Request:
    check = KillCheck(argv=settings.check, timeout_seconds=OWN_CHECK_S) if settings.check else None
    targets = [t.model_copy(update={"kill_check": t.kill_check or check}) for t in request.targets]
    return request.model_copy(update={"targets": targets})


def _target_problems(
    target: Target, request: Request, scopes: Scopes, tree: Tree | None
) -> Iterator[str]:
    ids = [each.id for each in request.targets]
    for name in target.depends_on:
        if name not in ids:
            yield f'depends on the unknown target "{name}". {suggest(name, ids)}'
    if target.id in request.dependencies_of(target):
        yield "depends on itself, directly or through others. Break the circle."
    if target.depends_on and request.contest:
        yield "depends on a rival. A contest has no depends_on."
    if target.model and not target.agent:
        yield 'has a "model" and no "agent". Add one, or give --model for the whole run.'
    if not (check := target.kill_check):
        return
    yield from (f"its kill check {problem}" for problem in check_problems(check, scopes, tree))
    if tree:
        named = (posixpath.normpath(entry) for entry in target.scope if not is_pattern(entry))
        for path in filter(tree.guard_of(target).forbids, named):
            yield (
                f'its scope has "{path}", which defines its check. Take it out, or name it under '
                '"allow" (--allow) if the lane is to change it.'
            )


def _problems_of(request: Request, tree: Tree | None, *, needs_check: bool) -> Iterator[Problem]:
    yield from duplicate_ids("targets", "target", (target.id for target in request.targets))
    if request.contest and len(request.targets) > MAX_OPTIONS:
        yield Problem((), "contest", f"A contest has {MAX_OPTIONS} lanes at most. Leave some out.")
    scopes = Scopes(request, tree.modes if tree else {})
    yield from (Problem((), "scope", text) for text in scopes.problems)
    for target in request.targets:
        where = f'target "{target.id}":'
        if needs_check and not target.kill_check:
            yield Problem((), "kill_check", f"{where} {NO_CHECK}")
        for problem in _target_problems(target, request, scopes, tree):
            yield Problem((), "target", f"{where} {problem}")
        if not request.worker_seconds(
            target, request.deadline_seconds - _START_UP_S, request.attempts
        ):
            worker = min(request.attempt_seconds, SHORTEST_ATTEMPT_S)
            check = target.check_seconds
            text = (
                f"{where} {request.attempts} times {worker:g} s of work and {check:g} s of check "
                "do not fit in deadline_seconds. Raise that to "
                f"{request.attempts * (worker + check) + _START_UP_S:g}, or lower attempts or "
                "the check's timeout_seconds."
            )
            yield Problem((), "deadline", text)


@contextmanager
def collecting_problems(problems: list[Any]) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        problems += error.problems
