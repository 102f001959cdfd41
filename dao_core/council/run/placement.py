"""Decides where a proposal's turns run: in the user's folder, or on a review's tree."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from dao_core.council.rules.proposal import Review
from dao_core.council.state.journals import ProposalJournal
from dao_core.errors import UsageError
from dao_core.settings.schema import Config
from dao_core.turns.checkouts import in_checkouts
from dao_core.turns.host import CheckoutHost, CommandHost, Host
from dao_core.turns.launch import Launch
from dao_core.workspace import Workspace, repository_top

_NO_CHECKOUTS = (
    "This host prepares no checkouts, so the seats and checks ran on the files that it has, "
    "which may not be those under review."
)


def tree_review(journal: ProposalJournal, host: Host) -> Review | None:
    """The proposal's review, if that has a tree and the host can check one out."""
    review = journal.state.proposal.review
    return review if review and review.tree and isinstance(host, CheckoutHost) else None


def placed(
    journal: ProposalJournal, config: Config, host: Host, launches: Mapping[str, Launch]
) -> dict[str, Launch]:
    """Commands and checks run beside `.dao/`. An agent CLI starts at the top of the repository."""
    workspace = journal.workspace
    if change := journal.state.proposal.review:
        launches = {s: replace(x, withheld=change.withheld) for s, x in launches.items()}
    if not (review := tree_review(journal, host)):
        top = _top_for_agents(workspace)
        return {s: replace(x, cwd=top) if _starts_at_top(x) else x for s, x in launches.items()}
    assert review.tree
    wanted = config.checkout_of(
        review.tree,
        owner=checkouts_owner(journal),
        base=review.old_tree,
        repository=review.repository,
        folder=project_folder(workspace, review),
        history=not review.hides_history,
    )
    agents = {seat: launch for seat, launch in launches.items() if _starts_at_top(launch)}
    return in_checkouts(launches, wanted) | in_checkouts(agents, replace(wanted, folder="."))


def project_folder(workspace: Workspace, change: Review) -> str:
    """The folder that holds `.dao/`, from the top of the change's repository."""
    top = (workspace.root / change.repository).resolve()
    is_inside = workspace.root.is_relative_to(top)
    return workspace.root.relative_to(top).as_posix() if is_inside else "."


def checkouts_owner(journal: ProposalJournal) -> str:
    return f"p{journal.name}"


def placement_warnings(
    journal: ProposalJournal, host: Host, launches: Mapping[str, Launch]
) -> list[str]:
    """Raises `UsageError` where a check is known to pass or fail by other files than the tree's.

    What a host of the user's own runs its turns on is not known, so that is only a warning.
    """
    review = journal.state.proposal.review
    if not (review and review.tree) or isinstance(host, CheckoutHost):
        return []
    checks = [seat for seat, launch in launches.items() if launch.is_check]
    if checks and isinstance(host, CommandHost):
        raise UsageError(
            "This host prepares no checkouts, so these checks would not run on the change under "
            f"review: {', '.join(checks)}. Review with --host tmux or --host process, or move "
            "them to `gates`, which run on this machine."
        )
    runs_programs = any(launch.argv or launch.command for launch in launches.values())
    return [_NO_CHECKOUTS] if runs_programs else []


def keep_trees(journal: ProposalJournal, host: Host, *, keep: bool) -> None:
    """Nothing else refers to a tree of uncommitted work, so `git gc` would remove it."""
    if (review := tree_review(journal, host)) and isinstance(host, CheckoutHost):
        trees = {"old": review.old_tree, "new": review.tree}
        refs = {f"{journal.name}/{side}": tree if keep else None for side, tree in trees.items()}
        host.keep_trees(review.repository, refs)


def _starts_at_top(launch: Launch) -> bool:
    """Some CLIs read nothing above their folder. A program with a relative path has to stay."""
    program = launch.argv[0] if launch.argv else ""
    return bool(launch.agent) and (os.path.isabs(program) or "/" not in program)


def _top_for_agents(workspace: Workspace) -> str:
    """A repository of dotfiles is the home folder, which is not the project."""
    top = repository_top(workspace.root)
    return os.path.relpath(top, workspace.root) if top and top != Path.home().resolve() else "."
