import pytest
from markdown_it import MarkdownIt

import dao_core as dao
from tests.support.project import ballot
from tests.support.reviewing import answers, reports
from tests.support.scripted_host import ScriptedHost
from tests.support.table import FOR


def test_the_dissent_is_in_it_as_text(table, project):
    table.seat("abc", rounds=1)
    table.decide({"a": FOR, "b": FOR, "c": ballot("against", "See <img src=x> [this](y).")})
    name = project.dao("adr", 1, status=0).stdout.strip()
    assert name == "docs/decisions/0001-cache-the-build.md"
    assert project.read(name).startswith("---\nstatus: accepted\n")
    dissent = MarkdownIt().render(project.read(name).split("### Dissent")[1])
    assert "<li>c (against): See &lt;img src=x&gt; [this](y).</li>" in dissent


def test_only_its_own_untouched_file_is_replaced(table, project):
    table.seat("a")
    table.decide({"a": FOR})
    assert "name is empty" in project.dao("adr", 1, "-o", "", status=2).stderr
    path = dao.write_adr(1, work_dir=project.root)
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert dao.write_adr(1, work_dir=project.root) == path
    path.write_text(edited := path.read_text() + "My note.\n")
    with pytest.raises(dao.UsageError, match="was edited"):
        dao.write_adr(1, work_dir=project.root)
    assert path.read_text() == edited
    with pytest.raises(dao.UsageError, match=r"in \.dao/"):
        dao.write_adr(1, project.root / ".dao/decisions/1.md", work_dir=project.root)
    dao.amend_proposal(1, title="Again", work_dir=project.root)
    with pytest.raises(dao.UsageError, match="no decision"):
        dao.render_adr(1, work_dir=project.root)


RFC = """\
Why
===
Use `Vec<T>` and *not* <b>this</b>: see <https://example.org/a_b>.

## Plan
```sh
# a comment
ls <in build/*
```

| a | b |
|---|---|
| 1 | 2 |

<!-- never closed

~~~~
left open"""


def test_an_rfc_keeps_its_markdown_and_cannot_swallow_the_rest(table, project):
    table.seat("a")
    dao.create_proposal("An RFC", RFC, work_dir=project.root)
    host = ScriptedHost(lambda *_: ballot("for", "*Fine*."))
    dao.handle_dao_deliberate(1, adapter=host, work_dir=project.root)
    page = dao.render_adr(1, work_dir=project.root)
    assert "\\" not in page.split("## Considered")[0]
    html = MarkdownIt().enable("table").render(page)
    assert "<h3>Why</h3>" in html and "<h4>Plan</h4>" in html and "<td>2</td>" in html
    assert "<code>Vec&lt;T&gt;</code> and <em>not</em> &lt;b&gt;" in html
    assert '<a href="https://example.org/a_b">' in html
    assert "# a comment\nls &lt;in build/*\n</code>" in html
    assert "<h2>Considered Options</h2>" in html and "a (for): *Fine*." in html


def test_a_review_gives_its_findings_as_the_reasons_and_no_tally(reviewing, project):
    reviewing.seat("abc")
    confirms = [reports(), answers("confirmed")]
    reviewing.push({"a": [reports("[high] app.py:2 a *shell* runs")], "b": confirms, "c": confirms})
    page = dao.render_adr(1, work_dir=project.root)
    assert 'decision-makers: ["a", "b", "c"]' in page and "touches app.py." in page
    assert "1 confirmed finding" in page and "Turnout" not in page and "Dissent" not in page
    blocking = MarkdownIt().render(page.split("### Findings: blocking")[1])
    assert "app.py:2: a *shell* runs (high, f-" in blocking and "Confirmed by b" in blocking
