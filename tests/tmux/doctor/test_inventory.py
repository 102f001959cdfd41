from dao_core.settings.catalog import load_catalog
from dao_tmux.doctor.inventory import inventory

AGENT = """#!/bin/sh
case $1 in
  --version) echo "met 1.2.3" ;;
  models) printf 'small\\nlarge\\n' ;;
  *) exec sleep 600 ;;
esac
"""
PROFILES = """
[present]
command = "./agent"
models_args = ["models"]
models = ["large", "declared"]
efforts = ["low", "high"]

[hung]
command = "./agent"
version_args = ["hang"]

[absent]
command = "no-such-agent"
models = ["one"]
"""


def test_every_profile_is_listed_with_what_its_program_said_in_time(project, monkeypatch):
    project.write("agent", AGENT).chmod(0o755)
    project.write(".dao/agents.toml", PROFILES)
    monkeypatch.setenv("PATH", "/usr/bin:/bin")

    profiles = load_catalog(project.root / ".dao").profiles
    found = {a.name: a.model_dump() for a in inventory(profiles, project.root, timeout_ms=3000)}

    assert found["present"] == {
        "name": "present",
        "command": "./agent",
        "installed": True,
        "version": "met 1.2.3",
        "models": ("small", "large", "declared"),
        "efforts": ("low", "high"),
    }
    assert (found["hung"]["installed"], found["hung"]["version"]) == (True, None)
    absent = found["absent"]
    assert (absent["installed"], absent["command"]) == (False, "no-such-agent")
    assert absent["models"] == ("one",) and "high" in found["claude"]["efforts"]
