"""Who works, who waits for a person and who has failed, with scripted programs."""

import json
import subprocess

import pytest

from dao_core.record.locks import holder
from dao_core.swarm.message_rules import Busy, SendOptions
from dao_tmux.swarm.lifecycle import down
from dao_tmux.swarm.router_control import router_argv
from dao_tmux.swarm.sending import accept
from tests.support.project import wait_until

NOTIFY = 'echo "$SWARM_NEED_AGENT $SWARM_NEED_STATE $SWARM_NEED_CAUSE" >>needs'
DRAFT = "unsent text is in its input box"
QUESTION = "May I run `$(touch injected)`?"


def stands(team, name, state, cause=""):
    team.until(lambda swarm: swarm.agents[name].condition[:2] == (state, cause))


def press(team, name, *keys):
    team.project.tmux("send-keys", "-t", f"={name}:", *keys)


def type_half(team, name):
    press(team, name, "-l", "half a sentence")
    wait_until(lambda: "sentence" in team.project.tmux("capture-pane", "-pt", f"={name}:"))


def test_mail_waits_for_a_draft_and_a_dialog_and_each_need_is_told_once(team):
    agents = {"dev": {}, "asker": {"env": {"TUI_ASK": "RISKY"}}}
    agents["cat"] = {"type": "shell", "command": "cat >got"}
    agents["terse"] = {"type": "shell", "command": "while read l; do printf ok$l; done"}
    team.up(agents, notify=NOTIFY, busy_timeout_ms=1500)
    team.send("asker", "RISKY")
    team.send("terse", "1")
    for name in ("dev", "cat"):
        type_half(team, name)
        team.send(name, "Mail", ignore_busy=True)
    stands(team, "asker", "waiting", QUESTION)
    team.send("asker", "Later", ignore_busy=True)
    team.send("terse", "2")  # Its output ends in no newline, and is no draft.
    for name in ("dev", "cat"):
        stands(team, name, "waiting", DRAFT)
    wait_until(lambda: len(team.events("agent.notified")) >= 3)

    assert "Needs you: dev, asker, cat." in team.dao("status").stdout
    with pytest.raises(Busy, match=f"dev is waiting for a person .{DRAFT}"):
        accept(team.instance, "dev", "More", SendOptions("user", "person"))
    assert team.prompts("dev") == team.notes("asker", "answers") == []
    for name in ("dev", "asker", "cat"):
        press(team, name, "Enter")
    team.until(lambda swarm: not any(agent.queue for agent in swarm.agents.values()))

    assert team.prompts("dev", 2)[0] == "half a sentence"
    assert team.notes("asker", "answers") == ["\r"]
    wait_until(lambda: team.file("cat", "got").read_text() == "half a sentence\nMail\n")
    needs = [line for line in team.project.read("needs").splitlines() if " waiting " in line]
    assert sorted(needs) == [
        f"asker waiting {QUESTION}",
        *(f"{name} waiting {DRAFT}" for name in ("cat", "dev")),
    ]
    assert not (team.project.root / "injected").exists()
    assert "sentence" not in json.dumps(team.events("agent.blocked"))


def test_hooks_report_a_typed_turn_and_a_failure_and_a_crash_stays_on_record(team):
    team.up({"dev": {}})

    def hook(**payload):
        subprocess.run(team.instance.live / "dev/hook", input=json.dumps(payload), text=True)

    hook(hook_event_name="UserPromptSubmit")
    stands(team, "dev", "busy")
    team.send("dev", "EXIT NOW")
    assert team.instance.state.next_for(team.instance.state.agents["dev"], 0) is None
    hook(hook_event_name="StopFailure", error="rate_limit")
    team.prompts("dev", 1)
    wait_until(lambda: team.instance.panes()["dev"].dead)
    down(team.instance)
    team.up()

    assert [event["data"]["text"] for event in team.events("agent.failed")] == ["rate_limit"]
    (dev,) = json.loads(team.dao("status", "--json").stdout)["agents"]
    assert (dev["state"], dev["needsYou"]) == ("idle", False)
    assert dev["lastFailure"].startswith(
        "its command ended (status 3). It showed: Out of memory in ./workspace/dev (after: "
    )


def test_a_pane_that_keeps_writing_after_a_typed_prompt_is_busy(team):
    work = "while read l; do until [ -e stop ]; do echo step $((n+=1)); sleep 0.05; done; done"
    team.up({"dev": {"type": "gemini", "command": work, "capture": "pane"}})

    press(team, "dev", "go", "Enter")

    stands(team, "dev", "busy")
    team.file("dev", "stop").touch()
    stands(team, "dev", "idle")


def test_a_router_follows_a_folder_that_is_renamed_before_it_has_started(team):
    team.up({"dev": {}})
    team.kill_router()
    argv, root = router_argv(team.instance), team.project.root
    moved = root.rename(root.with_name("renamed"))
    try:
        ran = subprocess.run(argv, cwd=moved, capture_output=True, text=True)
        lock = moved / team.instance.journal.run_lock.relative_to(root)
        wait_until(lambda: holder(lock))
        assert (ran.returncode, ran.stderr, root.exists()) == (0, "", False)
    finally:
        moved.rename(root)
