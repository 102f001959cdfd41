import re
import shutil
import sys

import pytest
from markdown_it import MarkdownIt

from dao_core import create_proposal
from dao_core.council.rules.tally import PersonVote
from dao_core.council.state.events import Gate, GatesChecked, Imported, ProposalAmended, Shipped
from dao_core.council.state.journals import open_proposal
from dao_core.review.findings import Finding
from dao_core.view.blocks import Message
from dao_core.workspace import Workspace
from dao_tmux.views.following import follow
from dao_tmux.views.web.conversation import graph, threads
from dao_tmux.views.web.diffs import annotate
from dao_tmux.views.web.report import html_report, markdown_report
from tests.support.project import REPOSITORY, ballot

ANN = {"id": "ann", "weight": 5}


def reports(project, run=None):
    follower = follow(Workspace(project.root), "1", run)
    return html_report(follower), markdown_report(follower)


def test_a_report_needs_no_web_extra_and_names_no_path(project):
    shutil.copytree(REPOSITORY / "tests/frozen/format-1-council", project.root / ".dao")
    bare = "import sys; sys.modules.update(starlette=None, uvicorn=None); import dao_tmux.__main__"
    ran = project.run(sys.executable, "-c", bare, "report", 1)
    assert ran.stdout.count('class="turn"') == len(project.events(type="turn.started")), ran.stderr
    assert not re.search(r"<script|<link|src=|href=\"[^#]", ran.stdout)
    assert str(project.root) not in ran.stdout
    assert "[web]" in project.run(sys.executable, "-c", bare, "view").stderr


def test_the_file_names_the_format_and_a_bad_one_is_refused(project, decide):
    decide(lambda *turn: ballot("against"))
    project.dao("report", 1, "-o", "out.md", status=0)
    assert "**Rejected**" in project.read("out.md")
    assert re.search(r"\| critic \| \d \| against \|", project.read("out.md"))
    assert "another -o" in project.dao("report", 1, "-o", "no/out.html", status=2).stderr
    project.dao("report", 1, "-o", ".dao/record/proposal/1/events.jsonl", status=2)
    assert "no proposal 7" in project.dao("report", 7, status=2).stderr


def test_markdown_keeps_foreign_text_as_text(project, decide):
    text = "<img src=x> [a](http://example.invalid) | b\n\n````\n````\n\n```\n<b>out</b>\n```"
    decide(lambda *turn: ballot("for", text), title="<i>A</i> ![x](y)", description=text)
    html = MarkdownIt().enable("table").render(reports(project)[1])
    assert not re.search(r"<(img|a|b|i)\b", html)


def test_a_checklist_verdict_says_so(project):
    project.dao("init", "--offline")
    project.dao("deliberate", "A proposal", "--host", "process", "--rounds", 1)
    assert all("checklist verdict" in report for report in reports(project))


def test_a_choice_shows_its_winner(project, decide):
    decide(lambda *turn: "## Ranking\n1. Postgres\n2. Redis\n", options=["Redis", "Postgres"])
    html, markdown = reports(project)
    assert "The winner is <b>Postgres</b>" in html and "The winner is **Postgres**" in markdown
    assert "| 1. Redis | · | 0 |\n| 2. Postgres | 2 | · |\n" in markdown
    assert "Approval" not in markdown
    assert "Postgres chosen after 1 round | 2 ranked |" in project.dao("logs").stderr


def test_a_persons_vote_stands_among_the_votes_that_make_the_tally(project, decide):
    decide(lambda *turn: ballot("for"))
    project.configure("true", seats={"architect": {}, "critic": {}}, people=[ANN])
    project.dao("vote", 1, "--position", "against", "--reasoning", "No.", "--by", "ann")
    html, markdown = reports(project)
    votes = html[html.index('<table class="votes">') :].partition("</table>")[0]
    assert re.findall(r'class="mark (\w+)', votes) == ["good", "good", "bad"]
    assert "| ann (a person) | 5 | against |" in markdown
    assert "rejected after 1 round | 2 for, 0 against; ann against" in project.dao("logs").stderr


