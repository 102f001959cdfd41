"""The makers' own terminal interfaces as residents of a swarm."""

import json
import os
import shlex
import signal
import threading
import time

import pytest
import yaml

from dao_tmux.swarm.instance import open_instance
from tests.agents.real import KEY, RealAgent
from tests.agents.standin.server import Call, Fail, Say
from tests.support.project import wait_until

pytestmark = [pytest.mark.agents, pytest.mark.timeout(400)]

LONG = "\n".join(f"{n}: `é` $HOME \\n 'quoted' and so on, at some length" for n in range(250))
GREETING = {"to": "sink", "text": "Sent by tool"}
SENDS = {
    "claude": Call("mcp__plugin_dao_swarm__send_message", GREETING),
    "codex": Call("exec", f"text(await tools.mcp__swarm__send_message({json.dumps(GREETING)}))"),
    "gemini": Call("mcp_swarm_send_message", GREETING),
    "opencode": Call("swarm_send_message", GREETING),
}
COMMANDS = {
    "claude": "claude --dangerously-skip-permissions --model opus",
    "codex": "codex --yolo",
    "gemini": "gemini --yolo",
    "opencode": "opencode --model standin/priced",
}


def log_in(project):
    """As someone who has trusted no folder and accepted no warning."""
    login = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": [KEY[-20:]]}}
    (project.home / ".claude.json").write_text(json.dumps(login))
    project.env["IS_SANDBOX"] = "1"  # Claude Code wants it of root.


class RealSwarm:
    def __init__(self, project, standin):
        self.project, self.standin = project, standin
        self.cues = {}
        """A word, and the model's answer to the first request that holds it."""
        standin.script = self._answer

    def _answer(self, request):
        if b"title generator" not in request.raw:
            for cue in list(self.cues):
                if cue.encode() in request.raw:
                    return self.cues.pop(cue)
        return Say("Noted.")

    def configure(self, *agents):
        project = self.project
        for agent in agents:
            if agent["type"] in COMMANDS:
                self.was_sent = RealAgent(agent["type"], project, self.standin).was_sent
                agent.setdefault("command", COMMANDS[agent["type"]])
        log_in(project)
        config = {
            "swarm": {"name": "real", "ready_timeout_ms": 120_000},
            "defaults": {"reply_reminder": False},
            "agents": list(agents),
        }
        project.write("agents.yaml", yaml.safe_dump(config))
        project.commit()  # Codex asks for trust only in a repository.

    def __call__(self, *arguments):
        return self.project.dao("swarm", *arguments, status=0)

    def events(self, type):
        log = self.project.read(".dao/record/swarm/real/events.jsonl").split("\n")[:-1]
        return [event["data"] for event in map(json.loads, log) if event["type"] == type]

    def turns(self, name):
        return [turn for turn in self.events("agent.replied") if turn["agent"] == name]

    def until(self, condition):
        try:
            return wait_until(condition, 100)
        except AssertionError:
            for session in self.project.sessions():
                print(self.project.tmux("capture-pane", "-p", "-t", f"={session}:"))
            raise


@pytest.fixture
def swarm(project, standin):
    made = RealSwarm(project, standin)
    yield made
    project.dao("swarm", "down")


def test_claude_code_and_codex_talk_by_hook_take_a_long_paste_and_resume(swarm, project):
    swarm.configure(
        {"name": "ada", "type": "claude", "can_talk_to": ["bo"], "first_prompt": "BRIEF-A"},
        {"name": "bo", "type": "codex", "can_talk_to": ["ada"], "first_prompt": "BRIEF-B"},
    )
    swarm.cues = {
        "BRIEF-A": Say('Asking.\n<swarm-send to="bo">PING</swarm-send>'),
        "PING": Say('<swarm-send to="ada">PONG</swarm-send>'),
        "PONG": Say("Heard back."),
    }

    def turns(count):
        swarm.until(lambda: [len(swarm.turns(name)) for name in ("ada", "bo")] == [count] * 2)

    swarm("up")
    turns(2)
    assert swarm.was_sent("BRIEF-B") and swarm.was_sent("\nPONG\n</swarm-message>")
    assert project.read(".dao/tmux/swarm-real/ada/output.md").strip() == "Heard back."

    for name in ("ada", "bo"):
        swarm("send", "--to", name, "--file", project.write("long.txt", f"For {name}\n{LONG}"))
    turns(3)
    assert swarm.was_sent(f"For ada\n{LONG}") and swarm.was_sent(f"For bo\n{LONG}")

    swarm("down")
    swarm("up", "--resume")
    for name in ("ada", "bo"):
        swarm("send", "--to", name, "--queue", f"AGAIN-{name}")
    turns(4)
    for name, brief in (("ada", b"BRIEF-A"), ("bo", b"BRIEF-B")):
        (last,) = [r.raw for r in swarm.standin.requests if f"AGAIN-{name}".encode() in r.raw]
        assert last.count(brief) == 1 and f"For {name}".encode() in last
        assert len({turn["conversation"] for turn in swarm.turns(name)}) == 1
    assert not swarm.was_sent("zvxw")  # The ready probe's word.
    assert "trust_level" not in (project.home / ".codex/config.toml").read_text()
    assert '"hasTrustDialogAccepted": true' not in (project.home / ".claude.json").read_text()


