"""The makers' own CLIs as the workers of a lane."""

import pytest

from tests.agents.real import KEY, RealAgent
from tests.agents.standin.server import INPUT_TOKENS, OUTPUT_TOKENS, Say
from tests.support.lane_request import request_on
from tests.support.project import wait_until

pytestmark = pytest.mark.agents


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_real_agent_edits_a_file_in_its_lane(name, project, standin):
    agent = RealAgent(name, project, standin)
    request_on(project, "notes", attempts=1)
    standin.script = [agent.vendor.writes("notes.txt")["edit"], Say("It is written.")]

    run = project.json("lanes", "run", "../request.json", "--runtime", name, status=0)

    (lane,) = run["lanes"]
    assert (lane["status"], lane["attempts"], lane["changed"]) == ("green", 1, ["notes.txt"])
    assert project.git("show", f"{lane['branch']}:notes.txt") == "written"
    assert not (project.root / "notes.txt").exists()
    assert agent.was_sent("Your aim: Write notes.txt.")
    usage = run["usage"]
    assert (usage["inputTokens"], usage["outputTokens"]) == (2 * INPUT_TOKENS, 2 * OUTPUT_TOKENS)
    assert bool(usage["costUsd"]) == ("costUsd" in agent.vendor.REPORTS)
    assert "It is written." in project.dao("logs", run["runId"], "notes", status=0).stdout
    kept = (path for path in (project.root / ".dao/record").rglob("*") if path.is_file())
    assert not any(KEY.encode() in path.read_bytes() for path in kept)
    wait_until(lambda: not project.sessions())


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_real_agent_builds_runs_the_check_and_is_merged(name, project, standin):
    agent = RealAgent(name, project, standin)
    request_on(project, "notes")
    project.write("Makefile", "test:\n\t@touch report.xml\n\t@sed s/^/checked-/ notes.txt\n")
    project.git("add", "Makefile")
    project.git("config", "user.name", "Someone")
    project.git("config", "user.email", "someone@example.invalid")
    project.git("commit", "-m", "Add a check")
    vendor = agent.vendor
    standin.script = [vendor.writes("notes.txt")["edit"], vendor.runs("make test"), Say("Done.")]

    run = project.json("build", "Write notes", "--check", "make test", "--agent", name, status=0)

    assert [(lane["status"], lane["changed"]) for lane in run["lanes"]] == [
        ("green", ["notes.txt"])
    ]
    assert agent.was_sent("checked-written")
    project.dao("lanes", "merge", status=0)
    assert project.git("show", "HEAD:notes.txt") == "written"
