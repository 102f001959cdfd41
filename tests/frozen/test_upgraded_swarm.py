"""A swarm that the last release started outlives an upgrade, and can still be taken down."""

import json
import shutil
import sys

import psutil
import pytest

from dao_core.record.locks import holder
from dao_tmux.hosts.exits import has_exited
from dao_tmux.swarm.instance import open_instance
from tests.support.project import REPOSITORY, wait_until
from tests.support.swarms import ScriptedSwarm

RELEASE = "885cddb"
PACKAGES = ("dao_core", "dao_tmux")


class Installation:
    """A folder of packages that holds the release until `upgrade` replaces it."""

    def __init__(self, project, folder):
        self.project, self.folder = project, folder
        archive = folder.with_suffix(".tar")
        taken = project.run("git", "archive", "-o", archive, RELEASE, *PACKAGES, cwd=REPOSITORY)
        if taken.returncode:
            pytest.skip(f"needs the release, commit {RELEASE}, from git: {taken.stderr.strip()}")
        folder.mkdir()
        assert project.run("tar", "-xf", archive, cwd=folder).returncode == 0

    def upgrade(self):
        for package in PACKAGES:
            shutil.rmtree(self.folder / package)
            shutil.copytree(REPOSITORY / package, self.folder / package)

    def swarm(self, *arguments):
        code = "from dao_tmux.cli import main; main()"
        ran = self.project.run(
            sys.executable, "-c", code, "swarm", *arguments, env={"PYTHONPATH": str(self.folder)}
        )
        assert ran.returncode == 0, ran.stderr
        return ran.stdout


@pytest.fixture
def installation(project, tmp_path):
    return Installation(project, tmp_path / "site-packages")


@pytest.fixture
def team(project, monkeypatch, installation):
    team = ScriptedSwarm(project, monkeypatch)
    lead = {"can_talk_to": ["dev"], "first_prompt": "Lead.", "env": {"TUI_HOLD": "hold"}}
    team.configure({"lead": lead, "dev": {"type": "gemini"}})
    installation.swarm("up")
    # Only what the release saved at `up` can say which swarm this is.
    team.config.write_text("agents: [half an edit")
    team.instance = open_instance(team.config)
    team.await_quiet()
    installation.upgrade()
    yield team
    team.close()


def router_of(team):
    wait_until(team.instance.journal.is_claimed)
    return psutil.Process(wait_until(lambda: holder(team.instance.journal.run_lock)))


def assert_down_leaves_nothing(team, installation):
    agents = [team.notes(name, "starts")[0]["pid"] for name in ("lead", "dev")]
    router = router_of(team)
    assert str(installation.folder) in " ".join(router.cmdline())

    assert installation.swarm("down") == "Ended dev, lead.\n"

    assert team.project.sessions() == []
    wait_until(lambda: all(map(has_exited, [router.pid, *agents])))
    wait_until(lambda: not team.project.processes())
    team.project.dao("verify", status=0)


def test_the_router_of_the_release_serves_todays_commands(team, installation):
    router = router_of(team)
    agents = json.loads(installation.swarm("status", "--json"))["agents"]
    assert {agent["name"]: agent["state"] for agent in agents} == {"lead": "idle", "dev": "idle"}

    assert installation.swarm("send", "--to", "dev", "Still there?").startswith("delivered")
    assert "Still there?" in team.prompts("dev", 1)[0]
    team.await_quiet()

    assert router_of(team) == router
    assert_down_leaves_nothing(team, installation)


def test_the_hook_of_the_release_revives_todays_router(team, installation):
    team.script("lead", '<swarm-send to="dev">Build it.</swarm-send>')
    team.file("lead", "hold").touch()
    sent = team.project.run(team.instance.home / "bin/swarm", "send", "--to", "lead", "Go on.")
    assert sent.stdout.startswith("delivered"), sent.stderr
    team.kill_router()

    team.file("lead", "hold").unlink()

    assert "Build it." in team.prompts("dev", 1)[0]
    assert_down_leaves_nothing(team, installation)


def test_up_replaces_the_router_of_the_release_which_cannot_read_what_it_saves(team, installation):
    router = router_of(team)
    team.configure({"lead": {"can_talk_to": ["dev"]}, "dev": {"type": "gemini"}})

    installation.swarm("up")

    wait_until(lambda: has_exited(router.pid))
    assert not (team.instance.run / "router.log").read_text()
    successor = router_of(team)
    installation.swarm("up")
    assert installation.swarm("send", "--to", "dev", "Still there?").startswith("delivered")
    assert router_of(team) == successor
    assert_down_leaves_nothing(team, installation)