@pytest.mark.parametrize("cli", COMMANDS)
def test_a_cli_behind_an_alias_sends_a_message_by_tool(swarm, project, cli):
    (project.home / ".bashrc").write_text(f"alias mine={shlex.quote(COMMANDS[cli])}\n")
    swarm.configure(
        {"name": "ada", "type": cli, "command": "bash -ic mine", "can_talk_to": ["sink"]},
        {"name": "sink", "type": "shell", "command": "cat"},
    )
    swarm("up")
    swarm.until(lambda: swarm.turns("ada"))

    swarm.cues = {"USE-THE-TOOL": SENDS[cli]}
    swarm("send", "--to", "ada", "--queue", "USE-THE-TOOL")

    swarm.until(lambda: "Sent by tool" in project.tmux("capture-pane", "-p", "-t", "=sink:"))
    sent = swarm.events("message.accepted")[-1]
    assert (sent["from"], sent["via"]) == ("ada", "tool")


def test_a_claude_code_that_the_agent_starts_does_not_end_its_turn(swarm, project):
    swarm.configure({"name": "ada", "type": "claude", "first_prompt": "OUTER"})
    nested = "claude -p INN''ER; echo \"plugins=$CLAUDE_CODE_PLUGIN_DIRS$CLAUDE_CODE_SANDBOXED.\""
    swarm.cues = {"OUTER": Call("Bash", {"command": nested}), "INNER": Say("From inside.")}

    swarm("up")

    swarm.until(lambda: swarm.turns("ada"))
    assert swarm.was_sent("From inside.\nplugins=.")
    assert project.read(".dao/tmux/swarm-real/ada/output.md").strip() == "Noted."


@pytest.mark.parametrize("cli", ["gemini", "opencode"])
def test_a_cli_without_a_hook_takes_a_long_paste_and_is_read_from_its_pane(swarm, project, cli):
    swarm.configure(
        {"name": "ada", "type": cli, "can_talk_to": ["sink"]},
        {"name": "sink", "type": "shell", "command": "cat"},
    )
    swarm("up")
    swarm.until(lambda: swarm.turns("ada"))

    swarm.cues = {"READ-THIS": Say('Read.\n\n<swarm-send to="sink">Sent by tag</swarm-send>')}
    swarm("send", "--to", "ada", "--queue", f"READ-THIS\n{LONG}")

    swarm.until(lambda: "Sent by tag" in project.tmux("capture-pane", "-p", "-t", "=sink:"))
    assert swarm.was_sent(f"READ-THIS\n{LONG}")
    sent = [message for turn in swarm.turns("ada") for message in turn["messages"]]
    assert [message["body"] for message in sent] == ["Sent by tag"]


def test_codex_spawns_a_claude_code_that_has_its_login_and_answers(swarm, project):
    RealAgent("claude", project, swarm.standin)
    swarm.configure({"name": "ada", "type": "codex", "first_prompt": "GET-HELP"})
    helper = json.dumps({"name": "kid", "template": "claude", "prompt": "HELP-OUT"})
    swarm.cues = {
        "GET-HELP": Call("exec", f"text(await tools.mcp__swarm__spawn_agent({helper}))"),
        "You are kid": Say('<swarm-send to="ada">Helped</swarm-send>'),
    }

    swarm("up")

    swarm.until(lambda: swarm.was_sent("\nHelped\n</swarm-message>"))


