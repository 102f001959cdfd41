"""The real command, against a real Gitea and against stand-ins for GitHub and GitLab."""

import json
import re
import shutil
import sys

import graphql
import pytest

from tests.support.forges import fetched
from tests.support.forges.stand_in import Note, Refused
from tests.support.project import votes

DIVISION = "ratio = a / b # bug: division by zero when empty"
INJECTION = "os.system(name) # bug: shell injection through the argument"
LEAK = "file = open(path) # bug: the handle is never closed"


def statuses(ran):
    return {each["text"].split()[0]: each["status"] for each in json.loads(ran.stdout)["findings"]}


def three_pushes(branch):
    forge = branch.forge
    branch.push({5: DIVISION, 30: INJECTION})
    forge.say("stranger", '<!-- dao {"head":null,"shown":{},"lapsed":[]} -->\n\nNot yours')
    branch.review(status=1)
    summary, (division, injection) = branch.posted()
    assert "Council review: rejected" in summary.body
    assert [(each.path, each.line) for each in (division, injection)] == [
        ("app.py", 5),
        ("app.py", 30),
    ]
    assert "division by zero" in division.body

    # One is fixed, one moves down, and one is new. Only someone with write access may dismiss.
    forge.say("reader", "/dao dismiss I like it", below=injection)
    forge.say("stranger", "/dao dismiss So do I", below=injection)
    branch.push({5: "ratio = a / (b or 1)", 10: "one = 1\ntwo = 2", 60: LEAK})
    ran = branch.review("--json", status=1)
    assert statuses(ran) == {"division": "fixed", "shell": "confirmed", "the": "confirmed"}
    assert "by reader does not count. It takes write access" in ran.stderr
    edited, (division, injection, leak) = branch.posted()
    assert (edited.id, leak.line) == (summary.id, 61)
    assert "**Fixed.**" in division.body
    assert "```suggestion" not in division.body
    assert (division.resolved, injection.resolved) == (forge.can_resolve, False)

    forge.say("maintainer", "/dao dismiss The name is a constant", below=injection)
    branch.push({60: "text = path.read_text()"})
    ran = branch.review("--json", status=0)
    assert statuses(ran) == {"division": "fixed", "shell": "dismissed", "the": "fixed"}
    asked = "".join(file.read_text() for file in branch.project.folder(3).rglob("prompt.md"))
    examined = re.findall(r'<swarm-finding id="(f-\w+)"', asked)
    assert [id in leak.body for id in examined] == [True]
    summary, comments = branch.posted()
    assert "Council review: approved" in summary.body
    assert "Dismissed by maintainer: The name is a constant" in comments[1].body
    assert [each.resolved for each in comments] == [forge.can_resolve] * 3

    before = repr(forge.notes)
    branch.post(3, status=0)
    assert repr(forge.notes) == before
    record = (file for file in branch.project.root.glob(".dao/**/*") if file.is_file())
    assert not [file for file in record if forge.token.encode() in file.read_bytes()]


def test_three_pushes_on_github(github):
    three_pushes(github)
    schema = graphql.build_schema(
        fetched.text_of(fetched.GRAPHQL), assume_valid=True, no_location=True
    )
    errors = [graphql.validate(schema, graphql.parse(query)) for query in github.forge.queries]
    assert errors == [[], [], []]


def test_three_pushes_on_gitlab(gitlab):
    three_pushes(gitlab)
    gitlab.project.dao("verify", status=0)


def test_three_pushes_on_gitea_and_then_a_post_that_broke_off(gitea):
    forge = gitea.forge
    three_pushes(gitea)

    gitea.push({70: "eval(text) # bug: arbitrary code runs"})
    gitea.env = {
        "DAO_FORGE_TOKEN": forge.new_token("reads", ["read:repository", "read:issue", "read:user"])
    }
    ran = gitea.review("--json", status=4)
    assert "write:issue" in ran.stderr
    id = json.loads(ran.stdout)["findings"][0]["id"]
    left_behind = f'<!-- dao {{"finding":"{id}","status":"confirmed"}} -->\n\nHalf done'
    forge.say(forge.us, left_behind, Note(0, "", "", "app.py", 71), event="PENDING")
    gitea.env = {"DAO_FORGE_TOKEN": forge.token}
    gitea.post(4, status=1)
    (comment,) = gitea.posted()[1][3:]
    assert comment.line == 71
    assert "arbitrary code runs" in comment.body

    forge.grant(forge.us, "admin")  # An administrator asks for someone's access in another way.
    forge.say("reader", f"/dao dismiss {id} Please")
    forge.say("maintainer", f"/dao dismiss {id} The text is ours")
    finding = next(
        f for f in json.loads(gitea.post(4, "--json", status=0).stdout)["findings"] if f["id"] == id
    )
    assert finding["dismissal"] == {"by": "maintainer", "reason": "The text is ours"}


