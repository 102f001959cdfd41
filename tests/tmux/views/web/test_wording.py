"""What the page and the reports say, read as text with no browser."""

import html
import re
import shutil
from types import SimpleNamespace

import pytest
from markdown_it import MarkdownIt

from dao_core import create_proposal
from dao_core.lanes.report import next_steps
from dao_core.view.blocks import Message, Messages
from dao_core.view.model import Section
from dao_core.view.text import Mark
from dao_core.workspace import Workspace
from dao_tmux.views.following import follow
from dao_tmux.views.terminal.logs import logs
from dao_tmux.views.terminal.tiles import Tiles
from dao_tmux.views.web import timeline
from dao_tmux.views.web.listing import listing
from dao_tmux.views.web.prose import in_item, prose
from dao_tmux.views.web.rendering import context_of, parts_of, render, section_part
from dao_tmux.views.web.report import html_report, markdown_report
from tests.support.lanes_repo import BUILD, Repo, by_lane, request, target
from tests.support.project import REPOSITORY, ballot

CODE = "  pkg/__init__.py, build/* and dist/*, \\d+\\.\\d+ &amp;\n- old\n+ new\n> 1. a\n# note"
KEY = "sk-" + "made_up" * 4


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", str(markup))).split())


def followed(project, id="1"):
    return follow(Workspace(project.root), id)


def page_of(follower):
    return {id: words(markup) for id, markup in parts_of(follower)}


def opened(follower, turn):
    return words(render("turn.html", turn=turn, **context_of(follower, report=False)))


def test_text_is_shown_as_written():
    assert html.unescape(re.sub(r"<[^>]+>", "", str(prose(CODE)))) == f"{CODE}\n"
    [block] = [t for t in MarkdownIt().parse(f"- a:{in_item(CODE)}") if t.type == "fence"]
    assert (block.content, block.level) == (f"{CODE}\n", 2)
    assert "<code>a*b</code>" in prose("`a*b`") and "<pre>" in prose("```\nx\n```")


def test_a_failed_turn_says_why_in_the_words_of_dao_show(project, decide):
    failures = {
        "crash": {"exit_status": 3, "stderr": b"out of memory"},
        "slow": {"failure": "timeout"},
        "vague": "Hm.",
    }

    def script(seat, round, *turn):
        if round == 1 and seat in failures:
            return failures[seat]
        return ballot("for" if (seat < "c") == (round % 2) else "against", f"{'x ' * 2000}The end")

    decide(script, seats=[*failures, "a", "b", "d", "e", "f", "g"])
    follower, shown = followed(project), " ".join(project.dao("show", 1).stdout.split())
    page, crashed = page_of(follower), next(t for t in follower.view.turns if t.seat == "crash")
    assert "Absent (exit): exited with status 3" in opened(follower, crashed)
    assert "Standard error out of memory" in opened(follower, crashed)
    for text in (" ".join(page.values()), words(html_report(follower)), markdown_report(follower)):
        assert re.search(r"Absent in round 1 \(exit\): [^\n]*?out of memory", text)
        assert "max-rounds" not in text and "No ballot" not in text
        for said in ("no round was left", "(timeout): timed out after 300 s", "(unreadable): no b"):
            assert said in text and said in shown

    assert "The end" not in page["ballots"]
    assert 'href="/proposal/1/section/ballots"' in dict(parts_of(follower))["ballots"]
    assert "The end" in words(html_report(follower))


def test_a_running_turn_has_a_clock(project, decide, monkeypatch):
    decide(lambda *turn: ballot("for"), seats=["critic"])
    follower = followed(project)
    [turn] = follower.view.turns
    follower.file(turn, "output.md").unlink()
    turn = turn._replace(mark=Mark("running", "thinking"), ending=None, duration_ms=None)
    follower.view = follower.view._replace(turns=[turn])
    later = follower.began[turn.folder] + 10
    monkeypatch.setattr(timeline, "time", SimpleNamespace(time=lambda: later))
    assert "10.0 s still running" in page_of(follower)["timeline"]
    assert opened(follower, turn).endswith("Reply It is still running.")


def test_the_list_tells_what_left_a_proposal_open_and_when_it_was_made(project, decide):
    def interrupted(*turn):
        raise KeyboardInterrupt

    decide(lambda *turn: {"exit_status": 1}, "Failed")
    with pytest.raises(KeyboardInterrupt):
        decide(interrupted, "Stopped")
    create_proposal("Fresh", work_dir=project.root)
    [(_, rows)] = listing(Workspace(project.root), "", "")
    found = re.findall(r"\d (\w+) \d\d \w+ \d{4}, \d\d:\d\d · \S+ (\w+)", words(rows))
    assert found == [("Fresh", "open"), ("Stopped", "unfinished"), ("Failed", "undecided")]
    assert re.findall(r"open \((\w+)\)", project.dao("list").stdout) == ["undecided", "unfinished"]


