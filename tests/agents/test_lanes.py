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
