"""The coordinator is killed outright at every event, and the same command is run again."""

import random
import signal

import pytest

from dao_core import verify
from tests.support.project import ballot, votes, wait_until

# The real command, but for a SIGKILL just after the n-th event reaches the log.
DYING_DAO = """
import os, signal, sys
from dao_core.record.log import EventLog
from dao_tmux.cli import main

fatal, append = int(sys.argv.pop(1)), EventLog.append
def append_and_die(*arguments, **options):
    event = append(*arguments, **options)
    if event.seq == fatal:
        os.kill(os.getpid(), signal.SIGKILL)
    return event
EventLog.append = append_and_die
main()
"""
DYING_AT_LAUNCH = """
import os, signal
from dao_tmux.cli import main
from dao_tmux.hosts.process import ProcessHost
from dao_tmux.hosts.tmux import TmuxHost

def die(host, turns):
    assert all(turn.folder.launch.exists() for turn in turns)
    os.killpg(0, signal.SIGKILL)
os.setsid()
ProcessHost._launch = TmuxHost._launch = die
main()
"""
REPLIES = {
    "a-1-1": ballot("for", extra='<swarm-send to="b">Why not?</swarm-send>'),
    "b-1-1": "I have not made up my mind.",
    "b-1-2": ballot("against"),
    "a-2-1": ballot("for"),
    "b-2-1": ballot("for", "The question moved me."),
}
EVENTS = 2 + 2 * len(REPLIES) + 3
AGENT = (
    "turn=$DAO_AGENT-$DAO_ROUND-$DAO_ATTEMPT; echo $turn >> calls; "
    "sleep $(cat delays/$turn); cat replies/$turn"
)


@pytest.mark.slow
@pytest.mark.parametrize("fatal", range(1, EVENTS + 1))
def test_killed_after_any_event_the_same_command_finishes_the_same_run(hosted, fatal):
    delays = random.Random(fatal)
    for turn, reply in REPLIES.items():
        hosted.write(f"replies/{turn}", reply)
        hosted.write(f"delays/{turn}", delays.choice(["0", "0", "0.1", "0.8"]))
    hosted.configure(seats={"a": AGENT, "b": AGENT})

    killed = hosted.python(DYING_DAO, fatal, "deliberate", "A proposal")
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    assert verify(work_dir=hosted.root)[0].ok
    result = hosted.deliberate(status=0)

    assert [[turn["vote"] for turn in round["turns"]] for round in result["rounds"]] == [
        ["for", "against"],
        ["for", "for"],
    ]
    assert (result["run"], result["stopReason"]) == (1, "unanimous")
    assert result["rounds"][0]["messages"][0]["id"] in hosted.prompt("b", round=2)
    assert sorted(hosted.read("calls").split()) == sorted(REPLIES)
    assert len([e for e in hosted.events() if e["type"] != "run.resumed"]) in (EVENTS, EVENTS + 1)
    assert verify(work_dir=hosted.root)[0].ok
    assert hosted.processes() == []
    assert hosted.sessions() == []


def test_killed_just_before_the_launch_it_leaves_no_environment_on_disk(hosted):
    hosted.configure(seats=dict.fromkeys("ab", f"echo $DAO_AGENT >> calls; {votes('for')}"))
    killed = hosted.python(DYING_AT_LAUNCH, "deliberate", "A proposal")
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    wait_until(lambda: not list(hosted.root.glob(".dao/tmux/1/*/launch")))
    hosted.deliberate(status=0)
    assert sorted(hosted.read("calls").split()) == ["a", "b"]


@pytest.mark.parametrize("command", [("clean",), ("deliberate", "1", "--fresh")])
def test_giving_up_a_killed_run_keeps_its_replies_and_ends_its_turns(hosted, command):
    hosted.write("reply", ballot("for"))
    quick = "until [ -e go ]; do sleep 0.05; done; cat reply"
    slow = "[ -e go ] || { echo thinking; touch began; sleep 600; }; cat reply"
    hosted.configure(seats={"quick": quick, "slow": slow})
    coordinator = hosted.spawn("deliberate", "A proposal")
    wait_until((hosted.root / "began").exists)
    coordinator.kill()
    coordinator.wait()
    hosted.write("go", "")
    wait_until((hosted.root / ".dao/tmux/1/quick/done").exists)

    hosted.dao(*command, status=0)

    ended = {e["data"]["agentId"]: e["data"] for e in hosted.events(type="turn.ended")[:2]}
    assert (ended["quick"]["vote"], ended["slow"]["error"]["kind"]) == ("for", "cancelled")
    partial = hosted.read(".dao/record/proposal/1/run-1/round-1/slow/attempt-1/output.md")
    assert partial == "thinking\n"
    assert hosted.processes() == []
    assert verify(work_dir=hosted.root)[0].ok