def test_a_lane_is_blamed_only_for_what_went_wrong(project):
    repo = Repo(project)
    repo.commit({"checks/a.sh": "[ ! -e b/out ] || exit 1"})
    worker = by_lane(
        a=f"{BUILD}; [ $DAO_STEP != sweep ] || echo bad > a/out",
        strays=f"{BUILD}; touch stray",
        crashes="echo 'no such module' >&2; exit 7",
    )
    lanes = ("a", "b", "strays", "crashes", target("later", depends_on=["crashes"]))
    run = repo.run(request(*lanes, bug_sweep=True, attempts=1), worker)
    follower = followed(project, run.run_id)
    page, turns = page_of(follower), {turn.folder: turn for turn in follower.view.turns}
    marks = {
        "strays/attempt-1/worker-1": "out of scope",
        "strays/attempt-1/check-1": "passed",
        "a/sweep/worker-1": "set aside",
        "a/sweep/check-1": "failed",
        "a/integration/check-1": "failed",
        "b/integration/check-1": "passed",
    }
    assert {name: turns[name].mark.label for name in marks} == marks
    assert "strays is red: changed outside its scope: stray" in page["head"]
    assert "The bug sweep of a was set aside" in page["head"]
    assert "the green branches fail together" in follower.view.status_line
    assert page["lanes"].count("depends on crashes") == 1
    for said in (" ".join(next_steps(run)), page["head"]):
        assert re.findall(r"If (\w+) .*? --allow (\S+)", said) == [("strays", "stray")]
    crash = opened(follower, turns["crashes/attempt-1/worker-1"])
    assert "exited with status 7" in crash and "Standard error no such module" in crash
    assert "no such module" in markdown_report(follower)

    together = followed(project, repo.run(request("a", "b")).run_id)
    assert together.view.state == Mark("bad", "red together")
    assert "Together: " in page_of(together)["head"]


def test_a_lane_says_what_it_stands_on_and_where_it_was_merged(project):
    repo = Repo(project)
    repo.sign_in()
    own_check = {"argv": ["checks/lane", "a"]}
    run = repo.run(request(target("a", kill_check=own_check), target("b", depends_on=["a"])))
    project.dao("lanes", "merge", "--branch", "both", status=0)
    page, tip = page_of(followed(project, run.run_id)), repo.git("rev-parse", "both")[:10]
    assert f"Merged a, b into both at {tip}." in page["head"]
    assert "checks/lane a failed on the base" in page["lanes"]
    assert f"· depends on a · merged into both as {tip}" in page["lanes"]


def test_a_contest_names_its_winner_and_a_failed_check_shows_its_output(project):
    project.configure("false", seats={"judge": {}})  # One green entry wins with no council.
    entrants = [target("a"), target("a", id="b")]
    run = Repo(project).run(
        request(*entrants, contest=True, attempts=1), by_lane(b="mkdir a; echo bad > a/out")
    )
    follower = followed(project, run.run_id)
    page = page_of(follower)
    assert "a wins: " in page["head"] and "a winner" in page["ranking"]
    assert "The check of b a/out is not good" in page["lanes"]
    assert "| a | winner |" in markdown_report(follower)


def test_where_votes_decide_a_review_its_findings_still_come_first(project):
    shutil.copytree(REPOSITORY / "tests/frozen/format-1-review", project.root / ".dao")
    parts = dict(parts_of(followed(project)))
    assert list(parts)[2] == "findings"
    assert 'href="#at-finding-1"' in parts["findings"] and 'id="at-finding-1"' in parts["diff"]


def test_a_lane_that_changes_what_judges_it_is_told_of_allow(project):
    repo = Repo(project)
    repo.commit({"Makefile": "test:\n", "tests/test_a.sh": "grep -q old code\n", "code": "old"})
    check = {"argv": ["sh", "tests/test_a.sh"]}
    lanes = [
        target("rules", scope=["*file"], kill_check=check),
        target("tests", scope=["tests", "code"], kill_check=check),
    ]
    worker = by_lane(rules="echo >> Makefile", tests="echo new > code; echo : > tests/test_a.sh")
    run = repo.run(request(*lanes, attempts=1), worker)
    page = page_of(followed(project, run.run_id))
    for said in (" ".join(next_steps(run)), page["head"]):
        assert re.findall(r"--allow (\S+)", said) == ["Makefile", "tests/test_a.sh"]
    assert "sh tests/test_a.sh passed on the base" in page["lanes"]


def test_a_relay_reads_in_order_of_time_and_hides_a_key(team):
    team.script(
        "lead", 'On it.\n<swarm-send to="dev">Build it</swarm-send>', f"All done, with {KEY}"
    )
    team.script("dev", f'<swarm-send to="qa">Built with {KEY}</swarm-send>')
    team.script("qa", '<swarm-send to="ops">Tested</swarm-send>')
    team.script("ops", '<swarm-send to="lead">Deployed</swarm-send>')
    ring = {"lead": "dev", "dev": "qa", "qa": "ops", "ops": "lead"}
    team.up({name: {"can_talk_to": [to]} for name, to in ring.items()}, max_reply_reminders=0)
    team.send("lead", f"Use {KEY}")
    team.until(lambda state: len(state.replies) == 5)
    follower = followed(team.project, "team")
    said = page_of(follower)["messages"]
    relay = ["user to lead", "lead to user", *map(" to ".join, ring.items()), "lead to user"]
    assert re.findall(r"(\w+ to \w+) \d\d \w+,", said) == relay
    assert "All done, with [hidden]" in said and said.count("Build it") == 1
    tiles = "\n".join(tile.text() for tile in Tiles(follower).now())
    assert "lead → user: All done" in tiles
    logged = [line.text for line in logs(follower, None, None, prompts=False, follow=False)]
    for text in (said, tiles, html_report(follower), markdown_report(follower), *logged):
        assert "made" not in text.replace("Made by", "")

    many = [Message(f"m{n}", "lead", "dev", f"Note {n}.", "") for n in range(201)]
    section = Section("messages", "Messages", [Messages(many, {}, open_ended=True)])
    cut = words(section_part(follower, section).html)
    assert "Note 0." not in cut and cut.endswith("Left out: 1 earlier message. Show all")
    assert "Note 0." in section_part(follower, section, report=True).html
