"""A swarm whose checkout is renamed stays its own, and a copy has none of its agents."""

import json
import shutil

import pytest

from dao_core.workspace import Workspace
from dao_tmux.hosts.exits import is_alive
from dao_tmux.swarm.instance import open_instance
from dao_tmux.swarm.snapshot import snapshot_path
from tests.support.project import wait_until

DEV = {"dev": {"command": "setsid sleep 300 & echo $! >child; claude"}}


def go_to(team, root):
    team.project.root, team.config = root, root / "agents.yaml"


def states(team):
    return [agent["state"] for agent in team.project.json("swarm", "status")["agents"]]


@pytest.fixture(params=["this release", "release 0.1"])
def running(request, team, monkeypatch):
    if request.param == "this release":
        return team.up(DEV)
    with monkeypatch.context() as patch:
        patch.setattr(Workspace, "identity", lambda workspace: str(workspace.root))
        patch.setattr("dao_tmux.swarm.lifecycle.wake", lambda _: None)
        patch.setattr("dao_tmux.swarm.lifecycle._await_start", lambda *_: None)
        team.up(DEV)
    saved = json.loads(snapshot_path(team.config).read_text())
    del saved["owner"], saved["inherited"]
    snapshot_path(team.config).write_text(json.dumps(saved))
    wait_until(lambda: states(team) == ["idle"])
    wait_until(team.instance.journal.is_claimed)  # By the router that the first look started.
    return team


def test_a_moved_swarm_is_seen_takes_mail_and_goes_down(running):
    team, old = running, running.project.root
    child = int(team.file("dev", "child").read_text())
    go_to(team, old.rename(old.with_name("renamed")))

    assert states(team) == ["idle"]
    sent = team.dao("send", "--to", "dev", "Still there?")
    assert sent.stdout.startswith("delivered")
    assert "this folder has moved since dev started" in sent.stderr
    assert "Still there?" in team.prompts("dev", 1)[0]
    team.dao("down")

    assert (team.project.sessions(), is_alive(child), old.exists()) == ([], False, False)
    assert not open_instance(team.config).journal.is_claimed()
    team.project.dao("verify", status=0)


def test_a_copy_neither_sees_nor_ends_the_originals_agents(running):
    team, original = running, running.project.root
    team.project.run("cp", "-a", original, original.with_name("copy"))
    go_to(team, original.with_name("copy"))
    assert states(team) == ["exited"]
    assert team.dao("down").stdout == "Nothing was running.\n"
    go_to(team, original)
    assert states(team) == ["idle"]
    assert is_alive(int(team.file("dev", "child").read_text()))


def test_a_swarm_that_left_for_another_disk_can_be_taken_down(running):
    team, old = running, running.project.root
    child = int(team.file("dev", "child").read_text())
    team.project.run("cp", "-a", old, old.with_name("elsewhere"))
    shutil.rmtree(old)
    go_to(team, old.with_name("elsewhere"))
    team.dao("down")
    assert (team.project.sessions(), is_alive(child)) == ([], False)


def test_a_restart_after_a_move_is_heard_again(team):
    old = team.up(DEV).project.root
    go_to(team, old.rename(old.with_name("renamed")))
    team.dao("up", "--restart", "--resume")
    team.instance = open_instance(team.config)
    assert team.dao("send", "--to", "dev", "Hello").stderr == ""
    team.until(lambda state: state.agents["dev"].turns)
    assert not old.exists()
