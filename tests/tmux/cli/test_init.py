import json
from collections import Counter

import pytest

from dao_core.settings.roles import DEFAULT_SEATS
from dao_tmux.doctor.detection import VENDORS, spread_seats


@pytest.mark.parametrize("count", range(1, len(VENDORS) + 1))
def test_every_vendor_is_seated_with_about_the_same_weight(count):
    weights = Counter()
    for seat, vendor in spread_seats(VENDORS[:count]).items():
        weights[vendor] += DEFAULT_SEATS[seat].weight
    assert set(weights) == set(VENDORS[:count])
    assert max(weights.values()) - min(weights.values()) <= 2


def test_init_seats_the_vendors_found_and_runs_none(project, install):
    for name in ("codex", "gemini", "ollama"):
        install(name, ': > "$HOME/ran"')
    said = project.dao("init", status=0).stdout
    overrides = json.loads(project.read(".dao/config.json"))["agentOverrides"]
    assert list(overrides) == list(DEFAULT_SEATS)
    assert {seat["agent"] for seat in overrides.values()} == {"codex", "gemini"}
    assert "7 turns" in said and "14" in said and "ollama is installed too" in said
    assert not list(project.home.iterdir())


def test_init_without_a_vendor_seats_the_checklist(project, install):
    install("llm")
    assert "checklist" in project.dao("init", status=0).stdout
    assert json.loads(project.read(".dao/config.json"))["tmux"] == {"command": "dao-checklist"}


def test_init_says_what_a_review_of_a_branch_needs_first(project):
    project.run("git", "init", "--quiet")
    assert "Commit .dao/ to your main branch" in project.dao("init", "--offline", status=0).stdout


def reviewers(project):
    return {
        s["id"]: s.get("agent")
        for s in json.loads(project.read(".dao/config.json"))["review"]["agents"]
    }


def test_init_seats_the_agents_that_are_named(project, install):
    for name in ("claude", "gemini"):
        install(name)
    said = project.dao("init", "--agents", " Codex, claude,codex,", status=0).stdout
    assert reviewers(project) == {
        "correctness": "codex",
        "safety": "claude",
        "compatibility": "codex",
    }
    assert "codex is seated, but is not installed here: npm install" in said
    assert "gemini" not in said + project.read(".dao/config.json")


def test_init_names_every_agent_that_it_cannot_seat_and_writes_nothing(project):
    said = project.dao("init", "--agents", "cladue,ollama", status=2).stderr
    assert 'Did you mean "claude"?' in said and "ollama has no default model" in said
    assert not (project.root / ".dao").exists()


def test_a_command_of_the_users_own_keeps_to_votes(project):
    project.dao("init", "--command", "my-agent", status=0)
    assert "review" not in json.loads(project.read(".dao/config.json"))


def test_the_checklist_finds_a_fault_and_sees_it_fixed(project):
    project.commit()
    project.dao("init", "--offline", status=0)
    assert reviewers(project) == dict.fromkeys(["correctness", "safety", "compatibility"])
    project.write("my app.py", 'import os\npassword = "hunter2hunter2"\n')
    [found] = project.json("review", "--host", "process", status=1)["findings"]
    assert (found["file"], found["line"], found["status"]) == ("my app.py", 2, "confirmed")
    project.write("my app.py", 'import os\npassword = os.environ["PASSWORD"]\n')
    [found] = project.json("review", "--host", "process", status=0)["findings"]
    assert found["status"] == "fixed"
