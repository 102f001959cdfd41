"""Claude Code as a swarm's agent on a Dask worker, which has its own home, key and tmux server."""

import json

import pytest
import yaml

from dao_core import verify
from tests.agents.real import RealAgent
from tests.agents.standin.server import Say
from tests.agents.test_swarm import COMMANDS, SENDS, RealSwarm, log_in
from tests.support.project import wait_until
from tests.tmux.hosts.cluster.conftest import cluster  # noqa: F401
from tests.tmux.swarm.test_outposts import left_on

pytestmark = [pytest.mark.agents, pytest.mark.timeout(400)]


def test_claude_code_on_another_machine_answers_mail_by_tag_and_by_tool(project, standin, cluster):  # noqa: F811
    far = cluster.new_machine("far")
    claude = RealAgent("claude", far, standin)
    log_in(far)
    project.configure(cluster={"address": cluster.start({"far": ()}).address})
    ada = {"name": "ada", "host": "far", "command": COMMANDS["claude"], "can_talk_to": ["sink"]}
    sink = {"name": "sink", "type": "shell", "command": "cat >got"}
    options = {"name": "real", "ready_timeout_ms": 120_000}
    project.write("agents.yaml", yaml.safe_dump({"swarm": options, "agents": [ada, sink]}))
    swarm = RealSwarm(project, standin)
    swarm.cues = {
        "PING": Say('<swarm-send to="sink">PONG</swarm-send>'),
        "USE-THE-TOOL": SENDS["claude"],
    }

    try:
        swarm("up")
        for body in ("PING", "USE-THE-TOOL"):
            swarm("send", "--to", "ada", "--queue", body)
        wait_until(lambda: len(swarm.turns("ada")) == 3, 100)
        wait_until(lambda: project.read("workspace/sink/got") == "PONG\nSent by tool\n", 100)
        status = json.loads(swarm("status", "--json").stdout)["agents"][0]
        assert (status["host"], status["state"], status["queued"]) == ("far", "idle", 0)
        assert project.sessions() == ["sink"] and far.sessions() == ["ada"]
    finally:
        swarm("down")

    assert claude.was_sent("You are ada") and claude.was_sent("\nPING\n</swarm-message>")
    assert left_on(cluster) == []
    assert [each.problems for each in verify(work_dir=project.root)] == [()]