def test_both_formats_have_the_gates_and_what_was_shipped(project, decide):
    decide(lambda *turn: ballot("for"))
    journal = open_proposal(Workspace(project.root), 1)
    gate = Gate(id="tests", passed=True, reason="All were green")
    journal.emit(GatesChecked(passed=True, gates=(gate,), files={}))
    journal.emit(Shipped(failed=False, note="Out on Friday"))
    assert all("All were green" in each and "Out on Friday" in each for each in reports(project))


def test_an_unfinished_run_shows_no_verdict(project, decide):
    def script(seat, round, *turn):
        if round == 2:
            raise KeyboardInterrupt
        return ballot("for" if seat == "critic" else "against")

    with pytest.raises(KeyboardInterrupt):
        decide(script)
    assert all("stopped in round 2" in report for report in reports(project))


def test_an_amended_proposal_does_not_show_the_old_verdict_as_its_own(project, decide):
    decide(lambda *turn: ballot("against"))
    open_proposal(Workspace(project.root), 1).emit(ProposalAmended(title="Better"))
    assert all("has not sat on this revision" in report for report in reports(project))
    assert all("dao report 1 --run 1" in report for report in reports(project))
    assert all("no longer stands" in report for report in reports(project, run=1))


def test_an_imported_verdict_says_that_it_cannot_be_recomputed(project):
    project.configure("true")
    create_proposal("Old", work_dir=project.root)
    vote = PersonVote(by="critic", position="for", reasoning="It was fine then", weight=3)
    imported = Imported(source="another tool", status="approved", votes=(vote,))
    open_proposal(Workspace(project.root), 1).emit(imported)
    for report in reports(project):
        assert "cannot be recomputed" in report and "It was fine then" in report


def test_a_finding_stands_beside_its_line():
    diff = "--- a/a\n+++ b/a\n@@ -5,2 +5,2 @@\n one\n--- two\n+2\n"
    diff += "--- a/b\n+++ b/b\n@@ -1 +1 @@\n-x\n+y\n"
    finding = Finding(file="a", line=6, severity="high", text="No", agents=("c",), in_diff=True)
    first, second = annotate(diff, [finding])
    assert first.lines[1:] == [
        ("same", 5, " one"),
        ("removed", None, "--- two"),
        ("added", 6, "+2"),
    ]
    assert (first.findings, second.findings, second.name) == ({6: [finding]}, {}, "b")


def test_a_broadcast_is_one_post_and_a_reply_joins_its_thread():
    sent = [Message(f"to-{to}", "a", to, "Hi", "round 1", broadcast=True) for to in "bc"]
    sent += [
        Message("other", "b", "c", "Hi", "round 2"),
        Message("answer", "c", "a", "Hi", "round 2", "to-c"),
    ]
    ids = [[[m.id for m in post] for post in thread] for thread in threads(sent)]
    assert ids == [[["to-b", "to-c"], ["answer"]], [["other"]]]


def test_no_arrow_hides_another():
    sent = [
        Message("m", sender, to, "Hi", "", status=status)
        for sender, to in ("ab", "ba")
        for status in ("delivered", "undelivered")
    ]
    assert len({edge.path for edge in graph("abc", sent).edges}) == 4
    busy = graph("abc", sent[:1] * 100 + sent[2:3] * 25)
    assert [edge.width for edge in busy.edges] == [4, 1]


def test_both_formats_have_a_seats_finding(project, decide):
    decide(lambda *turn: ballot("against") + "\n## Findings\n- high a.py:3 It leaks a handle\n")
    html, markdown = reports(project)
    assert re.search(r'(?s)class="finding high".*a\.py:3.*It leaks a handle', html)
    assert "- **high** a.py:3 It leaks a handle (architect, critic)" in markdown
