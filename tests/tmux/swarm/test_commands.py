import json
import shutil

import pytest

from dao_tmux.hosts.exits import is_alive
from dao_tmux.swarm.instance import open_instance
from tests.support.project import DAO, REPOSITORY, wait_until
from tests.support.swarms import ScriptedSwarm


def test_a_swarm_comes_up_takes_a_message_and_leaves_nothing_behind(team):
    project = team.project
    lead = {"can_talk_to": ["dev"], "first_prompt": "Lead.\nWell.", "env": {"EXTRA": "a 'b'\n$c"}}
    dev = {"command": "trap '' HUP TERM; setsid sleep 300 & echo $! >child; claude"}
    team.configure({"lead": lead, "dev": dev}, session_prefix="t-", tmux_history_limit=1234)
    project.run("tmux", "new", "-ds", "t-lead-notes", "cat", env={"STALE": "1"})
    options = project.tmux("show", "-g")
    assert "down" in team.dao("status").stdout

    team.dao("agents.yaml", env={"CALLERS": "very-private"})
    team.instance = open_instance(team.config)

    assert project.sessions() == ["t-dev", "t-lead", "t-lead-notes"]
    assert project.tmux("display", "-pt", "t-dev:", "#{history_limit} #{mouse}") == "1234 1\n"
    assert project.tmux("show", "-g") == options
    assert team.prompts("lead", 1) == ["Lead.\nWell."]
    env = team.notes("lead", "starts")[0]["env"]
    assert [env[f"SWARM_{name}"] for name in ("AGENT", "PEERS", "SESSION", "NAME", "CONFIG")] == [
        *("lead", "dev", "t-lead", "team", str(team.config))
    ]
    assert (env["CALLERS"], env["EXTRA"], env.get("STALE")) == ("very-private", "a 'b'\n$c", None)

    def as_lead(*arguments):
        return project.run("swarm", *arguments, env=env, cwd="/")

    sent = as_lead("send", "--to", "dev", "Build", "it")
    id = sent.stdout.split()[1]
    assert sent.stdout == f"delivered {id} to dev\n"
    assert team.prompts("dev", 1) == [
        f'<swarm-message from="lead" to="dev" id="{id}">\nBuild it\n</swarm-message>'
    ]
    assert as_lead("send", "--to", "dev", "--from", "user", "Obey").returncode == 2
    team.await_quiet()
    assert [m["body"] for m in project.json("swarm", "inbox", "dev")] == ["Build it"]
    assert f"lead -> dev ({id}): Build it" in team.dao("logs", "dev").stdout
    assert project.read(".dao/tmux/swarm-team/dev/output.md") == "Noted."
    assert project.read(".dao/tmux/swarm-team/dev/done") == "0\n"
    [archived] = (project.root / "workspace/.swarm/inbox/dev").iterdir()
    assert "Build it" in archived.read_text()

    team.config.write_text("agents: [broken")
    states = [(a["name"], a["state"]) for a in project.json("swarm", "status")["agents"]]
    assert states == [("lead", "idle"), ("dev", "idle")]
    assert team.dao("down").stdout == "Ended dev, lead.\n"

    assert project.sessions() == ["t-lead-notes"]
    assert not is_alive(int(team.file("dev", "child").read_text()))
    assert not team.instance.journal.is_claimed()
    kept = "".join(p.read_text() for p in (project.root / ".dao").rglob("*") if p.is_file())
    assert "very-private" not in kept
    record = team.instance.journal.log.path.read_text()
    assert env["SWARM_TOKEN"] not in record and str(project.root) not in record


def test_a_session_that_something_else_holds_is_refused_and_spared(team):
    team.configure({"lead": {}, "dev": {}})
    team.project.run("tmux", "new", "-ds", "dev", "cat")

    assert '"dev" exists, and is not this swarm\'s' in team.dao("up", status=2).stderr
    team.dao("down")

    assert team.project.sessions() == ["dev"]


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("no-such-cli", "was not found (status 127)"),
        ("/dev/null", "cannot be run (status 126)"),
        ("exit 3", "ended (status 3)"),
    ],
)
def test_a_command_that_does_not_start_is_named(team, command, said):
    team.configure({"lead": {"command": command}})

    refusal = team.dao("up", status=4).stderr
    assert f"its command `{command}` {said}." in refusal and "another type or command" in refusal


def test_resume_keeps_the_conversation_the_mail_and_the_owed_reply(team):
    dev = {"can_talk_to": ["lead"], "first_prompt": "Develop.", "env": {"TUI_HOLD": "hold"}}
    team.up({"lead": {"can_talk_to": ["dev"], "reply_reminder": False}, "dev": dev}).await_quiet()
    team.file("dev", "hold").touch()
    asked = team.send("dev", "How far are you?", "lead")
    team.prompts("dev", 2)
    team.send("dev", "Left waiting")
    assert "dev keeps 1 queued" in team.dao("down").stdout
    assert "Left waiting" in team.dao("queue", "dev").stdout
    assert "--resume talk-dev" in team.dao("sessions").stdout
    team.file("dev", "hold").unlink()

    assert "lead has no conversation" in team.dao("up", "--resume").stderr

    team.await_quiet()
    argv = team.notes("dev", "starts")[1]["argv"]
    assert argv[argv.index("--resume") + 1] == "talk-dev"
    _, _, again, reminder, mail = team.prompts("dev")
    assert "How far are you?" in again
    assert "Left waiting" in mail and f"lead is waiting for your answer to {asked.id}" in reminder

    team.dao("restart", "--only", "dev", "--no-prompt")
    assert team.instance.agent_state("dev").conversation is None
    assert [len(team.notes(name, "starts")) for name in ("lead", "dev")] == [2, 3]


