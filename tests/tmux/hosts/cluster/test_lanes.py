"""Lanes on a worker whose folder is empty."""

import json

import psutil
import pytest

from tests.support.lanes_repo import BUILD, Repo, by_lane, request
from tests.support.project import votes, wait_until
from tests.support.proving import offer, seat_reviewer
from tests.tmux.lanes.test_contest import CHECK, enter


@pytest.fixture
def repo(project):
    return Repo(project)


def lanes_on(cluster, repo, wanted, worker):
    repo.project.host = "cluster"
    return [*repo.arguments(wanted, worker), "--address", cluster.address]


def left_on(machine):
    checkouts = machine.home.glob(".local/state/dao/checkouts/*/*")
    return [*checkouts, *machine.root.glob(".dao/tmux/cluster/*/*")]


def test_lanes_are_built_and_checked_on_a_worker_and_survive_their_coordinator(
    project, repo, cluster
):
    one = cluster.start({"one": ()}).machines["one"]
    config = {"workspace": {"setup": ["sh", "-c", "echo 1 >installed"]}}
    project.write(".dao/config.json", json.dumps(config))
    needs_setup = 'test "$WHERE" = one -a -e installed -a ! -e x.cache || exit 1'
    repo.commit({"checks/a.sh": needs_setup, "a/old": "", "checks/dirty.sh": "touch dirt"})
    waits = f"echo >>{one.root}/calls; until [ -e {one.root}/go ]; do sleep 0.05; done"
    worker = by_lane(
        a=f"{waits}; {BUILD}; rm a/old; touch x.cache; ln -s out a/link; rm -rf .git",
        stray=f"{BUILD}; echo more >>README",
    )
    wanted = request("a", "stray", "dirty", attempts=1)

    coordinator = project.spawn(*lanes_on(cluster, repo, wanted, worker))
    wait_until((one.root / "calls").exists, 90)
    coordinator.kill()
    coordinator.wait()
    one.write("go", "")
    run = project.json("lanes", "recover", status=1)

    assert {lane["id"]: lane["reason"] for lane in run["lanes"]} == {
        "a": "the check passed, and every change is in scope",
        "stray": "changed outside its scope: README",
        "dirty": "the check changed the worktree: dirt",
    }
    assert one.read("calls") == "\n"
    log = project.read(f".dao/record/lanes/{run['runId']}/events.jsonl")
    ends = [e["data"] for e in map(json.loads, log.splitlines()) if e["type"] == "turn.ended"]
    assert {end["worker"] for end in ends if not end["error"]} == {"one"}
    assert not list(one.home.glob(".local/state/dao/checkouts/*/*"))
    repo.sign_in()
    project.write("later", "")
    repo.git("add", "later")
    repo.git("commit", "-m", "Go on")
    assert project.json("lanes", "merge", "--lane", "a")["checkedAgain"]
    assert repo.git("ls-files", "a", "installed", "x.cache").split() == ["a/link", "a/out"]
    project.dao("verify", status=0)
    assert left_on(one)
    assert "away" not in project.json("lanes", "clean")
    assert not left_on(one)
    cluster.kill("one")
    assert project.dao("clean", status=0).stderr == ""


@pytest.mark.slow
def test_a_cancel_ends_a_remote_turn_and_keeps_its_work_and_a_retry_can_move(
    project, repo, cluster
):
    one = cluster.start({"one": ()}).machines["one"]
    hangs = f"mkdir -p a; echo half >a/half; echo $$ >{one.root}/pid; sleep 600"
    worker = f'if [ -e a/half ]; then echo "$WHERE" >a/where; else {hangs}; fi'

    for is_killed_first in (False, True):
        coordinator = project.spawn(*lanes_on(cluster, repo, request("a", attempts=1), worker))
        wait_until(lambda: (one.root / "pid").exists() and one.read("pid"), 90)
        if is_killed_first:
            coordinator.kill()
            coordinator.wait()
        run = project.json("lanes", "cancel")
        coordinator.wait()
        wait_until(lambda: not psutil.pid_exists(int(one.read("pid"))))
        assert repo.git("show", f"dao/{run['runId']}/a:a/half").strip() == "half"
        assert not list(one.home.glob(".local/state/dao/checkouts/*/*"))
        (one.root / "pid").unlink()

    project.json("lanes", "recover", status=1)
    where = f"dao/{run['runId']}/a:a/where"
    assert repo.git("show", where).strip() == "one"
    project.dao("lanes", "retry", "a", "--host", "process", status=1)
    assert repo.git("show", where).strip() == ""
    project.dao("verify", status=0)


