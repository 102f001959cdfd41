"""Reads the team's rules for its code: the files that it names, and those that instruct agents."""

import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from dao_core.errors import UsageError
from dao_core.limits import KIB, MAX_CONFIG_BYTES, MAX_RULES_BYTES
from dao_core.review.scope import size
from dao_core.review.warnings import listed
from dao_core.settings.files import read_user_file
from dao_core.workspace import Workspace
from dao_tmux.review.repository import Repository

OWN_RULES = ".dao/review.md"
INSTRUCTION_FILES = (
    *("AGENTS.md", "AGENTS.override.md", "AGENT.md", "CLAUDE.md", ".claude/CLAUDE.md"),
    *("GEMINI.md", "QWEN.md", ".github/copilot-instructions.md"),
    *(".cursorrules", ".windsurfrules", ".clinerules"),
)


@dataclass(frozen=True)
class Files:
    """A version of the files below `top`: those of a git revision, and then those on the disk."""

    top: Path
    revision: str | None = None
    with_disk: bool = True
    """Without it, only what is outside the repository is read from the disk."""

    def text(self, name: str) -> str | None:
        """None if there is no such file."""
        is_inside = not name.startswith("../")
        if self.revision and is_inside:
            repository = Repository(self.top)
            if blob := repository.blob_at(self.revision, name):
                return repository.user_text(blob, name)
        if (self.with_disk or not is_inside) and os.path.isfile(self.top / name):
            return read_user_file(self.top / name, MAX_CONFIG_BYTES, name)
        return None


@dataclass
class TeamRules:
    """Gathers the rules, each text once."""

    warnings: list[str] = field(default_factory=list)
    _names: dict[str, list[str]] = field(default_factory=dict)

    @property
    def by_file(self) -> dict[str, str]:
        return {", ".join(names): text for text, names in self._names.items()}

    def add_named(
        self, files: Files, workspace: Workspace, named: Sequence[str], *, may_lack: bool
    ) -> None:
        """The team chose these for its reviews, so a problem with one is an error."""
        problems = []
        for written in (*named, OWN_RULES):
            name = os.path.relpath(workspace.root / os.path.expanduser(written), files.top)
            if (text := files.text(name)) is not None:
                if not self._add(name, text, MAX_RULES_BYTES):
                    problems.append(
                        f"{name}: with it the team's rules are over the limit of "
                        f"{MAX_RULES_BYTES // KIB} KiB. Shorten them."
                    )
            elif written in named and may_lack:
                self.warnings.append(f"The base has no {name}, so no seat is given those rules.")
            elif written in named:
                where = "" if files.with_disk else " in the base"
                problems.append(
                    f'review.rules: there is no file "{written}"{where}. '
                    "Give its path from the folder that holds .dao/."
                )
        if problems:
            raise UsageError(*problems)

    def add_instructions(self, files: Files, changed: Collection[str], most_bytes: int) -> None:
        """These were written for another use, so a problem with one stops no review."""
        left_out = []
        for name, holder in _instructions_for(changed, files):
            try:
                text = holder.text(name)
            except UsageError as error:
                self.warnings.append(f"No seat is given the rules in {error}")
            else:
                if text and not self._add(name, text, most_bytes):
                    left_out.append(name)
        if left_out:
            self.warnings.append(
                f"No seat is given the rules in {listed(left_out)}: "
                f"a prompt has room for {most_bytes:,} bytes of rules."
            )

    def _add(self, name: str, text: str, most_bytes: int) -> bool:
        """Whether there was room for it."""
        text = text.replace("\r\n", "\n").replace("\r", "\n").strip()
        if text not in self._names and sum(map(size, (*self._names, text))) > most_bytes:
            return False
        if text and name not in self._names.setdefault(text, []):
            self._names[text].append(name)
        return True


def _instructions_for(changed: Collection[str], files: Files) -> Iterator[tuple[str, Files]]:
    """Those in the folder of a changed file or above it, from the top down, and where each is.

    One that the change adds is in the diff, and is no rule yet.
    """
    inside = (path for path in map(PurePosixPath, changed) if not {"/", ".."} & {*path.parts})
    folders = {PurePosixPath(), *(folder for path in inside for folder in path.parents)}
    tracked = set()
    if files.revision:
        tracked = set(Repository(files.top).listing("ls-tree", "-r", "--name-only", files.revision))
    for folder in sorted(folders, key=lambda folder: (len(folder.parts), folder)):
        for name in (str(folder / each) for each in INSTRUCTION_FILES):
            if name in tracked:
                yield name, replace(files, with_disk=False)
            elif name not in changed and _is_plain_file(files, name):
                yield name, replace(files, revision=None)


def _is_plain_file(files: Files, name: str) -> bool:
    """A link on the disk could lead to a secret."""
    path = os.path.join(files.top, name)
    return files.with_disk and os.path.isfile(path) and not os.path.islink(path)