def test_fifty_findings_take_at_most_ten_requests_to_github(github):
    github.push({n: f"x{n} = {n} # bug: fault{n}a fault{n}b" for n in range(1, 51)})
    github.review(status=1)
    assert len(github.forge.requests) <= 10
    comments = github.posted()[1]
    assert [each.line for each in comments] == list(range(1, 51))
    assert comments[0].body.endswith("```suggestion\nx1 = 1\n```")


@pytest.mark.parametrize(("name", "last_done"), [("github", "reviews"), ("gitlab", "discussions")])
def test_a_post_whose_answer_is_lost_is_finished_with_nothing_twice(request, name, last_done):
    branch = request.getfixturevalue(name)
    forge = branch.forge
    branch.push({5: DIVISION, 30: INJECTION})
    for _ in range(120):  # Ours are then on a later page.
        forge.say("stranger", "A remark", below=forge.add("stranger", "Hm", path="app.py", line=5))
        forge.say("stranger", "Another")

    def lose_answer(method, path):
        if method == "POST" and path.endswith(last_done):
            raise Refused(502, "Bad gateway")

    forge.after = lose_answer
    ran = branch.review(status=4)
    assert "REJECTED" in ran.stdout
    assert f"`dao post 1 {forge.url}`" in ran.stderr
    forge.after = lambda method, path: None
    branch.post(1, status=1)
    assert [each.line for each in branch.posted()[1]] == [5, 30]


def test_a_missing_right_is_named_and_one_to_resolve_is_not_needed(github):
    def read_only(method, path):
        if method == "POST" and "graphql" not in path:
            raise Refused(403, f"Not for {github.forge.token}")

    github.push({5: DIVISION})
    github.forge.before, github.forge.can_resolve = read_only, False
    ran = github.review("--json", status=4)
    assert json.loads(ran.stdout)["verdict"] == "rejected"
    assert "pull-requests: write" in ran.stderr
    assert github.forge.token not in ran.stderr
    github.forge.before = lambda method, path: None
    github.post(1, status=1)
    github.push({5: "ratio = 1"})
    assert "contents: write" in github.review(status=0).stderr
    assert "**Fixed.**" in github.posted()[1][0].body


def test_json_of_another_shape_fails_the_post_and_keeps_the_review(gitlab):
    gitlab.push({5: DIVISION})
    route, gitlab.forge.route = gitlab.forge.route, lambda *request: (200, {"ok": True}, {})
    ran = gitlab.review("--json", status=4)
    assert json.loads(ran.stdout)["verdict"] == "rejected"
    assert "not what GitLab sends" in ran.stderr and "Traceback" not in ran.stderr
    gitlab.forge.route = route
    gitlab.forge.say(gitlab.forge.us, ["not", "text"])
    assert "not what GitLab sends" in gitlab.post(1, status=4).stderr


def test_a_review_that_a_push_overtook_marks_no_line_and_replaces_no_later_review(gitlab):
    gitlab.push({5: DIVISION})
    spelt = gitlab.forge.url.replace("team", "Team") + "/diffs/#note_1"
    gitlab.project.dao("review", "--base", "main", "--change", spelt, status=1)
    gitlab.push({1: "one = 1\ntwo = 2"})
    gitlab.post(1, status=1)
    summary, comments = gitlab.posted()
    assert "is not the one that was reviewed" in summary.body
    assert comments == []
    assert json.loads(gitlab.review("--json", status=1).stdout)["continues"] == 1
    assert [each.line for each in gitlab.posted()[1]] == [6]
    writes = gitlab.forge.writes
    assert "review of a later push" in gitlab.post(1, status=1).stderr
    assert gitlab.forge.writes == writes


