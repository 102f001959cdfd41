"""Has the council rank a contest's green lanes, on the run's own pool."""

from dao_core.council.rules.proposal import Draft
from dao_core.council.run.api import record_draft
from dao_core.council.run.prompt_size import size_problems
from dao_core.council.state.journals import open_proposal
from dao_core.errors import UsageError
from dao_core.lanes.contest import (
    as_counted,
    contest_council,
    contest_draft,
    entries_of,
    masked,
    task_of,
    unopposed,
)
from dao_core.lanes.events import Entry, Ranked, RankingStarted
from dao_core.lanes.runtime import COMMAND
from dao_core.settings.schema import Config
from dao_tmux.lanes.context import LaneContext
from dao_tmux.lanes.council_review import abandon_reviews, sitting
from dao_tmux.lanes.lane_git import git
from dao_tmux.review.diffs import diff_between
from dao_tmux.review.repository import Repository

_ALL_DIFFS_CHARS = 400_000
_SHORTEST_EXCERPT_CHARS = 1000


async def rank(context: LaneContext) -> Ranked | None:
    """None if no lane is green."""
    run, top = context.journal.state, context.worktrees.top
    if run.ranked or not (green := run.green_commits()):
        return run.ranked
    trees = {lane: git(top, "rev-parse", f"{commit}^{{tree}}") for lane, commit in green.items()}
    entries = entries_of(run.run_id, green, trees)
    try:
        ranked = await _by_council(context, entries) if entries[1:] else unopposed(entries[0])
    except UsageError as error:  # Such as a budget that is too small.
        ranked = Ranked(entries=tuple(entries), reason=f"the council could not sit: {error}")
    context.journal.emit(ranked)
    return ranked


async def _by_council(context: LaneContext, entries: list[Entry]) -> Ranked:
    workspace, config = context.journal.workspace, contest_council(context.config)
    draft, entries = _fitting_draft(context, config, entries)
    proposal = record_draft(workspace, config, draft)
    asked = RankingStarted(proposal_id=proposal.id, proposal_name=proposal.name)
    if context.journal.state.under_ranking != asked:
        abandon_reviews(context.journal, context.host)
        context.journal.emit(asked)
    run = await sitting(context.pool, open_proposal(workspace, proposal.name), config)
    return as_counted(entries, proposal, run)


def _fitting_draft(
    context: LaneContext, config: Config, entries: list[Entry]
) -> tuple[Draft, list[Entry]]:
    """Every diff has the same room, which shrinks until each seat can take the whole."""
    run = context.journal.state
    task, names = task_of(run.terms.request), _authors(context)
    diffs = {entry.label: masked(_diff_of(context, entry), names, task) for entry in entries}
    room = _ALL_DIFFS_CHARS // len(entries)
    while True:
        draft = contest_draft(run.run_id, task, diffs, room)
        if not (problems := size_problems(context.journal.workspace, config, draft)):
            break
        if (room := room * 3 // 4) < _SHORTEST_EXCERPT_CHARS:
            raise UsageError(*problems)
    return draft, [e.model_copy(update={"cut": len(diffs[e.label]) > room}) for e in entries]


def _diff_of(context: LaneContext, entry: Entry) -> str:
    """The list of files comes first, so that it is still there when the diff is cut."""
    top, base = context.worktrees.top, context.journal.state.terms.base
    commit = next(iter(entry.commits.values()))
    files = git(top, "diff-tree", "-r", "--numstat", base, commit)
    diff, _ = diff_between(Repository(top), base, commit, None, None)
    return f"Lines added and removed:\n{files}\n\n{diff}"


def _authors(context: LaneContext) -> set[str]:
    names: set[str | None] = set()
    for target in context.journal.state.terms.request.targets:
        worker = context.runtime.of_lane(target.id)
        names |= {target.id, target.agent, worker.name, worker.model}
    return {name for name in names if name and name != COMMAND}
