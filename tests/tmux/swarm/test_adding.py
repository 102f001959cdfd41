from pathlib import Path

import pytest

from dao_core.errors import FieldError, HostError, UsageError
from dao_core.record.attribution import for_a_person
from dao_core.swarm.config import load_swarm
from dao_core.workspace import Workspace
from dao_tmux.lanes.lane_git import git
from dao_tmux.swarm import adding
from dao_tmux.swarm.adding import add_agent, remove_agent
from dao_tmux.swarm.instance import open_instance
from dao_tmux.swarm.lifecycle import down, up
from dao_tmux.swarm.templates import (
    decide,
    edit_template,
    list_templates,
    remove_template,
    save_template,
)
from dao_tmux.swarm.tools import AgentTools
from tests.support.project import wait_until


def starts(team, name, count=1):
    """An added agent leaves its notes in the project's folder, just above `workspace/`."""

    def found():
        notes = [n for n in team.notes("..", "starts") if n["env"]["SWARM_AGENT"] == name]
        return len(notes) >= count and notes

    return wait_until(found)


def test_with_no_file_an_agent_is_added_messaged_resumed_and_removed(team):
    root, workspace = team.project.root, Workspace(team.project.root)
    (root / ".dao").mkdir(exist_ok=True)
    save_template(workspace, "careful", "claude", "opus", prompt="Check twice.")
    team.dao("add", "ada", "--template", "careful", "--effort", "low", "--prompt", "Go.")
    team.instance = open_instance(work_dir=root)
    team.await_quiet()

    assert team.prompts("..", 1) == ["Check twice.\n\nGo."]
    assert AgentTools(starts(team, "ada")[0]["env"]).whoami()["parent"] is None
    remove_template(workspace, "careful")
    down(team.instance)
    team.dao("up", "--resume")
    team.dao("send", "--to", "ada", "Again.")
    for start in starts(team, "ada", 2):
        assert "--model opus --effort low" in " ".join(start["argv"])
        (flag,) = [word for word in start["argv"] if word.startswith("--append-system")]
        assert "You are ada" in Path(flag.partition("=")[2]).read_text()
    assert "--resume" in start["argv"]

    assert add_agent("bo", type="codex", work_dir=root).can_talk_to == ("ada",)
    assert str(remove_agent("ada", work_dir=root)) == "Removed ada."
    add_agent("ada", type="shell", work_dir=root)
    assert [agent.can_talk_to for agent in team.instance.statuses()] == [(), ()]
    with for_a_person("control room"):
        for name in ("ada", "bo"):
            remove_agent(name, work_dir=root)
    assert "user removed bo  [by a person, from the control room]" in team.dao("logs").stdout
    assert "has no agents" in team.dao("status").stdout
    assert team.events("agent.spawned")[0]["data"]["parent"] == "user"
    assert team.events("agent.removed")[0]["data"] == {"agent": "ada", "by": "user"}
    assert team.project.sessions() == [] and not team.config.exists()
    assert not team.instance.journal.is_claimed()


def test_agents_that_are_added_at_the_same_time_may_message_each_other(team, monkeypatch):
    here, register = {"work_dir": team.project.root}, adding.register

    def let_another_in_first(*arguments):
        monkeypatch.setattr(adding, "register", register)
        add_agent("first", **here)
        register(*arguments)

    monkeypatch.setattr(adding, "register", let_another_in_first)
    second = add_agent("second", **here)
    team.instance = open_instance(**here)

    assert second.can_talk_to == ("first",)


def test_the_list_of_templates_names_a_file_that_it_cannot_read(team):
    team.project.write(".dao/templates.json", '{"template": {')

    assert "templates.json: not valid JSON" in team.dao("templates", "list").stderr


