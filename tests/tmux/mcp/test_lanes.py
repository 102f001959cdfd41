"""The lanes tools of the real `dao mcp`, through the SDK's own client."""

import re

import psutil

from tests.support.hosting import is_gone, pids_in
from tests.support.lane_request import WRITE, gate, request_on
from tests.support.project import REPOSITORY, wait_until
from tests.tmux.mcp.client import serving


def worker(script):
    return {"runtime": "command", "command": ["sh", "-c", script], "max_lanes": 2}


def test_a_run_is_conducted_from_the_spec_to_the_report(project):
    request = request_on(project, "a", "b", attempts=1, colour="blue")
    with serving(project) as call:
        tools = {tool.name for tool in call.portal.call(call.client.list_tools).tools}
        skill = (REPOSITORY / "skills/dao-lanes/SKILL.md").read_text()
        assert set(re.findall(r"dao_lanes_\w+", skill)) == {t for t in tools if "lanes" in t}
        spec = call("dao_lanes_spec")
        assert set(spec["example"]) <= set(spec["schema"]["properties"])
        assert call("dao_lanes_validate", request="../request.json")["lanes"] == ["a", "b"]

        started = call(
            "dao_lanes_run",
            request=request,
            **worker(f"{gate(project)}; [ $DAO_LANE = b ] || {WRITE}"),
        )
        [warning] = started["warnings"]
        assert warning.startswith("colour: unknown key, which has no effect. Use one of: objective")
        wait = call.begin("dao_lanes_status", run=started["runId"], wait_seconds=150)
        assert call("dao_lanes_status", wait_seconds=0.1)["status"] == "running"
        assert not wait.done()
        project.write("../go", "")

        ended = wait.result().structured_content
        assert (ended["status"], ended["green"], ended["failure"]) == ("finished", False, None)
        assert [lane["status"] for lane in ended["lanes"]] == ["green", "red"]
        assert project.git("show", f"{ended['lanes'][0]['branch']}:a.txt") == "written"
        assert "| a | green | 1 |" in call("dao_lanes_report")["markdown"]

        assert "+written" in call("dao_lanes_diff", lane="a")["lanes"][0]["diff"]
        project.git("config", "user.name", "Ada")
        project.git("config", "user.email", "ada@example.com")
        assert call("dao_lanes_merge")["commits"] == {"a": project.git("rev-parse", "HEAD")}
        assert "There is no review yet" in call.refusal("dao_fix")
        assert 'no lane "c"' in call.refusal("dao_lanes_retry", lane="c")
        assert call("dao_lanes_clean", all=True)["runs"][0]["removed"] == ["a", "b"]


def test_a_bad_request_is_refused_and_a_killed_run_is_named_and_cancelled(project):
    request = request_on(project, "a")
    (target,) = request["targets"]
    check = {"argv": ["sh", "check.py"], "expected_output": "OK"}
    bad = request | {"targets": [target | {"scope": ["../out"], "kill_check": check}]}
    with serving(project) as call:
        problems = call("dao_lanes_validate", request=bad)["problems"]
        refusal = call.refusal("dao_lanes_run", request=bad, runtime="fake")
        assert len(problems) == 2 and all(problem in refusal for problem in problems)
        assert "missing.json" in call.refusal("dao_lanes_run", request="missing.json")
        assert "no lane run here yet" in call.refusal("dao_lanes_status")

        script = f"echo $$ > {project.root}/../pid; {gate(project)}"
        run = call("dao_lanes_run", request="../request.json", **worker(script))["runId"]
        (pid,) = pids_in(project, "../pid")
        psutil.Process(int(project.read(f".dao/scratch/locks/lanes-{run}.pid"))).kill()
        killed = call("dao_lanes_status", wait_seconds=150)
        assert killed["status"] == "interrupted"
        assert f"dao lanes recover {run}" in killed["failure"]

        assert call("dao_lanes_cancel", run=run)["lanes"][0]["status"] == "cancelled"
        wait_until(lambda: is_gone(pid))
