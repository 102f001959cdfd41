"""Makes the checkouts that turns ask for, and finds those that an earlier process made."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from dao_core.errors import HostError, file_errors_as
from dao_core.model import digest
from dao_core.turns.host import CheckoutSpec, TurnSpec
from dao_core.turns.launch import OWN_PROGRAMS
from dao_tmux.system.checkouts import sharing
from dao_tmux.system.checkouts.agent_files import restore_agent_files
from dao_tmux.system.checkouts.editable import require_right_imports
from dao_tmux.system.checkouts.installs import Installs
from dao_tmux.system.checkouts.locations import (
    SETUP_CACHE,
    checkouts_folder,
    make_folder,
    remove_tree,
)
from dao_tmux.system.checkouts.prepared import Prepared
from dao_tmux.system.checkouts.repository import Clone, common_folder, entries_of, ignore
from dao_tmux.system.checkouts.setup import set_up


class Checkouts:
    def __init__(self, root: Path, can_mount: Callable[[], bool]) -> None:
        self._root = root
        self._can_mount = can_mount
        self._originals: dict[Path, list[Path]] = {}
        self._folders_to_share = cache(sharing.folders_to_share)
        self._overlays: dict[tuple[str, ...], bool] = {}
        self._worktrees: dict[CheckoutSpec, Prepared] = {}
        self._installs: Installs | None = None

    def keep_installs_in(self, folder: Path, owner: str) -> None:
        """From here on, the owner's checkouts reuse what `setup` has installed for one another."""
        if not self._installs or self._installs.folder != folder:
            self._installs = Installs(folder, owner)

    def prepare(
        self, specs: Sequence[TurnSpec], stopped: Callable[[], bool] = lambda: False
    ) -> list[str]:
        """Returns the warnings."""
        users: dict[CheckoutSpec, list[TurnSpec]] = {}
        for spec in specs:
            if spec.checkout:
                users.setdefault(spec.checkout, []).append(spec)
        made: dict[CheckoutSpec, Prepared] = {}
        warnings = []
        for wanted, turns in users.items():
            if not (checkout := self._find(wanted)):
                with _making():
                    checkout = self._make(wanted, turns, made, stopped)
            for turn in turns:
                require_right_imports(checkout, turn)
            warnings += checkout.warnings
        return list(dict.fromkeys(warnings))

    def of(self, spec: TurnSpec) -> Prepared:
        """The turn's checkout, which is made now if nobody has asked for it before."""
        assert spec.checkout
        if not (found := self._find(spec.checkout)):
            self.prepare([spec])
        return found or self.of(spec)

    def furnish_worktree(
        self, spec: TurnSpec, path: Path, notes: Path, stopped: Callable[[], bool]
    ) -> Prepared:
        """Prepares a worktree of the user's repository, for a lane, as the turn's checkout.

        While `notes` lasts, the worktree may hold work, so nothing is run or replaced in it again.
        """
        wanted = spec.checkout
        assert wanted
        earlier = Prepared.load(notes)
        checkout = self._describe(wanted, path, notes, [spec])
        with _making():
            notes.mkdir(parents=True, exist_ok=True)
            _keep_git_in_reach(checkout)
            list(_write_submodules(checkout, Clone(checkout.top, path, wanted.tree, None)))
            if earlier:
                checkout.supplied, checkout.installed = earlier.supplied, earlier.installed
                checkout.reused = earlier.reused
                self._share(checkout, wanted, again=earlier.shared.keys())
            else:
                self._share(checkout, wanted)
                self._install(checkout, wanted, None, stopped)
            checkout.save()
        self._worktrees[wanted] = checkout
        return checkout

    def _notes(self, wanted: CheckoutSpec) -> Path:
        return checkouts_folder(self._root) / wanted.owner / digest(self._root, wanted)[:12]

    def _find(self, wanted: CheckoutSpec) -> Prepared | None:
        return self._worktrees.get(wanted) or Prepared.load(self._notes(wanted))

    def _make(
        self,
        wanted: CheckoutSpec,
        turns: Sequence[TurnSpec],
        made: dict[CheckoutSpec, Prepared],
        stopped: Callable[[], bool],
    ) -> Prepared:
        notes, top = self._notes(wanted), self._top(wanted)
        remove_tree(notes)
        checkouts_folder(self._root).mkdir(mode=0o700, parents=True, exist_ok=True)
        path = notes / "tree" / top.name  # `Places` knows a path into a checkout by this shape.
        checkout = self._describe(wanted, path, notes, turns)
        clone = Clone(_source(wanted, top), path, wanted.tree, wanted.base, wanted.history)
        clones = list(_write(checkout, clone))
        if wanted.purpose != "agent":
            alike = replace(wanted, purpose="check", name="", mount=checkout.mounted)
            self._share(checkout, wanted)
            self._install(checkout, wanted, made.get(alike), stopped)
            _lend_scripts(checkout, wanted, turns)
            ignore(path, checkout.supplied)
            made.setdefault(alike, checkout)
        if wanted.purpose in ("agent", "command"):
            _restore_agent_files(clones)
        make_folder(path, wanted.folder)
        checkout.save()
        return checkout

    def _top(self, wanted: CheckoutSpec) -> Path:
        return (self._root / wanted.repository).resolve()

    def _describe(
        self, wanted: CheckoutSpec, path: Path, notes: Path, turns: Sequence[TurnSpec]
    ) -> Prepared:
        top = self._top(wanted)
        if top not in self._originals:
            common = common_folder(top)
            main = common.parent if common.name == ".git" else top
            self._originals[top] = list(dict.fromkeys([top, main]))
        needed = [Path.home().resolve(), notes, *_needed(wanted, turns, top)]
        would_hide = any(each.is_relative_to(top) for each in needed)
        return Prepared(
            path=str(path),
            notes=str(notes),
            originals=list(map(str, self._originals[top])),
            folder=wanted.folder,
            purpose=wanted.purpose,
            mounted=wanted.mount and not would_hide and self._can_mount(),
        )

    def _share(self, checkout: Prepared, wanted: CheckoutSpec, again: Collection[str] = ()) -> None:
        path = Path(checkout.path)
        found = self._folders_to_share(tuple(self._originals[checkout.top]), wanted.share)
        found = found | (sharing.toolchains(checkout.top) if checkout.mounted else {})
        for name, source in sharing.outermost(found).items():
            if os.path.lexists(path / name) and name not in again:
                if name in (wanted.share or ()):
                    checkout.warnings.append(f"{name} is not shared: git tracks files in it.")
            elif (path / name).parent.exists() or name in (wanted.share or ()):
                make_folder(path, name)
                checkout.shared[name] = str(source.resolve())
                if not checkout.mounted:
                    sharing.lend_by_links(source, name, path)
        checkout.supplied = list(dict.fromkeys([*checkout.supplied, *checkout.shared]))
        if not checkout.shared:
            return
        checkout.discards_writes = checkout.mounted and self._has_overlays(checkout)
        if not checkout.discards_writes:
            checkout.warnings.append(
                f"Writes to the shared {', '.join(list(checkout.shared)[:5])} are not discarded: "
                "they reach your own. That takes bubblewrap 0.10 or later, with overlays."
            )

    def _has_overlays(self, checkout: Prepared) -> bool:
        folders = tuple(checkout.shared.values())
        if folders not in self._overlays:
            self._overlays[folders] = replace(checkout, discards_writes=True).can_be_mounted()
        return self._overlays[folders]

    def _install(
        self,
        checkout: Prepared,
        wanted: CheckoutSpec,
        sibling: Prepared | None,
        stopped: Callable[[], bool],
    ) -> None:
        """Files are copied after `setup`, because they may hold keys."""
        if wanted.setup:
            cache = checkouts_folder(self._root) / SETUP_CACHE
            install = partial(set_up, checkout, wanted.setup, cache, sibling, stopped)
            if self._installs and wanted.owner == self._installs.owner:
                self._installs.provide(checkout, wanted.setup, install, stopped)
            else:
                install()
            checkout.supplied += checkout.installed
        for name in wanted.copy:
            sources = [Path(top, name) for top in checkout.originals if Path(top, name).exists()]
            if not sources:
                checkout.warnings.append(f"workspace.copy names {name}, which is not there.")
            elif sharing.copy_into(Path(checkout.path), sources[0], name):
                checkout.supplied.append(name)


