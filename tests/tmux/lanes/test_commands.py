import json
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest

from dao_core.lanes.report import report_of
from dao_core.lanes.request import spec_text
from dao_core.turns.usage import Usage
from dao_tmux import run_lanes
from tests.support.lanes_repo import request


def test_the_example_runs_from_elsewhere_with_the_fake_runtime(repo):
    project = repo.project
    repo.commit({"checks/lane.py": "import sys; print('LANE_OK', sys.argv[1])"})
    wanted = json.loads(project.dao("lanes", "example", status=0).stdout)
    wanted["targets"][0]["fake"] = [{"shop/tax.py": "RATE = 1 < 2\n"}]
    other = wanted["targets"][1]
    other["fake"] = [{other["scope"][0]: "DONE = True\n"}]
    (project.home / "request.json").write_text(json.dumps(wanted))

    def lanes(*arguments):
        return project.dao("lanes", *arguments, "--root", repo.root, cwd=project.home, status=0)

    assert lanes("validate", "request.json").stdout == "The request is sound: 2 lanes.\n"
    ran = lanes("--json", "run", "request.json", "--runtime", "fake", "--keep-sessions")
    run = json.loads(ran.stdout)

    assert {"id", "status", "branch", "attempts", "reason"} <= set(run["lanes"][0])
    assert repo.git("show", f"dao/{run['runId']}/tax:shop/tax.py") == "RATE = 1 < 2"
    assert "tax: attempt-1: worker started" in ran.stderr
    assert json.loads(lanes("status", "--json").stdout) == run
    assert "finished  2 green" in lanes("list").stdout
    assert f"git diff {repo.base[:12]} dao/{run['runId']}/tax\n" in lanes("report").stdout
    assert "-tax" in project.dao("lanes", "attach", "tax", status=2).stderr
    assert lanes("clean").stdout.startswith("Removed 2 worktrees")
    assert project.sessions() == []


def test_a_lane_that_is_not_green_exits_1_and_its_words_stay_text(repo):
    wanted = request("a", attempts=1, objective="<b>\x1b[31m|x")
    ran = repo.project.dao(*repo.arguments(wanted, "touch '[x](y)|\x1b[2J'"), status=1)
    assert "finished: 1 red" in ran.stdout and "\x1b" not in ran.stdout + ran.stderr
    report = repo.project.dao("lanes", "report", status=0).stdout
    assert r"&lt;b&gt;\|x" in report and r"\[x\](y)\|" in report


def test_a_command_gets_its_worktree_and_prompt_and_the_report_has_the_cost(repo):
    script = 'mkdir "$1/a"; grep "Your aim" "$2" > "$1/a/out"'
    command = ["sh", "-c", script, "sh", "{worktree}", "{prompt_file}"]
    run = run_lanes(request("a"), runtime="command", command=command, work_dir=repo.root)

    assert repo.git("show", f"{run.lanes[0].branch}:a/out") == "Your aim: Make a good."
    assert "Cost of the workers: not reported" in report_of(run)
    costed = run.model_copy(update={"usage": Usage(cost_usd=0.25, input_tokens=1200)})
    assert "$0.25, 1,200 tokens in" in report_of(costed)


def test_the_spec_describes_every_field():
    assert "None" not in spec_text()
    assert "deadline_seconds       For the whole run. Default: 3600." in spec_text()


def test_view_serves_the_latest_run(repo):
    pytest.importorskip("uvicorn")
    run = repo.run(request("a"))
    url = repo.project.spawn("lanes", "view").stdout.readline().strip()
    assert url.startswith("http://127.0.0.1:") and f"/lanes/{run.run_id}" in url
    with build_opener(ProxyHandler({}), HTTPCookieProcessor()).open(url) as page:
        assert "Make all good" in page.read().decode()


def test_a_damaged_log_is_reported_after_the_other_runs_are_listed(repo):
    damaged, sound = (repo.run(request("a")).run_id for _ in range(2))
    log = repo.record(damaged) / "events.jsonl"
    log.write_text("not an event\n" + log.read_text())
    listed = repo.project.dao("lanes", "list")
    assert sound in listed.stdout and damaged not in listed.stdout
    assert (listed.returncode, damaged in listed.stderr) == (4, True)
