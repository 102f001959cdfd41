import os
import subprocess

import psutil
import pytest

from dao_core import UsageError, create_proposal, verify
from dao_core.council.state.events import RunResumed
from dao_core.council.state.journals import open_proposal
from dao_core.workspace import Workspace
from dao_tmux import cancel_deliberation, start_deliberation, wait_for_deliberation
from dao_tmux.system.programs import own_program
from tests.support.hosting import FOREVER, assert_nothing_left, decide, is_gone, pids_in, until
from tests.support.project import votes, wait_until

PID_FILE = ".dao/scratch/locks/proposal-1.pid"
STUCK = f"echo $$ >> pids; {FOREVER}"
SETTINGS = {"rounds": 1, "sandbox": "off"}


def start(project, **seats):
    project.configure(seats=seats, deliberation=SETTINGS)
    create_proposal("A proposal", work_dir=project.root)
    return start_deliberation(1, work_dir=project.root)


def ended(project):
    return wait_for_deliberation(1, timeout_s=100, work_dir=project.root)


def test_detach_prints_the_id_and_a_second_start_is_refused(project):
    project.configure(seats={"a": f"{until('go')}; {votes('against')}"})

    assert project.dao("deliberate", "A title", "--detach", "--rounds=1", status=0).stdout == "1\n"

    waited = wait_for_deliberation(1, timeout_s=0.1, work_dir=project.root)
    assert (waited.status, waited.result, waited.failure) == ("deliberating", None, None)
    with pytest.raises(UsageError, match="already being deliberated"):
        start_deliberation(1, work_dir=project.root)
    project.write("go", "")
    assert ended(project).status == "rejected"
    assert project.events(type="run.started")[0]["data"]["rules"]["rounds"] == 1


def test_a_decided_proposal_is_replayed_and_fresh_never_shows_the_old_verdict(project):
    project.configure(seats={"a": f"{until('go')}; {votes('for')}"}, deliberation=SETTINGS)
    go = project.write("go", "")
    decide(project)
    go.unlink()

    assert start_deliberation(1, work_dir=project.root).result.run == 1
    again = start_deliberation(1, fresh=True, work_dir=project.root)

    assert (again.status, again.result) == ("deliberating", None)
    project.write("go", "")
    assert ended(project).result.run == 2


def test_bad_input_is_refused_before_detaching(project):
    project.configure(seats={"a": "no-such-agent"})

    ran = project.dao("deliberate", "A proposal", "--detach", status=2)

    assert (ran.stdout, project.events()) == ("", [])
    with pytest.raises(UsageError, match="no-such-agent"):
        start(project, a="no-such-agent")
    with pytest.raises(UsageError, match="--rounds"):
        start_deliberation(1, rounds=0, work_dir=project.root)
    assert [event["type"] for event in project.events()] == ["proposal.created"]


def test_cancel_ends_the_agents_and_keeps_the_ballots(hosted):
    start(hosted, a=votes("for"), b=STUCK)
    pids = pids_in(hosted, "pids")
    wait_until(lambda: hosted.events(type="turn.ended"))

    assert hosted.json("cancel", 1, status=0)["status"] == "open"

    assert all(map(is_gone, pids))
    assert_nothing_left(hosted, [int(hosted.read(PID_FILE))])
    assert [end["data"]["vote"] for end in hosted.events(type="turn.ended")] == ["for", None]
    assert verify(1, work_dir=hosted.root)[0].ok
    with pytest.raises(UsageError, match="is open, so `dao cancel` is refused"):
        cancel_deliberation(1, work_dir=hosted.root)


def test_cancel_stops_a_foreground_run_even_when_it_is_suspended(project):
    project.configure(seats={"a": STUCK}, deliberation=SETTINGS)
    running = project.spawn("deliberate", "A proposal")
    pids = pids_in(project, "pids")
    psutil.Process(running.pid).suspend()

    assert cancel_deliberation(1, work_dir=project.root).status == "open"

    assert running.wait() == 130
    assert_nothing_left(project, pids)


@pytest.fixture
def bystander():
    with subprocess.Popen(FOREVER.split()) as process:
        yield process
        process.kill()


def test_cancel_ends_a_killed_coordinators_turns_and_spares_its_pid(hosted, bystander):
    start(hosted, a=STUCK)
    pids = pids_in(hosted, "pids")
    psutil.Process(int(hosted.read(PID_FILE))).kill()
    assert "was killed" in ended(hosted).failure
    hosted.write(PID_FILE, str(bystander.pid))

    cancelled = cancel_deliberation(1, work_dir=hosted.root)

    assert (cancelled.status, cancelled.failure) == ("open", None)
    assert bystander.poll() is None
    assert_nothing_left(hosted, pids)

    journal = open_proposal(Workspace(hosted.root), 1)
    journal.emit(RunResumed(round=1, kept={}, in_flight=()), run=1)
    with journal.claim("Held"):
        for pid, refusal in ((bystander.pid, "cannot be seen"), (os.getpid(), "runs it itself")):
            hosted.write(PID_FILE, str(pid))
            with pytest.raises(UsageError, match=refusal):
                cancel_deliberation(1, work_dir=hosted.root)
    assert bystander.poll() is None


def test_the_error_that_ended_a_detached_run_can_be_read(project):
    start(project, a=f"{until('go')}; {votes('for')}")
    wait_until(lambda: project.events(type="turn.started"))
    attempt = project.root / ".dao/record/proposal/1/run-1/round-1/a/attempt-1"
    (attempt / "output.md").mkdir()
    project.write("go", "")

    standing = ended(project)

    assert (standing.status, standing.result) == ("open", None)
    assert standing.failure.startswith("Cannot write .dao/record/proposal/1/run-1/")


def test_a_detached_error_is_not_confused_with_other_words_on_stderr(project, monkeypatch):
    noisy = ["sh", "-c", 'echo "Error: only noise" >&2; exec "$@"', "sh"]
    command = noisy + own_program("dao_tmux.cli")
    monkeypatch.setattr("dao_tmux.system.background.own_program", lambda _: command)

    with pytest.raises(UsageError, match="no-such-agent") as refusal:
        start(project, a="no-such-agent")

    assert project.dao("deliberate", 1, status=2).stderr == f"dao: {refusal.value}\n"
    assert not list(project.root.glob(".dao/scratch/detached/*"))