@pytest.mark.slow
def test_clean_reaches_workers_and_spares_live_runs_and_other_projects(
    project, make_project, cluster
):
    one = cluster.start({"one": ()}).machines["one"]
    other, there = make_project("other"), ("--address", cluster.address, "--keep-sessions")
    for each in (project, other):
        each.configure(votes("for"), deliberation={"rounds": 1}, seats={"critic": votes("for")})
        each.dao("deliberate", "Keep it", *there, status=0)
    waits = f"touch {one.root}/began; until [ -e {one.root}/go ]; do sleep 0.05; done"
    project.configure(seats={"critic": f"{waits}; {votes('for')}"}, deliberation={"rounds": 1})
    live = project.spawn("deliberate", "Go on", *there)
    wait_until((one.root / "began").exists, 90)
    assert len(one.sessions()) == len(left_on(one)) == 3

    assert "Ended 1 session" in project.dao("clean", *there[:2], status=0).stdout
    assert len(one.sessions()) == len(left_on(one)) == 2
    one.write("go", "")
    assert live.wait(90) == 0

    cluster.kill("one")
    assert "The worker one was not reached" in project.dao("clean", *there[:2], status=0).stderr
    cluster.join({"one": ("--no-nanny",)})
    assert project.dao("clean", *there[:2], status=0).stderr == ""
    assert len(one.sessions()) == len(left_on(one)) == 1
    cluster.kill("one")
    assert project.dao("clean", *there[:2], status=0).stderr == ""


@pytest.mark.slow
def test_a_contest_is_held_and_ranked_on_a_worker(project, repo, cluster):
    one = cluster.start({"one": ()}).machines["one"]
    enter(repo, poor="echo quality 1 >app", fine="echo quality 2 >app")
    rivals = ("--agent", "poor,fine", "--check", CHECK, "--address", cluster.address)
    project.dao("build", "Write", *rivals, status=0)

    assert (one.home / "sat").exists() and not (project.home / "sat").exists()
    repo.sign_in()
    project.dao("lanes", "merge", status=0)
    assert project.read("app") == "quality 2\n"
    project.dao("verify", status=0)


@pytest.mark.slow
def test_a_finding_is_fixed_and_its_proof_run_on_a_worker(project, cluster, proof_sandbox):
    one = cluster.start({"one": ()}).machines["one"]
    seat_reviewer(project)
    project.write("app.py", "the old one\n")
    project.commit()
    project.write("app.py", "bad\n")
    offer(project, "grep -q one app.py")
    there = ("--address", cluster.address)
    project.dao("review", *there, status=1)
    worker = json.dumps(["sh", "-c", 'echo "$WHERE" >"$0/app.py"', "{worktree}"])
    run = project.json("fix", "--command-json", worker, *there, status=0)

    assert [found["settledBy"] for found in run["findings"]] == ["proof"]
    assert not list(one.home.glob(".local/state/dao/checkouts/*/*"))
    project.dao("verify", status=0)


def test_the_config_alone_sends_no_lane_away(project, repo):
    project.write(".dao/config.json", json.dumps({"host": "cluster", "cluster": {"address": "-"}}))
    *arguments, _, _, _, _ = repo.arguments(request("a"))
    project.dao(*arguments, status=0)


@pytest.mark.slow
def test_a_turn_that_ends_while_its_scheduler_is_gone_is_not_paid_for_again(project, repo, cluster):
    one = cluster.start({"one": ()}).machines["one"]
    waits = f"echo >>{one.root}/calls; until [ -e {one.root}/go ]; do sleep 0.05; done"
    coordinator = project.spawn(*lanes_on(cluster, repo, request("a"), f"{waits}; {BUILD}"))
    wait_until((one.root / "calls").exists, 90)
    cluster.kill("scheduler")
    cluster.kill("one")
    assert coordinator.wait(120) == 4
    assert "and run `dao lanes recover " in coordinator.communicate()[1]
    one.write("go", "")

    cluster.start({"one": ()})
    project.dao("lanes", "recover", "--address", cluster.address, status=0)
    assert one.read("calls") == "\n"
    project.dao("verify", status=0)


@pytest.mark.slow
def test_the_next_worker_is_told_that_refused_work_is_gone(project, repo, cluster):
    cluster.start({"one": ()})
    nested = "git init -q a/own; git -C a/own commit -q --allow-empty -m Own"
    worker = f"test ! -e a || exit; {BUILD}; [ $DAO_ATTEMPT = 2 ] || {{ {nested}; }}"
    run = project.json(*lanes_on(cluster, repo, request("a"), worker), status=0)

    told = (repo.record(run["runId"]) / "a/attempt-2/worker-1/prompt.md").read_text()
    assert "Its work was not kept" in told and "a/own is a git repository of its own" in told
    assert "Files changed so far" not in told
