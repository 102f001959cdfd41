"""Lanes on a worker whose folder is empty."""

import json

import pytest

from tests.support.lanes_repo import BUILD, Repo, by_lane, request
from tests.support.project import wait_until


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
    assert not list(one.home.glob(".local/state/dao/checkouts/*/*"))
    repo.sign_in()
    project.write("later", "")
    repo.git("add", "later")
    repo.git("commit", "-m", "Go on")
    assert project.json("lanes", "merge", "--lane", "a")["checkedAgain"]
    assert repo.git("ls-files", "a", "installed", "x.cache").split() == ["a/link", "a/out"]
    project.dao("verify", status=0)
