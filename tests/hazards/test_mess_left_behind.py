"""What a run could leave running, or do to what is not its own."""

import os
import shlex
import signal
import sys
import time

import pytest

from tests.support.hosting import (
    FOREVER,
    assert_nothing_left,
    decide,
    host_of,
    is_gone,
    outcome_of,
    pids_in,
    run_down_the_clock,
    spec,
    until,
    wait_for_file,
)
from tests.support.project import ballot, votes, wait_until

FOR = votes("for")
SCATTER = """
import os, signal, subprocess
signal.signal(signal.SIGTERM, signal.SIG_IGN)
signal.signal(signal.SIGHUP, signal.SIG_IGN)
ways = [
    {},
    {"preexec_fn": os.setpgrp},
    {"preexec_fn": os.setpgrp, "env": {}},
    {"start_new_session": True},
    {"start_new_session": True, "env": {}},
]
with open("pids", "w") as pids:
    for way in ways:
        print(subprocess.Popen(["/bin/sleep", "600"], **way).pid, file=pids)
    daemon = "sleep 600 >/dev/null & echo $!"
    pids.write(subprocess.check_output(daemon, shell=True, start_new_session=True, text=True))
    print(os.getpid(), file=pids)
signal.pause()
"""


def scattering(project):
    project.write("scatter.py", SCATTER)
    return f"exec {shlex.quote(sys.executable)} -S scatter.py"


@pytest.mark.parametrize("end", ["timeout", "cancelled"])
def test_no_child_survives_whatever_it_ignores_and_wherever_it_moves(hosted, end):
    host = host_of(hosted)
    host.start([spec(scattering(hosted), timeout_ms=30_000)])
    pids = pids_in(hosted, "pids", 7)
    if end == "cancelled":
        host.cancel("critic")
    else:
        run_down_the_clock(hosted)
    assert outcome_of(host).failure == end
    assert_nothing_left(hosted, pids)


def test_sessions_with_similar_names_or_the_very_name_are_never_touched(project):
    for name in ("p1-critic-notes", "p10-critic", "p1-architect"):
        project.tmux("new-session", "-d", "-s", f"swarm-dao-{name}", FOREVER)
    panes = ["list-panes", "-a", "-F", "#S #{pane_pid} #{pane_dead} #{@dao}"]
    before = project.tmux(*panes)
    project.configure(seats={"critic": votes("against"), "architect": FOR})
    assert decide(project).tally.quorum_percent == 100
    project.dao("clean", status=0)
    assert project.tmux(*panes) == before


def test_two_checkouts_deliberate_proposal_1_at_once(hosted, make_project):
    other = make_project("other")
    other.host = hosted.host
    running = []
    for project, vote in ((hosted, "for"), (other, "against")):
        project.configure(seats={"critic": f"echo $$ >>runs; {until('go')}; {votes(vote)}"})
        running.append(project.spawn("deliberate", "A proposal"))
    agents = pids_in(hosted, "runs") + pids_in(other, "runs")
    hosted.write("go", "")
    assert running[0].wait() == 0
    other.write("go", "")
    assert running[1].wait() == 1
    assert pids_in(hosted, "runs") + pids_in(other, "runs") == agents
    assert_nothing_left(other, agents)


def test_a_second_deliberation_is_refused_and_names_the_first(hosted):
    hosted.configure(seats={"critic": f"echo $$ >>runs; {until('go')}; {FOR}"})
    first = hosted.spawn("deliberate", "A proposal")
    wait_for_file(hosted, "runs")
    assert f"pid {first.pid}" in hosted.dao("deliberate", 1, status=2).stderr
    hosted.write("go", "")
    assert (first.wait(), len(pids_in(hosted, "runs"))) == (0, 1)


def test_twenty_proposals_at_once_get_twenty_ids(project):
    project.configure(FOR)
    running = [project.spawn("propose", f"Idea {number}") for number in range(20)]
    assert sorted(int(dao.communicate()[0]) for dao in running) == list(range(1, 21))


class Clock:
    """Passes only while the host sleeps, so that load on the machine does not count."""

    time = staticmethod(time.time)

    def __init__(self):
        self.now = time.monotonic()

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.mark.parametrize("how", ["kill-pane", "kill-server", "kill the process"])
def test_a_killed_turn_is_lost_within_a_second(project, monkeypatch, how):
    project.host = "tmux" if how.startswith("kill-") else "process"
    host = host_of(project)
    host.start([spec(f"trap '' HUP; {FOR}; printf '%s\\n' $PPID $$ >pids; {FOREVER}")])
    runner, agent = pids_in(project, "pids", 2)
    if project.host == "tmux":
        project.tmux(how)
    else:
        os.kill(runner, signal.SIGKILL)
    wait_until(lambda: is_gone(runner))
    clock = Clock()
    for module in ("local", "exits"):
        monkeypatch.setattr(f"dao_tmux.hosts.{module}.time", clock)
    (outcome,) = host.wait_any({"critic"}, 1)
    assert (outcome.failure, outcome.output[:7]) == ("lost", b"## Vote")
    assert_nothing_left(project, [agent])


ESCAPES = "\x1b]0;title\x07\x1b]52;c;Y2xpcA==\x07\x1b[2J\x9b2J\x1bP+q\x1b\\"


def test_an_agents_escapes_are_not_in_daos_output(hosted):
    message = f'<swarm-send to="a{ESCAPES}">{ESCAPES}</swarm-send>'
    hosted.write("reply", ballot("against", f"Too {ESCAPES}risky.", message))
    hosted.write("noise", f"noise{ESCAPES}")
    seats = {"critic": "cat reply", "a": "cat noise; cat noise >&2", "b": "cat noise >&2; exit 1"}
    hosted.configure(seats=seats, deliberation={"quorumPercent": 10})
    for arguments in (["deliberate", "A proposal"], ["show", 1], ["show", 1, "--json"]):
        ran = hosted.dao(*arguments)
        assert "risky" in ran.stdout
        assert not set(ran.stdout + ran.stderr) & set("\x1b\x07\x9b")


@pytest.mark.parametrize("keep", [False, True])
def test_an_agents_escapes_do_not_act_on_its_pane(project, keep):
    (project.home / ".tmux.conf").write_text("set -g set-clipboard on\n")
    project.write("noise", f"{ESCAPES}shown\n")
    project.configure("true", tmux={"keepSessions": keep})
    host = host_of(project)
    host.start([spec("cat noise" if keep else f"cat noise; {FOREVER}")])
    if keep:
        outcome_of(host)
    wait_until(lambda: "shown" in project.tmux("capture-pane", "-p", "-S", "-"))
    assert project.tmux("display", "-p", "#{pane_title}") != "title\n"
    assert project.tmux("list-buffers") == ""
