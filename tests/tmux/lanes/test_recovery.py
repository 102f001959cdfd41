"""The coordinator is killed outright at every event, and `recover` finishes the run."""

import signal

import pytest

from dao_core import UsageError, verify
from dao_tmux import (
    cancel_lanes,
    clean_lanes,
    create_process_host_adapter,
    get_lanes,
    recover_lanes,
)
from tests.hazards.test_crashes import DYING_DAO
from tests.support.lanes_repo import BUILD, request, statuses
from tests.support.project import wait_until

WORKER = f"""
echo $DAO_STEP >> ~/calls
case $DAO_STEP in attempt-2) {BUILD};; *) mkdir -p a; echo bad > a/out;; esac
"""
EVENTS = 2 + 3 * 5 + 2
WAITS = f"touch ~/began-$DAO_LANE; until [ -e ~/go ]; do sleep 0.05; done; {BUILD}"


@pytest.mark.slow
@pytest.mark.parametrize("fatal", range(1, EVENTS + 1))
def test_killed_after_any_event_recover_repeats_no_attempt(repo, fatal):
    project = repo.project
    project.host = "tmux" if fatal % 2 else "process"
    arguments = repo.arguments(request("a", bug_sweep=True), WORKER)

    killed = project.python(DYING_DAO, fatal, *arguments)
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    status = get_lanes(work_dir=repo.root).status
    assert status == ("finished" if fatal == EVENTS else "interrupted")
    run = recover_lanes(work_dir=repo.root)

    assert (run.green, run.lanes[0].attempts) == (True, 2)
    assert (project.home / "calls").read_text().split() == ["attempt-1", "attempt-2", "sweep"]
    assert repo.git("show", f"{run.lanes[0].branch}:a/out") == "good"
    assert repo.git("show", f"refs/dao/{run.run_id}/a/sweep:a/out") == "bad"
    assert verify(work_dir=repo.root)[-1].ok
    assert (repo.processes(), project.sessions(), list(repo.worktrees())) == ([], [], ["a"])


def killed_while_working(repo):
    coordinator = repo.project.spawn(*repo.arguments(request("a"), f"echo x >> ~/calls; {WAITS}"))
    wait_until((repo.project.home / "began-a").exists)
    coordinator.kill()
    coordinator.wait()


def test_a_worker_that_outlived_its_coordinator_is_adopted(repo):
    killed_while_working(repo)
    run = recover_lanes(work_dir=repo.root, on_event=lambda _: (repo.project.home / "go").touch())
    assert run.green and (repo.project.home / "calls").read_text() == "x\n"


def test_cancelling_a_killed_run_ends_its_workers(repo):
    killed_while_working(repo)
    assert statuses(cancel_lanes(work_dir=repo.root)) == {"a": "cancelled"}
    assert repo.processes() == []


def test_a_run_that_was_killed_as_it_was_cancelling_goes_on(repo):
    killed_while_working(repo)
    [key] = repo.root.glob(".dao/tmux/lanes-*/a/key")
    create_process_host_adapter(repo.root).cancel(key.read_text())
    (repo.project.home / "go").touch()
    run = recover_lanes(work_dir=repo.root)
    assert (run.green, run.lanes[0].attempts) == (True, 1)


def test_a_detached_run_is_cancelled_cleaned_and_recovered(repo):
    run = repo.run(request("a", "b"), WAITS, max_lanes=1, detach=True)
    wait_until((repo.project.home / "began-a").exists)
    assert statuses(get_lanes(run.run_id, work_dir=repo.root)) == {"a": "running", "b": "waiting"}
    for call in (recover_lanes, clean_lanes):
        with pytest.raises(UsageError, match="is being worked on"):
            call(work_dir=repo.root)

    cancelled = cancel_lanes(work_dir=repo.root)
    assert (cancelled.status, set(statuses(cancelled).values())) == ("cancelled", {"cancelled"})
    assert repo.processes() == []
    clean_lanes(work_dir=repo.root)
    (repo.project.home / "go").touch()
    assert recover_lanes(work_dir=repo.root).green