@contextmanager
def _making() -> Iterator[None]:
    with file_errors_as(HostError, "prepare a checkout"):
        yield


def _write(checkout: Prepared, clone: Clone) -> Iterator[Clone]:
    history = Path(checkout.notes, "history", digest(clone.path)[:12])
    clone.write(history)
    if clone.has_history:
        checkout.binds += ["--ro-bind", str(clone.common / "objects"), str(history)]
    yield clone
    yield from _write_submodules(checkout, clone)


def _write_submodules(checkout: Prepared, clone: Clone) -> Iterator[Clone]:
    for submodule in clone.submodules():
        if submodule.is_available():
            yield from _write(checkout, submodule)
        else:
            checkout.warnings.append(
                f"The submodule {submodule.path.relative_to(checkout.path)} is empty in the "
                "checkout, since its commit is not here. Run `git submodule update --init`."
            )


def _restore_agent_files(clones: Sequence[Clone]) -> None:
    """A submodule may itself be where an agent's files are, such as `.claude`."""
    tests: dict[Path, Callable[[str], bool]] = {}
    for clone in clones:
        outer = (top for top in tests if top in clone.path.parents)
        everything = any(tests[top](str(clone.path.relative_to(top))) for top in outer)
        tests[clone.path] = restore_agent_files(clone, everything=everything)


