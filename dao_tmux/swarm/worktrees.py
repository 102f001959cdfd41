"""Gives an agent a git worktree and a branch of its own, prepared as a lane's is."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from dao_core.errors import FieldError, HostError, UsageError, file_errors_as
from dao_core.model import digest
from dao_core.settings.loading import load_config
from dao_core.swarm.config import Agent
from dao_core.turns.host import TurnSpec
from dao_core.workspace import repository_top
from dao_tmux.lanes.lane_git import git
from dao_tmux.lanes.worktrees import Worktrees
from dao_tmux.swarm.instance import SwarmInstance
from dao_tmux.system.checkouts.store import Checkouts
from dao_tmux.system.git import GitFailed


class AgentWorktree:
    """It outlives `down`, and is the same one for any later agent of that name."""

    def __init__(self, instance: SwarmInstance, owner: str, workdir: Path) -> None:
        if not (top := repository_top(workdir)):
            raise FieldError("worktree", f"{workdir} is in no git repository, so has no worktree.")
        self._workspace, self._owner, self._top = instance.workspace, owner, top
        self._within = workdir.relative_to(top)
        # Many projects have a swarm of one name, and a moved one is found by this folder's name.
        folder = f"{instance.label}-{digest(instance.workspace.identity())[:8]}"
        self._worktrees = Worktrees(top, folder)
        with file_errors_as(HostError, "find the agent's worktree"):
            self._worktrees.find_if_moved()
        self.path = self._worktrees.of_lane(owner)
        self.branch = f"dao/{instance.label}/{owner}"

    def enter(
        self, agent: Agent, inherited: Mapping[str, str], tell: Callable[[str], object]
    ) -> Agent:
        """Returns the agent with its folder and its variables in the worktree."""
        commit = self._open()
        root, config = self._workspace.root, load_config(self._workspace.dao_dir)
        wanted = config.checkout_of(commit, owner=self._owner, repository=str(self._top))
        # A person attaches to this agent, and its tools need the project's own `.dao/`.
        wanted = replace(wanted, purpose="worker", mount=False)
        spec = TurnSpec(key="", label="", prompt="", timeout_ms=0, output_dir="", checkout=wanted)
        checkout = Checkouts(root, can_mount=lambda: False).furnish_worktree(
            spec, self.path, self._worktrees.notes_of(self.path), stopped=lambda: False
        )
        for warning in checkout.warnings:
            tell(f"warning: {warning}")
        env = agent.env | checkout.environment({**inherited, **agent.env})
        return replace(agent, workdir=self.path / self._within, create_workdir=True, env=env)

    def remove_unless_worked_in(self) -> bool:
        """Returns whether the worktree and the branch have gone. In doubt, both stay."""
        try:
            if self.path.exists() and self._worktrees.has_unsaved_work(self.path):
                return False
            has_branch = bool(self._commit_of(f"refs/heads/{self.branch}"))
            others = ("--not", f"--exclude={self.branch}", "--branches")
            if has_branch and git(self._top, "rev-list", "-1", self.branch, *others, "--"):
                return False
            self._worktrees.remove(self.path)
            if has_branch:
                git(self._top, "branch", "--delete", "--force", self.branch)
        except GitFailed:
            return False
        return True

    def _open(self) -> str:
        """Returns its commit. A worktree or a branch that is there already is never reset."""
        if not self.path.exists():
            own = self._commit_of(f"refs/heads/{self.branch}")
            if not (base := own or self._commit_of("HEAD")):
                raise FieldError("worktree", f"{self._top} has no commit to start from. Make one.")
            try:
                self._worktrees.refuse_if_checked_out(self.branch)
            except UsageError:
                text = f"The branch {self.branch} is checked out elsewhere. Switch away from it."
                raise FieldError("worktree", text) from None
            self._worktrees.open_lane(self._owner, self.branch, base, is_new=not own)
        try:
            return git(self.path, "rev-parse", "HEAD")
        except GitFailed as error:
            text = f"git cannot read the worktree {self.path}. Move it away. {error}"
            raise FieldError("worktree", text) from error

    def _commit_of(self, ref: str) -> str | None:
        try:
            return git(self._top, "rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}")
        except GitFailed:
            return None


def in_own_folder(
    instance: SwarmInstance,
    agent: Agent,
    inherited: Mapping[str, str],
    tell: Callable[[str], object] = str,
) -> Agent:
    """The agent as it is to be started. Its worktree, if it has one, is made ready."""
    if not agent.worktree:
        return agent
    return AgentWorktree(instance, agent.worktree, agent.workdir).enter(agent, inherited, tell)
