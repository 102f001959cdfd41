"""A run installs once, and no check sees another tree's install."""

import json
import sys

import pytest

from dao_tmux import recover_lanes
from dao_tmux.lanes.building import build
from tests.support.lanes_repo import BUILD, by_lane, request, statuses


@pytest.fixture(params=["off", "auto"])
def set_up(request, repo, tmp_path):
    """Sets `workspace.setup`, and returns what counts its runs."""
    if request.param == "auto":
        request.getfixturevalue("bubblewrap")
    log = tmp_path / "installs"

    def set_up(script):
        workspace = {"setup": ["sh", "-c", f"echo >>{log}; {script}"]}
        config = {"deliberation": {"sandbox": request.param}, "workspace": workspace}
        repo.project.write(".dao/config.json", json.dumps(config))
        return lambda: len(log.read_text())

    return set_up


def test_lanes_share_one_install_across_a_crash_and_each_imports_its_own_tree(repo, set_up):
    check = (
        'test ! -e .venv/dirt && touch .venv/dirt && (cd /; python -c "import $1.code") || exit 1'
    )
    checks = {f"checks/{lane}.sh": f"set {lane}; {check}" for lane in "ab"}
    repo.commit(checks | {"a/code.py": "1 / 0", "b/code.py": ""})
    runs = set_up(
        f"{sys.executable} -m venv --without-pip .venv; "
        "pwd >$(echo .venv/lib/*/site-packages)/project.pth"
    )
    worker = by_lane(
        a=f"echo >a/code.py; (set a; {check}) && {{ {BUILD}; }}",
        b=f"echo 1 / 0 >b/code.py; touch .venv/dirt; {BUILD}",
    )

    def crash(event):
        if event.type == "turn.started":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        repo.run(request("a", "b", attempts=1), worker, on_event=crash)
    assert statuses(recover_lanes(work_dir=repo.root)) == {"a": "green", "b": "red"}
    assert runs() == 1


def test_setup_runs_again_for_a_change_to_a_manifest_or_to_what_it_read(repo, set_up):
    checks = {"checks/a.sh": "grep -q new node_modules/code || exit 1"}
    repo.commit(checks | {"a/code": "old", "b/package.json": "{}"})
    runs = set_up("mkdir node_modules; cp a/code node_modules")
    worker = by_lane(a=f"echo new >a/code; {BUILD}", b=f"echo >>b/package.json; {BUILD}")
    assert statuses(repo.run(request("a", "b", attempts=1), worker)) == {"a": "green", "b": "green"}
    assert runs() == 4  # For the base, each lane, and both together.


def test_with_no_config_a_check_finds_the_environment_and_its_leftovers_stay_out(repo):
    repo.project.write(".venv/pyvenv.cfg", "")
    tests = "#!/bin/sh\nmkdir -p report; touch report/$$ results.xml; test -f done\n"
    repo.project.write(".venv/bin/run-tests", tests).chmod(0o755)
    worker = ["sh", "-c", "touch done; run-tests"]
    (lane,) = build("Do it", check="run-tests", command=worker, work_dir=repo.root).lanes
    assert (lane.status, list(lane.changed)) == ("green", ["done"])