def _keep_git_in_reach(checkout: Prepared) -> None:
    """A worktree's `.git` names a folder inside the user's, which the mount covers."""
    link = Path(checkout.path, ".git")
    if not (checkout.mounted and link.is_file()):
        return
    own = Path(os.fsdecode(link.read_bytes()).removeprefix("gitdir: ").rstrip("\n"))
    own = (link.parent / own).resolve()
    if own.is_relative_to(checkout.top):
        common, stand_in = make_folder(Path(checkout.notes), "git"), Path(checkout.notes, "link")
        stand_in.write_bytes(os.fsencode(f"gitdir: {common}/worktrees/{own.name}\n"))
        checkout.binds += ["--bind", str(own.parents[1]), str(common)]
        for place in (link, checkout.top / ".git"):
            checkout.binds += ["--ro-bind", str(stand_in), str(place)]


def _source(wanted: CheckoutSpec, top: Path) -> Path:
    return Path(wanted.source or top)


def _words(turn: TurnSpec) -> Sequence[str]:
    with suppress(ValueError):
        return turn.argv or shlex.split(turn.shell or "")
    return ()


def _needed(wanted: CheckoutSpec, turns: Sequence[TurnSpec], top: Path) -> Iterator[Path]:
    """The paths at which the turns expect the user's own files, which no mount may then cover."""
    commands = {tuple(_words(turn)) for turn in turns}
    words = {word for command in commands for word in command}
    if OWN_PROGRAMS.keys() & words or any(turn.speaks_acp for turn in turns):
        yield from (Path(entry).resolve() for entry in (sys.executable, *sys.path))
    if wanted.purpose == "agent":  # It is lent nothing, so not its own program either.
        programs = {command[0] for command in commands if command}
        yield from (Path(found).resolve() for found in map(shutil.which, programs) if found)
    words.update(value for turn in turns for value in turn.env.values())
    if paths := [word for word in words if word.startswith(f"{top}/")]:
        entries = entries_of(_source(wanted, top), wanted.tree)
        for path in paths:
            folder = f"{os.path.relpath(path, top)}/"
            if not any(f"{name}/".startswith(folder) for name in entries):
                yield Path(path)


def named_files(wanted: CheckoutSpec, turns: Sequence[TurnSpec]) -> set[str]:
    """The paths in the repository that may be the turns' programs, or the scripts those run."""
    if wanted.sends_back:
        return set()
    words = {word for turn in turns for word in _words(turn)[:2]}
    names = {os.path.normpath(os.path.join(wanted.folder, word)) for word in words}
    return {name for name in names if not name.startswith(("/", ".."))}


def _lend_scripts(checkout: Prepared, wanted: CheckoutSpec, turns: Sequence[TurnSpec]) -> None:
    """A seat's own script is part of the config, even where git does not track it."""
    source = _source(wanted, checkout.top)
    for name in named_files(wanted, turns):
        script = next(filter(os.path.isfile, (source / name, checkout.top / name)), None)
        is_lent = any(name.startswith(f"{folder}/") for folder in checkout.supplied)
        if is_lent or not script:
            continue
        was_deleted = name in entries_of(source, wanted.base)
        if not was_deleted and sharing.copy_into(Path(checkout.path), script, name):
            checkout.supplied.append(name)