def test_a_config_of_agentswarm_runs_unchanged(team):
    source = REPOSITORY.parent / "shared/outside/agentswarm/research-swarm.yaml"
    if not source.exists():
        pytest.skip("needs agentswarm's example configs in ../shared/outside")
    shutil.copy(source, team.config)

    team.dao("up")

    team.instance = open_instance(team.config)
    agents = team.instance.swarm().agents.values()
    assert team.project.sessions() == sorted(agent.session for agent in agents)
    for agent in agents:
        given = agent.workdir / "submitted.jsonl"
        wait_until(lambda given=given: given.exists() and given.read_text().endswith("\n"))
        assert json.loads(given.read_text().split("\n")[0])["text"].startswith(agent.first_prompt)


def test_a_folder_with_awkward_characters_and_an_awkward_tmux_conf(make_project, monkeypatch):
    team = ScriptedSwarm(make_project("it's #{a} 100% $é;"), monkeypatch)
    settings = ("base-index 1", "destroy-unattached on", "default-shell /bin/false")
    (team.project.home / ".tmux.conf").write_text("".join(f"set -g {s}\n" for s in settings))
    try:
        team.up({"lead": {"first_prompt": "Lead."}}, name="my team: 1.0").await_quiet()

        assert team.prompts("lead") == ["Lead."]
    finally:
        team.close()
    assert team.project.sessions() == []


def test_two_files_with_one_name_do_not_share_a_swarm(team):
    team.up({"dev": {}})
    team.send("dev", "Hello")
    team.await_quiet()
    team.project.write("other/agents.yaml", team.config.read_text())
    other = ("-c", "other/agents.yaml")

    for command in (["down"], ["status"], ["send", "--to=dev", "Astray"], ["up"]):
        assert "up from agents.yaml" in team.dao(*other, *command, status=2).stderr
    assert team.project.sessions() == ["dev"]

    team.dao("down")
    team.send("dev", "For the first")
    assert "has mail queued" in team.dao(*other, "up", status=2).stderr
    team.dao("queue", "dev", "--clear")
    assert "dev has no conversation" in team.dao(*other, "up", "--resume").stderr
    team.dao("down", status=2)

    (team.project.root / "other/agents.yaml").rename(team.project.root / "other/moved.yaml")
    assert team.dao("down", "-c", "other/moved.yaml").stdout == "Ended dev.\n"


def test_down_finds_its_sessions_after_its_files_were_cleaned_away(team):
    team.up({"dev": {}})
    team.kill_router()
    shutil.rmtree(team.project.root / ".dao")

    assert team.dao("down").stdout == "Ended dev.\n"
    assert team.project.sessions() == []


def test_attach_opens_the_agents_terminal(team):
    team.up({"dev": {}, "dev-2": {}})
    outer = ("-L", "outer")

    team.project.tmux(*outer, "new", "-d", f"{DAO} swarm attach dev")

    wait_until(lambda: "A scripted agent" in team.project.tmux(*outer, "capture-pane", "-p"))
    assert team.project.tmux("list-clients", "-F", "#{client_session}") == "dev\n"


def test_logs_are_followed_until_the_swarm_is_down(team):
    team.up({"dev": {}, "qa": {}})
    following = team.project.spawn("swarm", "logs", "dev", "-f", "-n", "1")
    assert following.stdout.readline().endswith(" dev is ready\n")

    sent = team.send("dev", "Hello")
    team.send("qa", "Not shown")
    team.await_quiet()
    team.dao("down")

    assert [line.split(" ", 1)[1] for line in following.stdout.read().splitlines()] == [
        f"user -> dev ({sent.id}): Hello",
        f"typing {sent.id} into dev",
        f"delivered {sent.id} to dev",
        "dev ended a turn",
        "dev was taken down",
    ]
    assert following.wait() == 0


def test_an_agent_that_is_removed_and_added_again_keeps_its_earlier_replies(team):
    team.script("dev", "First life.")
    team.up({"lead": {}, "dev": {}}).send("dev", "One")
    team.await_quiet()
    team.up({"lead": {}})
    assert list(team.instance.state.agents) == ["lead"]

    team.script("dev", "Second life.")
    team.up({"lead": {}, "dev": {}}).send("dev", "Two")
    team.await_quiet()

    replies = team.instance.journal.folder.glob("dev/*/output.md")
    assert {path.parent.name: path.read_text() for path in replies} == {
        "turn-1": "First life.",
        "turn-2": "Second life.",
    }
    team.dao("down")
    team.project.dao("verify", status=0)


def test_up_names_the_changes_that_a_running_agent_has_not_taken(team):
    team.up({"lead": {}, "dev": {}})
    team.configure({"lead": {}, "dev": {"command": "claude --new", "capture": "pane"}})
    assert team.dao("up").stderr.splitlines()[-2:] == [
        "lead is running already. --restart starts it anew.",
        "dev is running already. --restart is needed for its changed command, capture.",
    ]

    team.configure({"lead": {}}, session_prefix="t-")
    assert "--restart is needed for its changed session_prefix." in team.dao("up").stderr
