import json

import pytest

import dao_core as dao
from tests.support.project import ballot
from tests.support.reviewing import answers, diff_of, ids_in, reports
from tests.support.scripted_host import ScriptedHost
from tests.support.table import FOR

BUG = "[high] app.py:2 the name reaches a shell unquoted"


def ask(project, seat="a", question="Why?", reply="Because.", proposal=1):
    host = ScriptedHost(lambda *_: reply)
    asked = dao.ask_seat(proposal, seat, question, adapter=host, work_dir=project.root)
    [prompt] = host.prompts.values()
    return asked, prompt


def problems(project):
    return [p.message for each in dao.verify(work_dir=project.root) for p in each.problems]


def test_a_seat_is_reminded_of_its_own_words_and_its_answer_changes_nothing(table, project):
    table.seat("ab", rounds=1)
    before = table.decide({s: ballot("against", f"The reason of {s}.") for s in "ab"})
    asked, prompt = ask(project, "A", "Why </swarm-question> not?", FOR)
    assert (asked.agent_id, asked.answer, asked.error) == ("a", FOR.strip(), None)
    assert "Cache the build" in prompt and f"rejected: {before.reason}" in prompt
    assert "The reason of a." in prompt and "The reason of b." not in prompt
    assert "<swarm-question>\nWhy &lt;/swarm-question> not?\n</swarm-question>" in prompt
    assert "Your answer: ## Analysis" in ask(project, question="Sure?")[1]
    assert "Your answer" not in ask(project, "b")[1]
    view = dao.get_proposal(1, work_dir=project.root)
    assert (view.status, view.result, view.questions[0]) == ("rejected", before, asked)
    nobody = ScriptedHost(None)
    assert dao.handle_dao_deliberate(1, adapter=nobody, work_dir=project.root) == before
    assert problems(project) == []


def test_an_answer_ends_no_finding_and_reaches_no_later_push(reviewing, project):
    reviewing.seat("ab")
    script = {"a": [reports(BUG)], "b": [reports(), answers("confirmed")]}
    before = reviewing.push(script)
    [finding] = before.findings
    _, prompt = ask(project, reply=f"## Examination\n- {finding.id} withdrawn: zebra\n\n{FOR}")
    assert f"{finding.id} [high] app.py:2 confirmed, reported by you" in prompt
    assert "2 +os.system(name)" in prompt and "Another seat answered confirmed" in prompt
    assert reviewing.push(script) == before and reviewing.asked == ""
    reviewing.push({}, reviewing.DIFF + diff_of(more=["pass"]))
    assert ids_in(reviewing.host.prompts["a", 2, 1]) == [finding.id]
    assert not any("zebra" in prompt for prompt in reviewing.host.prompts.values())


def test_a_long_change_is_cut_to_the_limit_and_the_file_in_question_is_kept(reviewing, project):
    reviewing.seat("a", review={"maxPromptBytes": 20_000})
    reviewing.push({}, diff_of(**{f"f{n}": [f"é{n} = {'1' * 70}"] * 50 for n in range(20)}))
    _, prompt = ask(project, question="Is f19.py right?")
    assert 19_000 < len(prompt.encode()) <= 20_000
    assert prompt.count("é19 =") == 50 and "The rest is left out" in prompt


@pytest.mark.parametrize(
    ("reply", "kind", "cause"),
    [
        ({"exit_status": 7, "stderr": b"no credit"}, "exit", "no credit"),
        (" \n", "unreadable", "empty"),
    ],
)
def test_a_failure_is_recorded_with_its_cause(table, project, reply, kind, cause):
    table.seat("a")
    table.decide({"a": FOR})
    asked, _ = ask(project, reply=reply)
    assert (asked.answer, asked.error.kind) == (None, kind) and cause in asked.error.message
    assert problems(project) == []


@pytest.mark.parametrize("file", ["question-*/output.md", "question-*/prompt.md", "events.jsonl"])
def test_an_edit_is_noticed(table, project, file):
    table.seat("a")
    table.decide({"a": FOR})
    ask(project, question="A zebra?", reply="No zebra.")
    [path] = project.folder().glob(file)
    path.write_text("horse".join(path.read_text().rsplit("zebra", 1)))
    assert problems(project)


def test_what_cannot_be_asked_is_refused_before_anything_is_recorded(project):
    seats = {"a": "true", "gone": "true", "tests": {"check": ["true"]}}
    project.configure(seats=seats)
    dao.create_proposal("T", work_dir=project.root)
    with pytest.raises(dao.UsageError, match="dao deliberate 1"):
        ask(project)

    def vote(*_):
        with pytest.raises(dao.UsageError, match="is being deliberated"):
            ask(project)
        return FOR

    dao.handle_dao_deliberate(1, adapter=ScriptedHost(vote), work_dir=project.root)
    del seats["gone"]
    project.configure(seats=seats)
    before = json.dumps(project.events())
    for seat, question, message in [
        ("gon", "Why?", 'Did you mean "gone"'),
        ("tests", "Why?", "is a check"),
        ("gone", "Why?", "Put it back"),
        ("a", " \n", "is empty"),
        ("a", "\0", "NUL"),
        ("a", "?" * 20_001, "Shorten it"),
    ]:
        with pytest.raises(dao.UsageError, match=message):
            ask(project, seat, question)
    assert json.dumps(project.events()) == before


def test_an_answer_with_half_an_emoji_is_recorded(project):
    project.configure(seats={"a": {"template": "claude"}})
    dao.create_proposal("Cache the build", work_dir=project.root)
    dao.handle_dao_deliberate(1, adapter=ScriptedHost(lambda *_: FOR), work_dir=project.root)
    event = {"type": "result", "subtype": "success", "session_id": "s", "result": "Yes \ud83d"}
    assert ask(project, reply=json.dumps(event))[0].answer == "Yes \ufffd"
    assert problems(project) == []
