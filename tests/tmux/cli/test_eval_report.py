"""An evaluation's report, as the terminal, the page and Markdown draw it."""

import json
import re
from xml.etree import ElementTree

import jsonschema
import pytest

import dao_core
from dao_core.evaluation.events import EvaluationFinished
from dao_core.evaluation.journals import unread_evaluation
from dao_core.evaluation.report.sections import report_sections
from dao_core.workspace import Workspace
from dao_tmux.cli.evaluation_text import evaluation_text
from dao_tmux.views.web.rendering import render
from tests.support.scores import case, evaluated, payloads_of, seat, simulated

SKILLS = {"sharp": (0.9, 0.0, 0.3), "fair": (0.5, 0.1, 0.05), "noisy": (0.3, 0.6, 0.1)}


def drawn(evaluation):
    sections, context = (
        report_sections(evaluation),
        {"follower": None, "view": None, "report": True},
    )
    blocks = [block for section in sections for block in section.blocks]
    return (
        "".join(render("section.html", section=each, **context) for each in sections),
        "".join(
            render(f"blocks/{type(b).__name__.lower()}.md", block=b, **context) for b in blocks
        ),
        evaluation_text(evaluation),
    )


def test_every_view_has_the_figures_and_the_caveats_and_the_page_has_charts():
    evaluation = evaluated(simulated(SKILLS, 20))
    views, rate = drawn(evaluation), evaluation.seats[1].catch_rate
    for text in views:
        assert f"{rate.count}/{rate.of}" in text
        for words in ("easier than a real bug", "presumed clean", "looks better than it is"):
            assert words in text
    charts = re.findall(r"<svg height.*?</svg>", views[0], re.DOTALL)
    labels = [ElementTree.fromstring(chart).get("aria-label") for chart in charts]
    assert len(labels) == 4 and all("fair" in label for label in labels)
    assert "<script" not in views[0] and "style=" not in views[0]


@pytest.mark.parametrize(
    ("cases", "said"),
    [
        ([], "No case is scored yet"),
        ([case(1, 1, dict.fromkeys("ab", seat(answered=False)))], "too few seats answered"),
        ([case(1, 0, dict.fromkeys("ab", seat()))], "false alarm on 0 of 1 clean case"),
        ([case(1, 1, dict.fromkeys("ab", seat(usd=0)))], "None is suggested"),
        ([case(1, 1, dict.fromkeys("ab", seat(0, tokens=9)))], "too few to tell"),
    ],
)
def test_a_report_with_little_to_go_on_says_so(cases, said):
    assert all(said in text for text in drawn(evaluated(cases, names="ab", planned=2)))


def test_a_name_stays_text():
    html, _, terminal = drawn(evaluated([case(1, 1, {"<i>\x1b[2J": seat(0), "b": seat()})]))
    assert "<i>" not in html and "&lt;i&gt;" in html and "\x1b[2J" not in html + terminal


def test_show_and_compare_read_the_record(project):
    (project.root / ".dao").mkdir(exist_ok=True)
    for number, hit in ((1, ()), (2, (0,))):
        journal = unread_evaluation(Workspace.find(project.root), f"eval-{number}-abcd")
        cases = [case(f"c{n}", 1, {"a": seat(*hit, usd=0.5)}) for n in range(5 + number)]
        for payload in (*payloads_of(cases), EvaluationFinished()):
            journal.emit(payload, sync=False)

    shown = json.loads(project.dao("eval", "show", "--json").stdout)
    assert shown == dao_core.get_evaluation(2, work_dir=project.root).to_dict()
    jsonschema.validate(shown, dao_core.get_schema("evaluation"))
    assert (shown["status"], shown["paid"]["costUsd"]) == ("finished", 3.5)
    for figures in (shown["council"], shown["seats"][0]):
        assert [figures[key] for key in ("caught", "missed", "falseAlarms")] == [7, 0, 0]
    assert project.dao("eval", "show", "1").stdout.startswith("The council caught 0 of 6 defects")

    compared = project.dao("eval", "compare", "1", "eval-2").stdout
    assert "Catches more: eval-2-abcd (p = 0.031)." in compared
    assert re.search(r"c0 +missed +caught", compared)
    assert "1 case only in eval-2-abcd: c6." in compared
    with pytest.raises(dao_core.UsageError, match='no evaluation "9"'):
        dao_core.compare_evaluations(1, 9, work_dir=project.root)
