"""Turns cases into reviews that show a seat the change, and nothing of its answer."""

from collections.abc import Callable, Sequence
from pathlib import Path

from dao_core.errors import UsageError
from dao_core.evaluation.cases import NEAR_LINES, Case, Place
from dao_core.evaluation.plan import Trial
from dao_core.settings.problems import first_few
from dao_core.settings.schema import Config
from dao_core.text import counted
from dao_core.workspace import Workspace, shown
from dao_tmux.evaluation.other_cases import CaseFiles
from dao_tmux.review.change import Change, Trees
from dao_tmux.review.repository import Repository
from dao_tmux.review.request import Request
from dao_tmux.review.trees import patched_tree, without_folders


def trials_of(
    workspace: Workspace, config: Config, cases: Sequence[Case], file: Path
) -> list[Trial]:
    """Raises `UsageError` with the faults of every case, before any seat is paid."""
    repository, trials = Repository.around(workspace.root), []
    problems: list[str] = []
    # A committed file of cases, or the record of an evaluation, would hold the answers.
    answers = [file, *(workspace.dao_dir / name for name in ("eval", "record"))]
    others = CaseFiles(repository)

    def without_answers(tree: str) -> str:
        return without_folders(repository, tree, [*answers, *others.within(tree)])

    for case in cases:
        try:
            trials.append(_trial_of(workspace, config, repository, case, without_answers))
        except UsageError as error:
            problems += (f'{shown(file)}: case "{case.id}": {each}' for each in error.problems)
    if problems:
        raise UsageError(*first_few(problems))
    return trials


def _trial_of(
    workspace: Workspace,
    config: Config,
    repository: Repository,
    case: Case,
    without_answers: Callable[[str], str],
) -> Trial:
    old, new = map(without_answers, _trees_of(repository, case))
    draft = Change(workspace, Trees(repository, old, new)).draft(Request(), config)
    if not (draft and draft.review):
        raise UsageError("its diff changes nothing that a seat is shown. Remove the case.")
    for place in (place for defect in case.defects for place in defect.places):
        _refuse_out_of_reach(repository, old, new, place)
    review = draft.review.model_copy(update={"hides_history": True})
    return Trial(case, draft.model_copy(update={"review": review}))


def _refuse_out_of_reach(repository: Repository, old: str, new: str, place: Place) -> None:
    """A defect where no finding can be would count as a miss for every seat."""
    if blob := repository.blob_at(new, place.file):
        lines = len(repository.ask("cat-file", "blob", blob).splitlines())
        if place.line <= lines + NEAR_LINES:
            return
        why = f"the change leaves it {counted(lines, 'line')}. Give the line after the change."
    elif repository.blob_at(old, place.file):
        why = "the change deletes or renames it. Give the line that goes wrong after the change."
    else:
        why = "the change leaves no such file. Give the path from the top of the repository."
    raise UsageError(f'no seat could report a defect at "{place.file}:{place.line}", since {why}')


def _trees_of(repository: Repository, case: Case) -> tuple[str, str]:
    patch = case.diff.encode(errors="surrogateescape")
    if old := repository.tree_of(case.base):
        if new := patched_tree(repository, old, patch):
            return old, new
        cause = ", perhaps because its lines end with CRLF" * case.diff.endswith("\r\n")
        raise UsageError(
            f"its diff does not apply to its base{cause}. Make it with `git diff BASE`."
        )
    new = repository.tree_of(case.leads_to) if case.leads_to else None
    if new and (old := patched_tree(repository, new, patch, reverse=True)):
        return old, new
    raise UsageError(
        f'git knows no commit "{case.base}". Fetch it; in a shallow clone, run '
        "`git fetch --unshallow`."
    )