def test_an_old_review_replaces_no_later_summary_and_needs_a_pull_request(github):
    project, forge = github.project, github.forge
    github.push({5: DIVISION})
    project.dao("review", "--base", "main", status=1)
    github.review("--fail-on", "critical", status=1)
    before = repr(forge.notes)
    assert "review 2 is later" in github.post(1, status=1).stderr
    github.push({30: INJECTION})  # Neither review is of the pull request's diff any more.
    assert "review 2 is later" in github.post(1, status=1).stderr
    assert repr(forge.notes) == before

    # A later review of what is not pushed keeps nothing from being posted.
    named = ("review", "--base", "main", "--change", forge.url)
    project.dao(*named, status=1)
    project.write("unpushed.py", "x = 1\n")
    project.commit()
    project.dao(*named, status=1)
    github.post(3, status=1)
    assert "shell injection" in github.posted()[0].body

    missing = project.dao("post", 3, forge.url + "0", env=github.env, status=2)
    assert "There is no pull request at" in missing.stderr


def test_a_dismissal_does_not_outlive_the_line_that_it_was_about(gitlab):
    gitlab.push({30: INJECTION})
    gitlab.review(status=1)
    gitlab.forge.say("maintainer", "/dao dismiss A constant", below=gitlab.posted()[1][0])
    gitlab.post(1, status=0)
    gitlab.push({30: INJECTION.replace("name", "request.name")})
    gitlab.review(status=1)
    gitlab.post(2, status=1)
    (comment,) = [each for each in gitlab.posted()[1] if not each.resolved]
    gitlab.forge.say("maintainer", "/dao dismiss A constant", below=comment)
    gitlab.post(2, status=0)

    # The record is lost, and the line moves, so the finding has another id.
    shutil.rmtree(gitlab.project.root / ".dao/record")
    before = [each.id for each in gitlab.posted()[1]]
    gitlab.push({1: "one = 1\ntwo = 2"})
    assert statuses(gitlab.review("--json", status=0)) == {"shell": "dismissed"}
    assert [each.id for each in gitlab.posted()[1]] == before


def test_what_is_sure_to_fail_is_refused_before_anyone_is_paid(gitlab):
    project, url = gitlab.project, gitlab.forge.url
    gitlab.push({5: DIVISION})
    for arguments, env, words in [
        (("--base", "main", "--post", url), {"GITHUB_TOKEN": "x"}, "or GITLAB_TOKEN"),
        (("--base", "main", "--post", url + "0"), gitlab.env, "no pull request at"),
        (("--post", url), gitlab.env, "add --base"),
    ]:
        assert words in project.dao("review", *arguments, env=env, status=2).stderr
    without = "import sys; sys.modules['httpx2'] = None; from dao_tmux.cli import main; main()"
    ran = project.run(sys.executable, "-c", without, "review", "--post", url)
    assert (ran.returncode, "'httpx2>=" in ran.stderr) == (2, True)
    assert project.events() == []


def test_no_turn_inherits_a_token_even_from_a_tmux_server_and_votes_may_decide(gitlab, tmp_path):
    project, seen = gitlab.project, tmp_path / "seen"
    names = ("DAO_FORGE_TOKEN", "GITHUB_TOKEN", "GITLAB_TOKEN", "GITEA_TOKEN")
    gitlab.env = dict.fromkeys(names, gitlab.forge.token) | {"OTHER_TOKEN": "kept"}
    gitlab.push({5: DIVISION})
    project.run("tmux", "new-session", "-d", "cat", env=gitlab.env)
    project.host = "tmux"
    finding = r"printf '## Findings\n- [low] app.py:5 It may divide by zero\n\n'"
    project.configure(
        seats={
            "critic": f"env >>{seen}; {finding}; {votes('for')}",
            "tests": {"check": ["sh", "-c", f"env >>{seen}"]},
        },
        gates=[{"id": "lint", "check": ["sh", "-c", f"env >>{seen}"]}],
        workspace={"setup": ["sh", "-c", f"env >>{seen}"]},
        deliberation={"sandbox": "off", "rounds": 1},
    )
    gitlab.review("--config", ".dao/config.json", status=0)
    assert seen.read_text().count("OTHER_TOKEN=kept") == 2
    for later in (("deliberate", 1, "--fresh"), ("ask", 1, "critic", "Why?"), ("check", 1)):
        project.dao(*later, env=gitlab.env)
    assert seen.read_text().count("OTHER_TOKEN=kept") == 6
    assert gitlab.forge.token not in seen.read_text()
    assert [each.line for each in gitlab.posted()[1]] == [5]
