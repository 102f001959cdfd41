"""An evaluation's report, and a comparison of two, for the terminal."""

from collections.abc import Iterable
from typing import cast

from dao_core.evaluation.report.comparison import Comparison
from dao_core.evaluation.report.comparison_sections import comparison_sections
from dao_core.evaluation.report.evaluation import Evaluation
from dao_core.evaluation.report.sections import NOTES, report_sections
from dao_core.text import counted, plain
from dao_core.view.blocks import Block, Table, Template
from dao_core.view.model import Section
from dao_core.view.text import Mark, Text, unstyled
from dao_tmux.cli.output import columns, one_line, paragraphs, styled, wrapped


def evaluation_text(evaluation: Evaluation) -> str:
    scored = f"{len(evaluation.cases)} of {counted(evaluation.planned_cases, 'case')} scored"
    paid = f", {cost} paid" if (cost := evaluation.paid.cost_text) else ""
    ending = [f"{evaluation.id}: {evaluation.status}, {scored}{paid}."]
    if evaluation.stopped:
        ending += wrapped(one_line(evaluation.stopped, 1000))
    result, *details = report_sections(evaluation)
    return paragraphs([*_lines(result.blocks, ""), *ending], *map(_section, details))


def comparison_text(comparison: Comparison) -> str:
    result, *details = comparison_sections(comparison)
    return paragraphs(_lines(result.blocks, ""), *map(_section, details))


def _section(section: Section) -> list[str]:
    return [styled(section.heading, bold=True), *_lines(section.blocks, "  ")]


def _lines(blocks: Iterable[Block], indent: str) -> list[str]:
    """A chart shows nothing that its table does not, so charts are left out."""
    lines: list[str] = []
    for block in blocks:
        if isinstance(block, Table):
            rows = [[_cell(text) for text in row] for row in block.rows]
            headings = [column.heading for column in block.columns]
            lines += (indent + line for line in columns([headings, *rows]))
        elif isinstance(block, Template) and block.name == NOTES:
            for note in cast("list[str]", block.values["notes"]):
                lines += wrapped(one_line(note, 2000), indent)
    return lines


def _cell(text: Text) -> str:
    if isinstance(text, list):
        return "".join(map(_cell, text))
    words = plain(unstyled(text)).replace("\n", " ")
    return styled(words, text.tone) if isinstance(text, Mark) else words
