"""Each key of a profile has its effect on a swarm's agent, or is answered with a warning."""

import json
import shlex
from pathlib import Path

import pytest

from dao_core.errors import UsageError
from dao_core.swarm.config import load_swarm, resume_command
from dao_core.swarm.screen import shows_prompt
from dao_tmux.swarm.lifecycle import down, up
from dao_tmux.swarm.placeholders import filled_command

PROFILES = """
[mine]
command = "hermes"
args = ["--mcp-config={{mcp_config_path}}", "--new", "{{session_uuid}}"]
resume_args = ["--mcp-config={{mcp_config_path}}", "--again", "{{session_uuid}}"]
env = { TOOLS = "{{mcp_config_path}}", BRIEF = "{{brief_path}}" }
brief = "flag"
status = "heuristic"
ready_hint = "> *$"

[never-ready]
command = "hermes"
ready_hint = "%$"
"""


def test_a_profile_gets_the_tools_resumes_and_ends_a_turn_only_at_its_prompt(team):
    team.project.write(".dao/agents.toml", PROFILES)
    dev = {"type": "mine", "first_prompt": "Go.", "append_agents_that_you_can_talk_to_prompt": True}
    team.up({"other": {"type": "never-ready"}, "dev": dev})
    team.send("other", "Work")
    team.prompts("other", 1)
    for turns in (2, 3):
        team.send("dev", "Work")
        team.until(lambda state, turns=turns: state.agents["dev"].turns == turns)
    assert team.instance.agent_state("other").turns == 0

    (start,) = team.notes("dev", "starts")
    assert Path(start["env"]["BRIEF"]).read_text().startswith("You are dev")
    assert team.prompts("dev")[0] == "Go."
    tools, _, conversation = start["argv"]
    assert tools == f"--mcp-config={start['env']['TOOLS']}"
    file = Path(start["env"]["TOOLS"])
    server = json.loads(file.read_text())["mcpServers"]["swarm"]
    assert "dao_tmux.mcp.swarm" in " ".join(server["args"])
    assert server["env"] == {name: start["env"][name] for name in ("SWARM_TOKEN", "SWARM_CONFIG")}
    assert file.stat().st_mode & 0o077 == 0

    down(team.instance)
    up(load_swarm(team.config), ["dev"], resume=True)
    assert team.notes("dev", "starts")[1]["argv"] == [tools, "--again", conversation]


def loaded(project, profile, **keys):
    project.write(".dao/agents.toml", f"[mine]\n{profile}")
    document = {"agents": [{"name": "dev", "type": "mine", **keys}]}
    swarm = load_swarm(project.write("agents.yaml", json.dumps(document)))
    return swarm.agents["dev"], "\n".join(swarm.warnings)


def test_status_mcp_and_resume_args_shape_the_agent(project):
    assert loaded(project, 'command = "claude"\nstatus = "hooks"')[0].capture == "hook"
    assert loaded(project, 'command = "claude"\nstatus = "heuristic"')[0].capture == "pane"
    terminal, _ = loaded(project, "mcp = false")
    assert (terminal.has_tools, terminal.takes_brief) == (False, False)
    assert loaded(project, 'mcp = false\nbrief = "typed"')[0].takes_brief
    agent, _ = loaded(project, 'args = ["a"]\nresume_args = ["--last"]', command="mine a -v")
    assert resume_command(agent, "any") == "mine --last -v"


@pytest.mark.parametrize(
    ("profile", "keys", "warning"),
    [
        ('brief = "flag"', {}, "so the brief is typed"),
        ('status = "hooks"', {}, "only claude and codex have a hook"),
        ('resume_args = ["--last"]', {"command": "wrapper mine"}, "resume_args cannot be used"),
        ('ready_hint = ">$"', {"capture": "none"}, "ready_hint is not used"),
    ],
)
def test_a_key_that_cannot_take_effect_is_warned_of(project, profile, keys, warning):
    assert warning in loaded(project, profile, **keys)[1]


@pytest.mark.parametrize(
    "profile",
    ['ready_hint = "("', 'ready_hint = " {99999999999}"', 'status = "guess"', 'ready_hnt = ">"'],
)
def test_a_faulty_key_is_refused_by_name(project, profile):
    with pytest.raises(UsageError, match=profile.split()[0]):
        loaded(project, profile)


@pytest.mark.parametrize("word", ["-f={{path}}", "'-f={{path}}'", '"-f={{path}}"'])
def test_a_value_stays_one_word_whatever_quotes_it_stands_in(word):
    value = """/a b/it's "$HOME"/x"""
    assert shlex.split(filled_command(f"cli {word}", {"path": value})) == ["cli", f"-f={value}"]


def test_the_prompt_is_looked_for_in_the_last_line_that_has_text():
    assert shows_prompt("done\n$ \n\n", r"\$ $") and shows_prompt("done\n$    \n", r"\$ ?$")
    assert not shows_prompt("$ \nthinking\n", r"\$ ?$")
