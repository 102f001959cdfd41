"""Agents on a real Dask worker, which has a home folder and a tmux server of its own."""

import json
import os

import pytest

from dao_core import verify
from dao_core.errors import UsageError
from dao_core.swarm.config import load_swarm
from dao_core.swarm.events import Message
from dao_tmux.hosts.exits import has_exited
from dao_tmux.swarm.instance import open_instance
from dao_tmux.swarm.tools import AgentTools
from tests.support.project import wait_until
from tests.support.swarms import install_fake_clis
from tests.tmux.hosts.cluster.conftest import Cluster


@pytest.fixture
def far(team, tmp_path):
    """The machine `far`. Its agents work in `workspace/` of the project, where a test can look."""
    cluster = Cluster(tmp_path.resolve() / "cluster")
    try:
        start(cluster, team)
        install_fake_clis(cluster.machines["far"].home / "bin")
        yield cluster
        team.close()
    finally:
        cluster.close()


def start(cluster, team):
    team.project.configure(cluster={"address": cluster.start({"far": ()}).address})


def afar(team, name, **keys):
    return {"host": "far", "workdir": str(team.file(name, "").resolve()), **keys}


def standing(team):
    agents = json.loads(team.dao("status", "--json").stdout)["agents"]
    return {agent["name"]: (agent["state"], agent["queued"]) for agent in agents}


def bodies(team, agent, count):
    return [prompt.split("\n")[1] for prompt in team.prompts(agent, count)]


def left_on(cluster):
    """The sessions and the outposts' folders that the machine still has."""
    machine = cluster.machines["far"]
    outposts = machine.home / ".local/state/dao/outposts"
    folders = [path.name for path in outposts.iterdir() if path.is_dir()]
    return machine.run("tmux", "list-sessions").stdout.splitlines() + folders


def test_an_agent_afar_talks_by_the_rules_of_its_home(team, far, monkeypatch):
    monkeypatch.setenv("HOME_ONLY_KEY", "sk-of-home")
    dev = afar(team, "dev", can_talk_to=["lead"], first_prompt="Be brief.", env={"GIVEN": "yes"})
    lead = {"can_talk_to": ["dev"], "reply_reminder": False, "env": {"LEADS": "sk-of-lead"}}
    tags = '<swarm-send to="lead">Built</swarm-send>\n<swarm-send to="ceo">Psst</swarm-send>'
    team.script("dev", "Ready.", tags)
    team.up({"lead": lead, "dev": dev, "ceo": {}})

    team.send("dev", "Build it", "lead")
    assert bodies(team, "lead", 1) == ["Built"]
    first, _, refusal = team.prompts("dev", 3)
    assert first == "Be brief." and "may not message ceo" in refusal
    own = team.notes("dev", "starts")[0]["env"]
    assert (own["WHERE"], own["GIVEN"]) == ("far", "yes") and "HOME_ONLY_KEY" not in own
    machine = far.machines["far"]
    assert machine.run("grep", "-rlD", "skip", "sk-of-", machine.home).stdout == ""
    assert "tmux -S" in team.dao("attach", "dev", status=2).stderr

    team.await_quiet()
    sent = machine.run("swarm", "send", "--to", "lead", "--queue", "--wait", "By command", env=own)
    assert sent.stdout.startswith("delivered"), sent.stderr
    assert "may not message" in machine.run("swarm", "send", "--to", "ceo", "Hi", env=own).stderr
    assert "another machine" in machine.run("swarm", "down", env=own).stderr
    tools = AgentTools(own)
    tools.send_message("lead", "By tool")
    tools.set_status("Testing")
    assert [agent["name"] for agent in tools.list_agents()["agents"]] == ["lead", "dev", "ceo"]
    with pytest.raises(UsageError, match="cannot spawn"):
        tools.spawn_agent("kid")
    assert bodies(team, "lead", 3) == ["Built", "By command", "By tool"]
    team.until(lambda state: state.agents["dev"].status_text == "Testing")

    # What gets past the outpost's own check is still refused at home.
    smuggled = Message(id="m-1", sender="dev", to="ceo", via="send", body="Psst")
    open_instance(own["SWARM_CONFIG"]).emit(smuggled)
    assert "m-1 to ceo was not delivered" in team.prompts("dev", 4)[3]
    assert team.prompts("ceo") == []

    team.dao("add", "extra", "--host", "far", "--type", "shell")
    team.dao("send", "--to", "extra", "echo $WHERE > made")
    swarms = machine.home / ".local/state/dao/swarms"
    wait_until(lambda: [file.read_text() for file in swarms.glob("*/extra/made")] == ["far\n"])
    team.dao("remove", "extra")
    assert "no machine of that name" in team.dao("add", "x", "--host", "fr", status=2).stderr

    [old_mark] = swarms.with_name("outposts").glob("*.closed")
    os.utime(old_mark, (0, 0))
    team.send("dev", "EXIT NOW")
    team.until(lambda state: "status 3" in state.agents["dev"].condition.cause)
    team.dao("down")
    assert left_on(far) == []
    assert ["-dev-" in mark.name for mark in old_mark.parent.iterdir()] == [True]
    assert [each.problems for each in verify(work_dir=team.project.root)] == [()]


