"""What a person can do to an evaluation now."""

from dao_core.evaluation.journals import EvaluationJournal
from dao_core.view.actions import Action, dao_command
from dao_core.view.model import View


def with_actions(view: View, journal: EvaluationJournal) -> View:
    if journal.state.finished or journal.state.stopped is not None:
        return view
    command, about = dao_command("eval", "cancel", journal.name), {"evaluation": journal.name}
    cancel = Action("cancel-evaluation", "Cancel", command, about, is_grave=True)
    return view._replace(actions=[cancel])
