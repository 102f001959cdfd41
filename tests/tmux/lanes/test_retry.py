"""A retry, of a lane in any state, and killed at any point."""

import signal

import pytest

from dao_core import UsageError, verify
from dao_tmux import cancel_lanes, recover_lanes, retry_lane
from tests.hazards.test_crashes import DYING_DAO
from tests.support.lanes_repo import BUILD, request, statuses
from tests.tmux.lanes.test_recovery import killed_while_working

WORKER = f"""
echo $DAO_STEP >> ~/calls
case $DAO_STEP in retry-*) {BUILD};; *) mkdir -p a; echo bad > a/out;; esac
"""
EVENTS_BEFORE, EVENTS = 2 + 5 + 2, 2 + 3 + 5 + 2


@pytest.mark.slow
@pytest.mark.parametrize("fatal", range(1, EVENTS + 1))
def test_killed_after_any_event_of_a_retry_recover_repeats_no_attempt(repo, fatal):
    repo.run(request("a", attempts=1), WORKER)
    retry = ("lanes", "retry", "a", "--note", "Say good")
    killed = repo.project.python(DYING_DAO, EVENTS_BEFORE + fatal, *retry)
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    run = recover_lanes(work_dir=repo.root)

    assert (run.green, run.lanes[0].attempts) == (True, 2)
    assert (repo.project.home / "calls").read_text().split() == ["attempt-1", "retry-1-attempt-1"]
    assert verify(work_dir=repo.root)[-1].ok
    assert (repo.processes(), list(repo.worktrees())) == ([], ["a"])


def test_a_lane_whose_worker_may_still_run_is_retried_only_once_it_is_cancelled(repo):
    killed_while_working(repo)
    with pytest.raises(UsageError, match=r"has not ended.*dao lanes recover"):
        retry_lane("a", work_dir=repo.root)
    cancel_lanes(work_dir=repo.root)
    (repo.project.home / "go").touch()
    assert retry_lane("a", work_dir=repo.root).green
    assert repo.processes() == []


def test_retrying_a_lane_of_an_interrupted_run_takes_up_the_others_too(repo):
    def interrupt(event):
        if event.type == "lane.ended":
            raise InterruptedError

    worker = f"[ $DAO_LANE-$DAO_STEP = a-attempt-1 ] || {{ {BUILD}; }}"
    with pytest.raises(InterruptedError):
        repo.run(request("a", "b", attempts=1), worker, max_lanes=1, on_event=interrupt)
    assert statuses(retry_lane("a", work_dir=repo.root)) == {"a": "green", "b": "green"}
