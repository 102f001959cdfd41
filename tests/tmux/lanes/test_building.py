"""The project's own command as the check, lanes that depend on others, and a second try."""

import json

import pytest

from dao_core import UsageError, verify
from dao_tmux import build, retry_lane, run_lanes, validate_lanes
from tests.support.lanes_repo import BUILD, by_lane, request, statuses, target

PROJECT = {
    "Makefile": "test:\n\t@touch litter; for t in tests/*; do . ./$$t; done\n",
    "tests/a.sh": "grep -q good app || { echo first line; echo app is not good >&2; exit 1; }\n",
    "app": "bad\n",
}
MEND = "echo good >app"
AGENTS = ("claude", "codex", "gemini", "opencode", "grok")


def is_sound(repo):
    return all(found.ok for found in verify(work_dir=repo.root))


def test_what_is_green_under_the_projects_own_check(repo):
    repo.commit(PROJECT)
    cases = {
        "right": (f"{MEND}; echo : >tests/b.sh", ""),
        "wrong": ("echo worse >app", "the check failed: exited with status 2"),
        "idle": (":", "it changed nothing"),
        "makefile": ("echo test: >Makefile", "changed what defines the check: Makefile"),
        "weakens": ("echo : >tests/a.sh", "with the tests as the base has them (tests/a.sh)"),
        "silences": ("echo exit >tests/0.sh", "with the tests as the base has them (tests/0.sh)"),
        "allowed": ("echo : >tests/a.sh", ""),
    }
    targets = [target(name, scope=["."], kill_check="make test") for name in cases]
    targets[-1]["allow"] = ["tests/a.sh"]
    worker = by_lane(**{name: script for name, (script, _) in cases.items()})
    repo.project.write(".dao/config.json", '{"agents": [{"id": "a", "command": "false"}]}')
    run = repo.run(request(*targets, attempts=1, contest=True), worker)
    for lane in run.lanes:
        fault = cases[lane.id][1]
        assert (lane.status, lane.failed_on_base) == ("red" if fault else "green", True), lane
        assert lane.reason.startswith(fault), lane
    assert run.lanes[1].check_output.startswith("first line\napp is not good\n")
    assert len(list(repo.record(run.run_id).glob("*/base/*"))) == 1
    assert is_sound(repo)


def test_a_task_is_built_and_a_fix_by_hand_needs_no_worker(repo):
    repo.commit(PROJECT | {".dao/config.json": '{"workspace": {"check": "make test"}}'})
    worker = f"cat >~/prompt; if grep -q 'Say good' ~/prompt; then {MEND}; else date >other; fi"
    options = ("--command-json", json.dumps(["sh", "-c", worker]), "--host", "process")
    said = repo.project.dao("build", "Mend the app", "--attempts", 1, *options, status=1)
    assert "`make test` failed on the base." in said.stdout
    assert "ended with:\n  first line\n  app is not good\n" in said.stdout
    assert (said.stdout + said.stderr).count("app is not good") == 1

    (repo.worktrees()["build"] / "app").write_text("good by hand\n")
    [lane] = retry_lane("build", work_dir=repo.root).lanes
    assert (lane.status, lane.attempts) == ("green", 1)
    [lane] = retry_lane("build", note="Say good", work_dir=repo.root).lanes
    assert (lane.status, lane.attempts) == ("green", 2)
    assert repo.git("show", f"{lane.branch}:app") == "good"
    assert is_sound(repo)


def test_a_lane_starts_from_the_work_that_it_depends_on(repo):
    both = target("both", depends_on=["a", "b"], scope=["both", "a/*.more"])
    wanted = request(
        both, "a", "b", target("own", agent="fake", fake=[{"own/out": "good"}]), attempts=1
    )
    worker = by_lane(
        b=f"[ $DAO_STEP = attempt-1 ] || {{ {BUILD}; }}",
        both=f"cp b/out a/x.more && {{ {BUILD}; }}",
    )
    run = repo.run(wanted, worker)
    assert statuses(run) == {"both": "skipped", "a": "green", "b": "red", "own": "green"}
    with pytest.raises(UsageError, match="depends on b, which is not green"):
        retry_lane("both", work_dir=repo.root)
    run = retry_lane("b", work_dir=repo.root)
    assert run.green and run.integration.checks_pass
    assert run.lanes[0].changed == ("a/x.more", "both/out")
    assert is_sound(repo)


@pytest.mark.parametrize(
    ("targets", "said"),
    [
        ([target("a", depends_on=["b"]), target("b", depends_on=["a"])], "Break the circle"),
        ([target("a", depends_on=["bb"]), "b"], 'Did you mean "b"?'),
        ([target("a", scope=["Makefile"], kill_check="git status")], "which defines its check"),
        ([target("a", kill_check=None)], "set workspace.check"),
        ([target("a", kill_check="node_modules/.bin/mocha")], "nor installed here"),
        ([target("a", kill_check="git 'status")], "Close its quotes"),
    ],
)
def test_a_request_is_refused_with_the_remedy(repo, targets, said):
    assert said in "\n".join(validate_lanes(request(*targets), work_dir=repo.root).problems)


def test_an_installed_agent_is_the_default(repo):
    absent = "".join(f'[{name}]\ncommand = "no-{name}"\n' for name in AGENTS)
    repo.project.write(".dao/agents.toml", absent)
    with pytest.raises(UsageError, match="No agent CLI is installed"):
        build("Write", check="true", work_dir=repo.root)
    repo.project.write(".dao/agents.toml", f'{absent}[mine]\ncommand = "touch"\nargs = ["new"]\n')
    run = build("Write", check="true", host="process", work_dir=repo.root)
    assert (run.runtime, run.green, run.lanes[0].failed_on_base) == ("mine", True, False)


def test_a_request_still_goes_to_grok_where_that_is_installed(repo):
    both = "".join(f'[{name}]\ncommand = "true"\n' for name in ("claude", "grok"))
    repo.project.write(".dao/agents.toml", both)
    assert run_lanes(request("a", attempts=1), host="process", work_dir=repo.root).runtime == "grok"