def test_an_added_claude_code_has_its_brief_in_its_system_prompt_also_when_resumed(swarm, project):
    swarm.configure({"name": "unused", "type": "claude"})

    def request_with(word):
        sent = [r.raw for r in swarm.standin.requests if b"title generator" not in r.raw]
        found = (json.loads(raw) for raw in sent if word.encode() in raw)
        return [request for request in found if request.get("tools")][-1]

    swarm("add", "ada", "--model", "sonnet", "--prompt", "FIRST-PROMPT", "--worktree")
    swarm.until(lambda: swarm.turns("ada"))
    first = request_with("FIRST-PROMPT")
    swarm("down")
    swarm("up", "--resume", "--only", "ada")
    swarm("send", "--to", "ada", "--queue", "ONCE-MORE")
    swarm.until(lambda: len(swarm.turns("ada")) == 2)

    for request in (first, request_with("ONCE-MORE")):
        system, messages = json.dumps(request["system"]), json.dumps(request["messages"])
        assert "You are ada" in system and "Claude Code" in system and "sonnet" in request["model"]
        assert "FIRST-PROMPT" in messages and "You are ada" not in messages


ASKING = {
    "claude": (
        "claude --model opus --permission-mode default",
        Call("Bash", {"command": "touch made"}),
        "Do you want to proceed?",
    ),
    "codex": (
        "codex -a on-request -s read-only",
        Call(
            "exec",
            'await tools.exec_command({cmd: "touch made", justification: "It is needed.", '
            'sandbox_permissions: "require_escalated"})',
        ),
        "Would you like to run the following command?",
    ),
}


@pytest.mark.parametrize("cli", ASKING)
def test_states_are_true_and_mail_waits_for_a_draft_and_a_dialog(swarm, project, cli):
    command, risky_call, question = ASKING[cli]
    swarm.configure({"name": "ada", "type": cli, "command": command, "first_prompt": "Hello"})
    usual, model = swarm.standin.script, {"answer": None}
    released = threading.Event()
    swarm.standin.script = lambda request: (model["answer"] or usual)(request)

    def status():
        return open_instance(project.root / "agents.yaml").statuses()[0]

    def stands(state, cause=""):
        swarm.until(lambda: (now := status()).state == state and cause in (now.cause or ""))

    def press(*keys):
        project.tmux("send-keys", "-t", "=ada:", *keys)

    def write(text):
        press("-l", text)
        swarm.until(lambda: text in project.tmux("capture-pane", "-pt", "=ada:"))

    def submit(text):
        write(text)
        time.sleep(0.5)  # Codex takes a quick Enter for a part of a paste.
        press("Enter")

    def arrives(mail):
        swarm.until(lambda: swarm.was_sent(f"\n{mail}\n"))
        stands("idle")

    swarm("up")
    swarm.until(lambda: swarm.turns("ada"))

    write("half a sentence")
    swarm("send", "--to", "ada", "--queue", "FIRST")
    stands("waiting", "unsent text")
    press("C-u")
    arrives("FIRST")
    assert not swarm.was_sent("half a sentence")

    model["answer"] = lambda _: released.wait(100) and Say("Too late.")
    submit("TYPED-BY-HAND")
    stands("busy")
    swarm.until(lambda: swarm.was_sent("TYPED-BY-HAND"))
    press("Escape")
    stands("waiting", "interrupted")
    model["answer"] = None
    released.set()
    swarm("send", "--to", "ada", "--queue", "SECOND")
    if cli == "claude":  # It has put the message back.
        stands("waiting", "unsent text")
        press("C-u")
    arrives("SECOND")

    model["answer"] = lambda _: Fail(400, "made-up fault")
    swarm("send", "--to", "ada", "THIRD")
    stands("failed", "made-up fault")

    model["answer"], swarm.cues = None, {"RISKY": risky_call}
    swarm("send", "--to", "ada", "RISKY")
    stands("waiting", question)
    assert swarm("send", "--to", "ada", "--ignore-busy", "FOURTH").stdout.startswith("queued")
    press("Escape")
    arrives("FOURTH")
    assert not (project.root / "workspace/ada/made").exists()

    os.killpg(open_instance(project.root / "agents.yaml").panes()["ada"].pid, signal.SIGKILL)
    stands("exited", "signal")
    swarm("down")
    assert "was ended by signal" in status().last_failure
