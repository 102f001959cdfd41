"""What is green. Each test is one run, with a lane for each case."""

import pytest

from dao_core import verify
from tests.support.lanes_repo import BUILD, by_lane, request, statuses, target

OUTSIDE = "changed outside its scope: "
COMMIT = "git add -A; git commit -qm mine"


def judged(repo, cases):
    workers = by_lane(**{lane: f"{BUILD}; {script}" for lane, (script, _) in cases.items()})
    run = repo.run(request(*cases, attempts=1), workers)
    for lane in run.lanes:
        fault = cases[lane.id][1]
        assert lane.status == ("red" if fault else "green"), lane
        assert (fault or "") in lane.reason, lane
    assert verify(work_dir=repo.root)[-1].ok
    return run


@pytest.mark.slow
def test_every_kind_of_change_outside_the_scope_is_counted(repo):
    # Under a mount, a worker cannot remove its `.git`.
    repo.project.write(".dao/config.json", '{"deliberation": {"sandbox": "off"}}')
    repo.commit({"leaves/old": "old\n"})
    judged(
        repo,
        {
            "edits": ("echo x >> README", OUTSIDE + "README"),
            "adds": ("touch 'new file'", OUTSIDE + "new file"),
            "prefix": ("touch prefixed", OUTSIDE + "prefixed"),
            "deletes": ("rm README", OUTSIDE + "README"),
            "enters": ("git mv README enters/", OUTSIDE + "README"),
            "leaves": ("git mv leaves/old old", OUTSIDE + "old"),
            "mode": ("chmod +x README", OUTSIDE + "README"),
            "link": ("ln -s README alias", OUTSIDE + "alias"),
            "escapes": ("ln -s ../../x escapes/x", "a link leads out of the repository"),
            "chain": ("ln -s .. chain/up; ln -s up/.. chain/x", "a link leads out"),
            "record": ("mkdir record/.dao; touch record/.dao/x", OUTSIDE + "record/.dao/x"),
            "commits": (f"echo x >> README; {COMMIT}", OUTSIDE + "README"),
            "skips": ("git update-index --skip-worktree README; echo x > README", OUTSIDE),
            "assumes": ("git update-index --assume-unchanged README; echo x > README", OUTSIDE),
            "unlinks": ("rm .git", "could not be committed"),
        },
    )


def test_the_branch_gets_the_work_wherever_the_worker_left_head(repo):
    run = judged(
        repo,
        {
            "commits": (f"{COMMIT}; echo more > commits/more", None),
            "switches": (f"git switch -qc elsewhere; {COMMIT}", None),
            "detaches": (f"git switch -q --detach; {COMMIT}", None),
            "orphan": ("git checkout -q --orphan alone", None),
            "amends": ("git add -A; git commit -q --amend -m other", None),
            "fails": ("ln -s ../README fails/link; exit 3", None),
        },
    )
    for lane in run.lanes:
        assert repo.git("rev-parse", lane.branch) == lane.commit
        assert repo.git("show", f"{lane.branch}:{lane.id}/out") == "good"
        assert repo.git("merge-base", lane.branch, "main") == repo.base
    assert repo.git("log", "--format=%s", f"main..{run.lanes[0].branch}").split("\n") == [
        "commits: attempt-1",
        "mine",
    ]


def test_the_check_must_exit_0_print_the_exact_line_and_change_nothing(repo):
    checks = {
        "status": ("echo LANE_OK status; exit 1", "exited with status 1"),
        "longer": ("echo 'LANE_OK longer '; exit", "did not print the line"),
        "stderr": ("echo LANE_OK stderr >&2; exit", "did not print the line"),
        "writes": ("touch writes/litter", "the check changed the worktree: writes/litter"),
        "edits": ("echo x >> README", "the check changed the worktree: README"),
        "commits": ("git commit -q --allow-empty -m x", "the check changed the worktree: HEAD"),
        "hides": ("git update-index --skip-worktree README; echo x > README", "worktree: README"),
        "crlf": (r"printf 'noise\r\nLANE_OK crlf\r\n'; exit", None),
        "caches": ("touch left.cache", None),
        "xai-looks-like-a-long-key": ("", None),
    }
    repo.commit({f"checks/{lane}.sh": script for lane, (script, _) in checks.items()})
    judged(repo, {lane: (":", fault) for lane, (_, fault) in checks.items()})


def test_a_pass_that_depends_on_an_ignored_file_is_no_pass(repo):
    ignored = "mv ignored/out ignored/x.cache; ln -s x.cache ignored/out"
    judged(
        repo,
        {
            "ignored": (ignored, "exited with status 1"),
            "hidden": ("echo '*' > hidden/.gitignore", "it changed nothing"),
        },
    )


def test_a_second_attempt_gets_the_evidence_of_the_first(repo):
    worker = f"if [ $DAO_STEP = attempt-1 ]; then touch stray; else rm stray; {BUILD}; fi"
    run = repo.run(request("a"), worker)

    assert (run.lanes[0].status, run.lanes[0].attempts) == ("green", 2)
    assert "a/out is not good" not in repo.prompt(run, "a")
    second = repo.prompt(run, "a", "attempt-2")
    assert "a/out is not good" in second and "to be undone:\n- stray" in second
    for path in repo.record(run.run_id).rglob("*.*"):
        assert str(repo.project.home) not in path.read_text(), path


def test_work_that_git_refuses_to_commit_gets_its_second_attempt(repo):
    worker = f"{BUILD}; if [ -e a/inner ]; then rm -rf a/inner; else git init -q a/inner; fi"
    run = repo.run(request("a"), worker)
    assert run.green and "could not be committed" in repo.prompt(run, "a", "attempt-2")


def test_a_sweep_that_breaks_the_check_is_set_aside(repo):
    sweeps = by_lane(
        breaks="echo bad > breaks/out; touch breaks/new",
        strays="touch stray",
        mends="touch mends/fix",
        crashes="exit 7",
    )
    worker = f"if [ $DAO_STEP = sweep ]; then {sweeps}; else {BUILD}; fi"
    run = repo.run(request("breaks", "strays", "mends", "crashes", bug_sweep=True), worker)
    breaks, strays, mends, crashes = run.lanes

    assert run.green and "Hunt for defects" in repo.prompt(run, "mends", "sweep")
    assert mends.changed == ("mends/fix", "mends/out")
    assert "the bug sweep's worker failed: exited with status 7" in crashes.reason
    assert repo.git("show", f"refs/dao/{run.run_id}/breaks/sweep:breaks/out") == "bad"
    for lane in (breaks, strays):
        assert f"set aside as refs/dao/{run.run_id}/{lane.id}/sweep" in lane.reason
        assert repo.git("diff", "--name-only", "main", lane.branch) == f"{lane.id}/out"
        assert repo.git("status", "--porcelain", cwd=repo.worktrees()[lane.id]) == ""


def test_green_branches_are_tried_together(repo):
    repo.commit({"checks/a.sh": "[ ! -e b/out ] || exit 1"})
    run = repo.run(request("a", "b", target("c")), by_lane(c=":"))

    assert statuses(run) == {"a": "green", "b": "green", "c": "red"}
    together = run.integration
    assert (together.lanes, together.merges_cleanly, together.checks_pass) == (
        ("a", "b"),
        True,
        False,
    )
    assert "fail together (a: the check failed" in together.reason
    assert sorted(repo.worktrees()) == ["a", "b", "c"]