def test_an_agent_joins_a_files_swarm_and_stays_until_it_is_removed(team, monkeypatch):
    team.up({"lead": {}})
    written, here = team.config.read_bytes(), {"work_dir": team.project.root}
    for field, arguments in [
        ("name", {"name": "lead"}),
        ("name", {"name": "a b"}),
        ("type", {"type": "cluade"}),
        ("template", {"template": "none"}),
        ("model", {"model": "--yolo"}),
        ("effort", {"type": "gemini", "model": "pro", "effort": "high"}),
        ("effort", {"type": "codex", "effort": "hihg"}),
        ("workdir", {"workdir": "missing"}),
        ("prompt", {"type": "shell", "prompt": "ls"}),
        ("can_talk_to", {"can_talk_to": ["nobody"]}),
    ]:
        with pytest.raises(FieldError) as refusal:
            add_agent(**{"name": "bo"} | arguments | here)
        assert refusal.value.field == field
    with pytest.raises(HostError, match="exited as it started"):
        (team.project.home / "bin/hermes").write_text("#!/bin/sh\nexit 3\n")
        add_agent("bo", type="hermes", **here)

    added = add_agent("bo", type="codex", can_talk_to=["lead"], **here)
    assert (added.can_talk_to, added.last_failure) == (("lead",), None)
    team.send("bo", "Welcome.", sender="lead")
    assert "Welcome." in team.prompts("..", 1)[0]
    up(load_swarm(team.config), restart=True)
    assert team.project.sessions() == ["bo", "lead"]
    with pytest.raises(FieldError, match="is listed in"):
        remove_agent("lead", **here)
    with monkeypatch.context() as inside, pytest.raises(UsageError, match="Only a person"):
        inside.setenv("SWARM_AGENT", "lead")
        add_agent("free", type="shell", **here)

    remove_agent("bo", **here)
    assert [(a.name, a.can_talk_to) for a in team.instance.statuses()] == [("lead", ())]
    assert team.config.read_bytes() == written

    lead = AgentTools(team.notes("lead", "starts")[-1]["env"])
    lead.propose_template("quick", "claude", model="opus", prompt="Hurry.")
    decide(team.instance, "quick", accepted=True, edits={"model": "sonnet", "prompt": ""})
    (stored,) = list_templates(team.instance.workspace)
    assert (stored.agent, stored.model, stored.prompt) == ("claude", "sonnet", None)
    assert team.events("template.decided")[0]["data"]["edited"]["model"] == "sonnet"


def test_a_worktree_is_prepared_and_is_removed_only_when_it_holds_no_work(team):
    project, branch = team.project, "dao/swarm-agents/sh"
    project.write(".gitignore", "node_modules\n")
    project.commit()
    project.write("node_modules/left-pad/index.js", "")
    here = {"work_dir": project.root}

    def add():
        add_agent("sh", type="shell", worktree=True, **here)
        return Path(project.tmux("display", "-p", "-t", "=sh:", "#{pane_current_path}").strip())

    folder = add()
    assert git(folder, "branch", "--show-current") == branch
    assert (folder / "node_modules/left-pad/index.js").exists()
    (folder / "work.txt").write_text("Half done.")
    assert f"Its work is kept in {folder}." in str(remove_agent("sh", **here))

    assert add() == folder
    git(folder, "add", "work.txt")
    git(folder, "commit", "-m", "Work")
    assert branch in str(remove_agent("sh", **here)) and (folder / "work.txt").exists()

    add()
    git(project.root, "merge", "--ff-only", branch)
    assert remove_agent("sh", **here).kept is None
    assert not folder.exists() and not git(project.root, "branch", "--list", branch)


def test_a_misspelt_effort_is_refused_with_the_levels_of_its_cli(project):
    workspace = Workspace(project.root)
    save_template(workspace, "careful", "claude")
    with pytest.raises(FieldError, match="one of low, medium, high, xhigh, max"):
        add_agent("bo", template="careful", effort="hihg", work_dir=project.root)
    with pytest.raises(FieldError, match='claude has no effort "utmost"'):
        edit_template(workspace, "careful", {"effort": "utmost"})
    project.write(".dao/agents.toml", '[claude]\nefforts = ["utmost"]\n')
    edit_template(workspace, "careful", {"effort": "utmost"})
    assert [template.effort for template in list_templates(workspace)] == ["utmost"]


def test_a_template_is_edited_unless_it_was_written_by_hand(project):
    workspace = Workspace(project.root)
    save_template(workspace, "mine", "codex", effort="low", prompt="Be brief.")
    edit_template(workspace, "mine", {"effort": "", "model": "gpt-6-luna"})
    (mine,) = list_templates(workspace)
    assert (mine.model, mine.effort, mine.prompt) == ("gpt-6-luna", None, "Be brief.")
    for field, values in [
        ("name", ("shell", "claude")),
        ("agent", ("new", "cluade")),
        ("effort", ("new", "gemini", "pro", "high")),
    ]:
        with pytest.raises(FieldError) as refusal:
            save_template(workspace, *values)
        assert refusal.value.field == field

    project.write(".dao/agents.toml", '[template.mine]\nagent = "claude"\n')
    assert [(t.agent, t.editable) for t in list_templates(workspace)] == [("claude", False)]
    with pytest.raises(FieldError, match="by hand"):
        save_template(workspace, "mine", "codex")
    with pytest.raises(FieldError, match="by hand"):
        remove_template(workspace, "mine")
