"""The library's calls that read evaluations from the record."""

from dao_core.evaluation.journals import open_evaluation
from dao_core.evaluation.report.comparison import Comparison, comparison_of
from dao_core.evaluation.report.evaluation import Evaluation, evaluation_of
from dao_core.workspace import StrPath, Workspace


def get_evaluation(id: int | str | None = None, *, work_dir: StrPath = ".") -> Evaluation:
    """The report of an evaluation as it stands, by default of the latest. No agent runs."""
    journal = open_evaluation(Workspace.find(work_dir), id)
    running = journal.is_claimed()
    journal.refresh()  # One that ended since the first reading would look interrupted.
    return evaluation_of(journal.state, running=running)


def compare_evaluations(a: int | str, b: int | str, *, work_dir: StrPath = ".") -> Comparison:
    """Two evaluations, on the cases that both have scored."""
    workspace = Workspace.find(work_dir)
    return comparison_of(open_evaluation(workspace, a).state, open_evaluation(workspace, b).state)
