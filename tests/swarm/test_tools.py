import pytest

from dao_core.errors import UsageError
from dao_core.seat_guard import refuse_inside_turn
from dao_tmux.swarm.config import load_swarm
from dao_tmux.swarm.lifecycle import up
from dao_tmux.swarm.site import open_site
from dao_tmux.swarm.tools import Tools
from tests.support.project import wait_until


def environment(team, name, folder=None):
    """Of its latest start. A child works in its parent's folder."""

    def starts():
        found = (note["env"] for note in team.notes(folder or name, "starts"))
        return [env for env in found if env["SWARM_AGENT"] == name]

    return wait_until(starts)[-1]


def tools(team, name, folder=None):
    return Tools(open_site(team.config), environment(team, name, folder)["SWARM_TOKEN"])


def test_a_token_names_its_agent_and_the_whitelist_and_caps_hold(team, monkeypatch):
    agents = {"lead": {"can_talk_to": ["dev"]}, "dev": {}}
    team.up(agents, max_message_bytes=50, max_messages_per_minute=2)
    lead, dev = tools(team, "lead"), tools(team, "dev")

    assert lead.set_status("Planning\x1b[31m\nit").status == "Planning it"
    assert [agent.status for agent in dev.list_agents()] == ["Planning it", None]
    assert lead.send_message("dev", "One")[1] == "delivered"
    wait_until(lambda: "Noted." in lead.read_screen("dev"))
    lead.send_message("dev", "Two")
    for refused, why in [
        (lambda: lead.send_message("dev", "Three"), "max_messages_per_minute"),
        (lambda: lead.send_message("dev", "x" * 51), "max_message_bytes"),
        (lambda: dev.send_message("lead", "Hello"), "may not message lead"),
        (lambda: dev.read_screen("lead"), "cannot be read"),
        (Tools(team.site, "made-up").whoami, "not that of a running agent"),
    ]:
        with pytest.raises(UsageError, match=why):
            refused()

    monkeypatch.setenv("DAO_TURN", environment(team, "lead")["DAO_TURN"])
    refuse_inside_turn("convene a council")
    with pytest.raises(UsageError):
        refuse_inside_turn("vote")


def test_children_are_capped_resumed_and_stopped_by_their_parent_alone(team):
    team.up({"lead": {}, "dev": {}}, max_spawned=3)
    lead, dev = tools(team, "lead"), tools(team, "dev")

    assert lead.spawn_agent("kid", prompt="Help out.").parent == "lead"
    assert team.prompts("lead", 1) == ["Help out."]
    tools(team, "kid", "lead").spawn_agent("grandkid")
    with pytest.raises(UsageError, match="max_spawn_depth"):
        tools(team, "grandkid", "lead").spawn_agent("another")
    with pytest.raises(UsageError, match="Only the swarm's file"):
        dev.spawn_agent("terminal", "shell")
    dev.spawn_agent("third")
    with pytest.raises(UsageError, match="max_spawned"):
        dev.spawn_agent("fourth")
    with pytest.raises(UsageError, match="did not spawn"):
        dev.stop_agent("kid")
    assert lead.send_message("kid", "Hello")[1] in ("delivered", "queued")

    assert lead.stop_agent("kid") == ["kid", "grandkid"]
    assert team.project.sessions() == ["dev", "lead", "third"]
    up(load_swarm(team.config), restart=True, resume=True)
    assert team.project.sessions() == ["dev", "lead", "third"]
    up(load_swarm(team.config), restart=True)
    assert team.project.sessions() == ["dev", "lead"]


def test_a_template_is_stored_only_once_a_person_accepts_it(team):
    team.up({"lead": {}})
    lead, stored = tools(team, "lead"), team.project.root / ".dao/templates.json"
    lead.propose_template("careful", "claude", model="opus", prompt="Check twice.")
    lead.propose_template("hasty", "codex")
    with pytest.raises(UsageError, match="already"):
        lead.propose_template("claude", "codex")

    assert "Check twice." in team.dao("templates", "list").stdout
    team.dao("templates", "accept", "careful", env=environment(team, "lead"), status=2)
    team.dao("templates", "decline", "hasty")
    assert not stored.exists()
    team.dao("templates", "accept", "careful")

    assert '"careful" was accepted' in team.prompts("lead", 2)[1]
    lead.spawn_agent("kid", "careful")
    assert team.prompts("lead", 3)[2] == "Check twice."
    assert "opus" in team.notes("lead", "starts")[1]["argv"]
    assert not (team.project.root / ".dao/agents.toml").exists()