@pytest.mark.slow
def test_mail_comes_once_and_a_stop_holds_though_everything_between_is_killed(team, far):
    hold = team.file("dev", "hold")
    dev = afar(team, "dev", can_talk_to=["lead"], env={"TUI_HOLD": str(hold)})
    team.up({"lead": {}, "dev": dev})
    team.script("dev", '<swarm-send to="lead">Done alone</swarm-send>')
    hold.touch()
    team.send("dev", "One")
    team.prompts("dev", 1)

    far.kill("far")
    far.kill("scheduler")
    team.send("dev", "Two")
    hold.unlink()
    team.until(lambda state: state.agents["dev"].away)
    wait_until(lambda: team.notes("dev", "ended"))
    assert standing(team)["dev"][0] == "away"
    assert "is away" in team.dao("send", "--to", "dev", "Now", status=2).stderr
    team.kill_router()
    start(far, team)
    team.dao("status")
    team.await_quiet()
    assert (bodies(team, "dev", 2), bodies(team, "lead", 1)) == (["One", "Two"], ["Done alone"])

    hold.touch()
    team.send("dev", "Three")
    team.prompts("dev", 3)
    far.kill("far")
    assert "dev is ended when far is back" in team.dao("down").stdout
    pid = team.notes("dev", "starts")[0]["pid"]
    assert not has_exited(pid)
    far.join({"far": ("--no-nanny",)})
    wait_until(lambda: not team.instance.journal.is_claimed(), 60)
    assert left_on(far) == [] and has_exited(pid)

    hold.unlink()
    team.dao("up", "--resume")
    assert "comes again" in team.prompts("dev", 4)[3]
    assert team.notes("dev", "starts")[1]["argv"][-2:] == ["--resume", "talk-dev"]
    team.await_quiet()

    far.kill("far")
    team.dao("down")
    team.configure({"dev": {}})
    assert "has yet to end on far" in team.dao("up", status=2).stderr
    assert "Ended dev" in team.dao("down", "--abandon").stdout
    assert [each.problems for each in verify(work_dir=team.project.root)] == [()]


@pytest.mark.slow
def test_an_agent_afar_that_cannot_start_sticks_or_loses_its_machine_says_so(team, far):
    machine = far.machines["far"]
    team.configure({"dev": {"host": "far", "command": "no-such-cli"}})
    assert "was not found" in team.dao("up", status=4).stderr
    team.configure({"dev": {"host": "far", "workdir": str(machine.root / "log/below")}})
    assert "Not a directory" in team.dao("up", status=4).stderr

    hold = team.file("dev", "hold")
    hold.touch()
    team.up({"dev": afar(team, "dev", env={"TUI_HOLD": str(hold), "TUI_ASK": "Risky"})})
    team.send("dev", "One")
    team.send("dev", "Dropped")
    team.until(lambda state: state.agents["dev"].in_turn)
    assert "Dropped 1" in team.dao("queue", "dev", "--clear").stdout
    team.send("dev", "Two")
    team.dao("idle", "dev")
    team.prompts("dev", 2)
    team.send("dev", "Risky", ignore_busy=True)
    assert bodies(team, "dev", 3) == ["One", "Two", "Risky"]
    team.until(lambda state: state.agents["dev"].condition.state == "waiting")
    assert "dev is running already" in team.dao("up").stderr
    assert "dev needs you" in team.project.dao("report", "team", status=0).stdout

    hold.unlink()
    team.dao("restart")
    assert len(team.notes("dev", "starts")) == 2
    machine.run("tmux", "kill-session", "-t", "=dev")
    team.until(lambda state: not state.needs_router)
    assert standing(team) == {"dev": ("exited", 0)} and left_on(far) == []


def test_what_cannot_work_afar_is_refused_before_anything_starts(team):
    team.configure({"lead": {}, "dev": {"host": "far"}})
    assert "no hub with machines is running" in team.dao("up", status=2).stderr
    assert not (team.project.root / "workspace").exists()
    assert "far:dev" in team.dao("validate").stdout

    team.configure({"dev": {"host": "far", "worktree": True}})
    with pytest.raises(UsageError, match="Give it a clone there"):
        load_swarm(team.config)
