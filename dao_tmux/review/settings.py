"""Reads a review's settings from git, so that neither the change nor a stray edit picks them."""

import os
from functools import cache
from pathlib import Path
from typing import Any

from dao_core.council.rules.names import ProposalRef
from dao_core.council.rules.proposal import Review
from dao_core.council.state.journals import open_proposal
from dao_core.errors import UsageError
from dao_core.settings.catalog import ACCEPTED_TEMPLATES
from dao_core.settings.files import parse_settings
from dao_core.settings.loading import config_file, inspect_source
from dao_core.settings.schema import Config
from dao_core.settings.source import Source
from dao_core.workspace import StrPath, Workspace, shown
from dao_tmux.review.repository import Repository

CONFIGS = ("config.json", "config.toml")
SETTINGS = (*CONFIGS, "agents.toml", ACCEPTED_TEMPLATES)


def base_config(proposal_id: ProposalRef, *, work_dir: StrPath = ".") -> Config | None:
    """The settings that govern a review, if they are not the work tree's. Otherwise None."""
    workspace = Workspace.find(work_dir)
    review = open_proposal(workspace, proposal_id).state.proposal.review
    return settings_of(review, workspace) if review else None


def settings_of(review: Review, workspace: Workspace) -> Config | None:
    if review.config_file:
        file = Path(os.path.normpath(workspace.root / review.config_file))
        return settings_in_file(file, workspace, review.base)
    if not (revision := review.settings_revision):
        return None
    repository = _repository_with(revision, workspace)
    if review.base:
        return committed_settings(repository, revision, workspace)
    return _sound(_Staged(repository, revision, workspace))


def settings_in_file(file: Path, workspace: Workspace, base: str | None) -> Config:
    """The profiles and templates stay the base's, unless `file` is one of their folder."""
    if base and file.parent != workspace.dao_dir:
        return _sound(_Committed(_repository_with(base, workspace), base, workspace), file)
    return _sound(Source(workspace.dao_dir), file)


def _repository_with(revision: str, workspace: Workspace) -> Repository:
    repository = Repository.around(workspace.root)
    if not repository.tree_of(revision):
        raise UsageError(
            f"This review's settings are in {revision[:12]}, which git does not have. "
            "Fetch it, or run `dao review` again."
        )
    return repository


def committed_settings(repository: Repository, commit: str, workspace: Workspace) -> Config:
    return _sound(_Committed(repository, commit, workspace))


def staged_settings(repository: Repository, tree: str, workspace: Workspace) -> Config | None:
    """None if the work tree's are the same."""
    if not repository.inside(workspace.root):
        return None
    source = _Staged(repository, tree, workspace)
    config, problems = inspect_source(source)
    if problems and source.differs:
        raise UsageError(*problems)
    return config if source.differs else None


def _sound(source: Source, file: Path | None = None) -> Config:
    config, problems = inspect_source(source, file)
    if problems:
        raise UsageError(*problems)
    return config


class _InGit(Source):
    """The files of a commit or a tree."""

    def __init__(self, repository: Repository, revision: str, workspace: Workspace) -> None:
        super().__init__(workspace.dao_dir)
        self._repository, self._revision = repository, revision
        self._blob = cache(lambda path: repository.blob_at(revision, self._from_top(path)))

    def _from_top(self, path: Path) -> str:
        return os.path.relpath(path, self._repository.top)

    def _parse(self, blob: str, name: str) -> dict[str, Any]:
        return parse_settings(self._repository.user_text(blob, name), name)


class _Committed(_InGit):
    def __init__(self, repository: Repository, commit: str, workspace: Workspace) -> None:
        super().__init__(repository, commit, workspace)
        self.origin = self.name(config_file(self))

    def has(self, path: Path) -> bool:
        return bool(self._blob(path))

    def read(self, path: Path) -> dict[str, Any]:
        name = self.name(path)
        if not (blob := self._blob(path)):
            remedy = "Give a relative path inside the repository."
            raise UsageError(f"{name}: with --base, it must be a file of that commit. {remedy}")
        return self._parse(blob, name)

    def name(self, path: Path) -> str:
        return f"{self._revision[:12]}:{self._from_top(path)}"


class _Staged(_InGit):
    """A file that git does not track is the user's own, and is read from the disk."""

    differs = False
    """Whether what was read is other than what the work tree would have given."""

    def __init__(self, repository: Repository, tree: str, workspace: Workspace) -> None:
        super().__init__(repository, tree, workspace)
        self._configs = [workspace.dao_dir / name for name in CONFIGS]
        self._is_edited = cache(self._compare)

    def has(self, path: Path) -> bool:
        if path in self._configs and any(map(self._blob, self._configs)):
            self.differs |= bool(self._blob(path)) != super().has(path)
            return bool(self._blob(path))
        return bool(self._blob(path)) or super().has(path)

    def read(self, path: Path) -> dict[str, Any]:
        if not self._is_edited(path):
            return super().read(path)
        self.differs = True
        return self._parse(self._blob(path) or "", self.name(path))

    def name(self, path: Path) -> str:
        return f"the staged {shown(path)}" if self._is_edited(path) else shown(path)

    def _compare(self, path: Path) -> bool:
        blob = self._blob(path)
        return bool(blob) and blob != self._repository.find("hash-object", "--", str(path))
