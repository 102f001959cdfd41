import threading
from pathlib import Path

import pytest

from dao_core import UsageError
from dao_core.lanes.request import Request
from dao_core.lanes.waves import next_width, width_cap
from dao_tmux import clean_lanes, get_lanes, list_lanes, recover_lanes, run_lanes
from dao_tmux.lanes.context import LaneContext
from tests.support.lanes_repo import BUILD, by_lane, request, statuses, target


def files_of(root):
    """Of the user's checkout, with its index and its branch."""
    paths = [p for p in root.rglob("*") if p.relative_to(root).parts[0] not in (".git", ".dao")]
    paths += [root / ".git" / name for name in ("index", "HEAD", "config", "refs/heads/main")]
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in paths if path.is_file()}


@pytest.mark.parametrize("host", ["tmux", "process"])
def test_a_run_leaves_branches_and_receipts_and_a_dirty_checkout_as_it_was(repo, host):
    project = repo.project
    project.git("init", "-q", "--bare", project.home / "remote")
    project.git("remote", "add", "origin", project.home / "remote")
    project.git("add", project.write("staged", "staged"))
    project.write("b/out", "good, but not committed")
    project.write("checks/lane", "exit 1")
    project.write(".git/hooks/post-checkout", "#!/bin/sh\nexit 1").chmod(0o755)
    before, lines = files_of(repo.root), []

    worker = by_lane(a=f"{BUILD}; echo built", b=":")
    run = repo.run(request("a", "b"), worker, host=host, on_event=lambda e: lines.append(str(e)))

    assert [(lane.status, lane.attempts) for lane in run.lanes] == [("green", 1), ("red", 2)]
    assert [lane.branch for lane in run.lanes] == [f"dao/{run.run_id}/{name}" for name in "ab"]
    assert repo.git("rev-parse", f"{run.lanes[0].branch}^") == repo.base
    receipts = repo.record(run.run_id) / "a/attempt-1"
    assert (receipts / "worker-1/output.md").read_text() == "built\n"
    assert (receipts / "check-1/output.md").read_text() == "LANE_OK a\n"
    assert "Make a good." in repo.prompt(run, "a")
    assert lines[0] == "run started: 2 lanes on command, at most 32 at once"
    assert "a is green: the check passed, and every change is in scope" in lines
    assert clean_lanes(work_dir=repo.root).removed == ("a", "b")
    assert files_of(repo.root) == before
    assert repo.git("ls-remote", "origin") == ""
    assert (repo.processes(), project.sessions(), repo.worktrees()) == ([], [], {})


def test_width_is_earned_and_capped():
    assert [next_width(8, green, 8, 32) for green in (8, 6, 5, 2, 1, 0)] == [16, 16, 8, 8, 4, 4]
    assert (next_width(1, 0, 1, 32), next_width(8, 8, 8, 10)) == (1, 10)
    asked = [(32, None), (4, None), (32, 9), (4, 9), (99, 99)]
    assert [width_cap(*each, cpus=12) for each in asked] == [6, 4, 9, 4, 32]


def test_a_red_wave_narrows_the_next(repo):
    run = repo.run(request(*"abcdef", attempts=1), by_lane(a=":", b=":", c=":"))
    assert [wave.lanes for wave in run.waves] == [("a", "b", "c"), ("d",), ("e", "f")]


@pytest.mark.slow
def test_32_lanes_start_at_once(repo, monkeypatch):
    monkeypatch.setattr("dao_tmux.lanes.engine.FIRST_WIDTH", 32)
    meet = "touch ~/met/$DAO_LANE; until set -- ~/met/*; [ $# = 32 ]; do sleep 0.5; done"
    (repo.project.home / "met").mkdir()
    run = repo.run(request(*(f"lane{n}" for n in range(32)), attempts=1), f"{meet}; {BUILD}")
    assert (run.green, len(run.waves), run.integration.checks_pass) == (True, 1, True)


def test_hundreds_of_lanes_that_no_longer_fit_are_skipped(repo, monkeypatch):
    def seconds_left(context):
        return 10 if context.journal.state.lanes["lane0"].ended else 1000

    monkeypatch.setattr(LaneContext, "seconds_left", seconds_left)
    run = repo.run(request(*(f"lane{n}" for n in range(500))), max_lanes=1)

    assert [lane.status for lane in run.lanes] == ["green"] + ["skipped"] * 499
    assert (run.status, run.green, run.lanes[1].branch) == ("finished", False, None)
    assert list(repo.worktrees()) == ["lane0"]


