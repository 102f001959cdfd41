"""A comparison of two evaluations, as sections of a view."""

from collections.abc import Iterator

from dao_core.evaluation.report.comparison import CasePair, Comparison
from dao_core.evaluation.report.figures import Difference
from dao_core.evaluation.report.sections import FIGURE_COLUMNS, figure_cells, notes
from dao_core.evaluation.report.wording import names_text, paired_text
from dao_core.evaluation.scores import Score
from dao_core.text import counted
from dao_core.view.blocks import Column, Table
from dao_core.view.model import Section
from dao_core.view.text import Mark, Text


def comparison_sections(comparison: Comparison) -> list[Section]:
    a, b = comparison.a, comparison.b
    sections = [Section("result", "Result", [notes(*_summary(comparison), lead=True)])]
    if comparison.shared_cases:
        rows = [[side.id, *figure_cells(side.council, side.unanswered_cases)] for side in (a, b)]
        table = Table([Column("Council"), *FIGURE_COLUMNS], rows)
        sections.append(Section("rates", "On the cases that both answered", [table]))
    if comparison.shared_cases and comparison.seats:
        rows = [[seat.agent_id, *_verdicts(seat, comparison)] for seat in comparison.seats]
        table = Table([Column("Seat"), Column("Catches more"), Column("Fewer false alarms")], rows)
        sections.append(Section("seats", "Seats in both", [table]))
    if comparison.differing:
        rows = [_case_row(pair) for pair in comparison.differing]
        table = Table([Column("Case"), Column(a.id), Column(b.id)], rows)
        sections.append(Section("cases", "Where the councils differ", [table]))
    if unshared := list(_unshared(comparison)):
        sections.append(Section("unshared", "On one side only", [notes(*unshared)]))
    return sections


def _summary(comparison: Comparison) -> Iterator[str]:
    both = f"{comparison.a.id} and {comparison.b.id}"
    if not comparison.shared_cases:
        yield f"{both} have scored no case in common. Run both on the same file of cases."
        return
    catches, alarms = _verdicts(comparison.council, comparison)
    shared = counted(comparison.shared_cases, "case")
    yield f"{both} share {shared}, and their councils differ on {len(comparison.differing)}."
    yield f"Catches more: {catches}."
    yield f"Fewer false alarms: {alarms}."


def _verdicts(difference: Difference, comparison: Comparison) -> list[str]:
    tests = difference.catches, difference.false_alarms
    return [paired_text(test, comparison.a.id, comparison.b.id) for test in tests]


def _case_row(pair: CasePair) -> list[Text]:
    name = " / ".join(dict.fromkeys((pair.case_a, pair.case_b)))
    return [name, _outcome(pair.a, pair.defects), _outcome(pair.b, pair.defects)]


def _outcome(score: Score, defects: int) -> Mark:
    """It names the defects, since two councils may each catch another one of a case."""
    if not score.answered:
        return Mark("absent", "no answer")
    if not defects:
        return Mark("bad", "false alarm") if score.false_alarm else Mark("good", "no alarm")
    if len(score.caught) in (0, defects):
        return Mark("good", "caught") if score.caught else Mark("bad", "missed")
    numbers = ", ".join(f"#{position + 1}" for position in score.caught)
    return Mark("warning", f"caught {numbers} of {defects}")


def _unshared(comparison: Comparison) -> Iterator[str]:
    for side in (comparison.a, comparison.b):
        for noun, names in (("case", side.only_cases), ("seat", side.only_seats)):
            if names:
                yield f"{counted(len(names), noun)} only in {side.id}: {names_text(names, ', ')}."