def test_the_first_attempt_leaves_room_for_the_second():
    wanted = Request.model_validate(request("a"))
    shares = [wanted.worker_seconds(wanted.targets[0], left, 2) for left in (3600, 1000, 299)]
    assert shares == [900, 380, None]


def test_a_worker_and_a_check_are_ended_at_their_limits(repo):
    repo.commit({"checks/b.sh": "sleep 600"})
    hangs = target("b")
    hangs["kill_check"]["timeout_seconds"] = 0.3

    def leave_work(event):  # A worker might not get to write within its limit.
        if event.type == "turn.started" and event.turn == "b/attempt-1/worker-1":
            (repo.worktrees()["b"] / "b").write_text("begun")

    wanted = request("a", hangs, attempts=1, attempt_seconds=0.3)
    run = repo.run(wanted, "sleep 600", on_event=leave_work)

    assert "the worker failed: timed out after 0.3 s" in run.lanes[0].reason
    assert "the check failed: timed out after 0.3 s" in run.lanes[1].reason
    assert repo.processes() == []


def test_the_deadline_ends_whatever_still_runs(repo, monkeypatch):
    def pass_the_deadline(event):
        if event.type == "turn.started":
            monkeypatch.setattr("dao_tmux.lanes.engine._OVERDUE_S", -(10**6))

    run = repo.run(request("a", "b"), "sleep 600", max_lanes=1, on_event=pass_the_deadline)
    assert (run.status, statuses(run)) == ("finished", {"a": "red", "b": "skipped"})
    assert repo.processes() == []


def test_a_lane_cannot_start_lanes(repo):
    repo.arguments(request("b"))
    worker = f"dao lanes run ~/request.json --runtime fake --root {repo.root} 2>&1; echo $?"
    run = repo.run(request("a", attempts=1), worker)

    said = (repo.record(run.run_id) / "a/attempt-1/worker-1/output.md").read_text()
    assert "An agent cannot start lanes" in said and said.endswith("\n2\n")
    assert len(list_lanes(work_dir=repo.root)) == 1


def test_clean_removes_no_branch_and_no_unsaved_work_without_force(repo):
    run = repo.run(request(*"abcd"))
    paths = repo.worktrees()
    (paths["a"] / "notes").write_text("mine")
    repo.git("switch", "-q", "--detach", cwd=paths["b"])
    repo.git("commit", "-q", "--allow-empty", "-m", "On no branch", cwd=paths["b"])
    repo.git("update-index", "--skip-worktree", "README", cwd=paths["c"])
    (paths["c"] / "README").write_text("mine")

    cleaned = clean_lanes(work_dir=repo.root)
    assert (cleaned.removed, list(cleaned.kept)) == (("d",), ["a", "b", "c"])
    assert Path(cleaned.kept["a"], "notes").read_text() == "mine"
    assert clean_lanes(force=True, work_dir=repo.root).removed == ("a", "b", "c")
    left = [path.name for path in paths["a"].parents[1].rglob("*") if path.is_file()]
    assert (repo.worktrees(), left) == ({}, ["runtime.json"]), "a retry needs only that"
    assert [repo.git("rev-parse", lane.branch) for lane in run.lanes] == [
        lane.commit for lane in run.lanes
    ]


def test_a_run_is_named_by_a_unique_start_or_end_and_is_the_latest_by_default(repo):
    stop = threading.Event()
    stop.set()
    first, second = (repo.run(request("a"), stop=stop).run_id for _ in range(2))

    assert [run.run_id for run in list_lanes(work_dir=repo.root)] == [first, second]
    assert get_lanes(work_dir=repo.root / "checks").run_id == second
    assert get_lanes(first[-6:], work_dir=repo.root).run_id == first
    for name, why in ((first[:2], "fits 2 runs"), ("../x", "no lane run"), ("", "no lane run")):
        with pytest.raises(UsageError, match=why):
            get_lanes(name, work_dir=repo.root)
    assert recover_lanes(first, work_dir=repo.root).green


@pytest.mark.parametrize("solo", [False, True])
def test_grok_gets_its_flags_for_editing_and_a_team_unless_solo(repo, solo):
    grok = repo.project.write("grok", f'#!/bin/sh\necho "$@" > ~/words; {BUILD}')
    grok.chmod(0o755)
    repo.project.write(".dao/agents.toml", f'[grok]\ncommand = "{grok}"\n')

    run = run_lanes(request("a"), model="m1", solo=solo, host="process", work_dir=repo.root)

    assert run.green and ("Work as a team" in repo.prompt(run, "a")) != solo
    assert "--yolo --model m1" in (repo.project.home / "words").read_text()
    saved = repo.worktrees()["a"].parents[1] / "runtime.json"
    assert saved.stat().st_mode & 0o777 == 0o600
