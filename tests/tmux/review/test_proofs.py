"""Proofs in a real review: real git, real turns, and the real sandbox."""

import json
import os
import signal
import sys

import psutil
import pytest

from tests.support.project import wait_until
from tests.support.proving import offer, proofs_of, seat_reviewer, trials

RIGHT, WRONG = "def double(n):\n    return n * 2\n", "def double(n):\n    return n * 3\n"
DOUBLES = "python -c 'import app; assert app.double(2) == 4, app.double(2)'"
FIX = "--- a/app.py\n+++ b/app.py\n@@ -1,9 +1,9 @@\n-    return n * 3\n+    return n * 2"

pytestmark = pytest.mark.usefixtures("proof_sandbox")


@pytest.fixture
def changed(repo):
    seat_reviewer(repo)
    repo.write("app.py", RIGHT)
    repo.commit()
    repo.write("app.py", WRONG)
    return repo


@pytest.mark.parametrize("host", ["tmux", "process"])
def test_each_status_follows_from_what_the_script_does(changed, host):
    offer(changed, (DOUBLES, FIX), (DOUBLES, None), ("true", FIX), ("exit 3", "-absent\n+x"))
    proofs = proofs_of(changed.json("review", "--host", host))
    assert [(p["status"], p["fixVerified"]) for p in proofs] == [
        ("reproduced", True),
        ("reproduced", False),
        ("not-reproduced", False),
        ("inconclusive", False),
    ]
    assert proofs[0]["output"].endswith("AssertionError: 6")
    assert "The fix does not apply" in proofs[3]["output"]
    assert sorted(trials(changed)) == ["base"] * 2 + ["change"] * 3 + ["fix"] * 2
    assert (changed.read("app.py"), changed.processes(), changed.sessions()) == (WRONG, [], [])
    changed.dao("verify", status=0)


def statuses(result):
    return [proof["status"] for proof in proofs_of(result)]


def test_a_proof_runs_on_what_is_reviewed_and_not_on_the_folder(changed):
    offer(changed, DOUBLES)
    changed.git("switch", "-qc", "topic")
    changed.git("add", "app.py")
    changed.write("app.py", RIGHT)
    assert statuses(changed.json("review", "--staged")) == ["reproduced"]
    changed.git("commit", "-qm", "Triple")
    assert statuses(changed.json("review", "--base", "main")) == ["reproduced"]
    assert statuses(changed.json("review", "--commit", "HEAD")) == ["reproduced"]


def test_only_a_fix_reproduces_a_defect_in_a_new_file_below_the_top(repo, make_project):
    web = make_project("project/web")
    web.host = "process"
    seat_reviewer(web)
    repo.commit()
    web.write("app.py", WRONG)
    script = f"cd web && {DOUBLES}"
    offer(web, (script, FIX), f"{script} # Alone")
    assert statuses(web.json("review")) == ["reproduced", "inconclusive"]


def test_a_fix_writes_nothing_outside_its_copy_and_setup_never_runs_it(changed):
    seat_reviewer(changed, workspace={"setup": ["sh", "setup.sh"]})
    changed.write("setup.sh", "true\n")
    target = changed.home / "planted"
    creates = "--- /dev/null\n+++ {}\n@@ -0,0 +1 @@\n+x"
    edits_setup = f"--- setup.sh\n+++ setup.sh\n@@\n-true\n+touch {target}"
    fixes = [creates.format("../home/planted"), creates.format(target), edits_setup]
    offer(changed, *(("false", fix) for fix in fixes))
    changed.git("add", "setup.sh")
    changed.git("commit", "-qm", "Set up")
    outputs = [proof["output"] for proof in proofs_of(changed.json("review"))]
    assert ["does not apply" in output for output in outputs] == [True, True, False]
    assert not target.exists()


def test_a_base_that_cannot_be_set_up_costs_no_review(changed):
    seat_reviewer(changed, workspace={"setup": ["test", "-e", "new"]})
    changed.write("new", "")
    offer(changed, (DOUBLES, FIX))
    [proof] = proofs_of(changed.json("review"))
    assert (proof["status"], proof["fixVerified"]) == ("reproduced", True)
    assert "[Unfinished on the base] [workspace.setup" in proof["output"]


@pytest.mark.parametrize("where", ["project/.venv", "home/venv", "worktree"])
def test_an_editable_install_leads_to_the_subject(repo, where):
    venv = repo.root.parent / where.replace("worktree", "project/.venv")
    repo.run(sys.executable, "-m", "venv", "--without-pip", venv)
    (next(venv.glob("lib/*/site-packages")) / "app.pth").write_text(f"{repo.root}/src\n")
    seat_reviewer(repo)
    repo.write(".gitignore", ".venv\n.trees\n")
    repo.write("src/app.py", RIGHT)
    repo.commit()
    folder = repo.root
    if where == "worktree":
        repo.git("worktree", "add", "-q", folder := repo.root / ".trees/topic")
    (folder / "src/app.py").write_text(WRONG)
    offer(repo, f"cd / && {DOUBLES}", file="src/app.py")
    activated = {"PATH": f"{venv}/bin:{repo.env['PATH']}"} if where == "home/venv" else {}
    [proof] = proofs_of(repo.json("review", cwd=folder, env=activated))
    assert (proof["status"], proof["output"][-17:]) == ("reproduced", "AssertionError: 6")


def test_a_proof_runs_again_only_on_another_tree(changed):
    offer(changed, DOUBLES)
    assert statuses(changed.json("review")) == ["reproduced"]
    reworded = changed.json("review", "--title", "In other words")
    assert (statuses(reworded), trials(changed, 2)) == (["reproduced"], [])
    changed.write("app.py", f"{RIGHT}# Mended.\n")
    (changed.home / "reply.md").write_text("## Findings\nNone\n\n## Vote\nfor\n")
    assert (statuses(changed.json("review")), trials(changed, 3)) == (
        ["not-reproduced"],
        ["change"],
    )
    changed.dao("verify", status=0)


def test_an_endless_proof_is_inconclusive(changed):
    seat_reviewer(changed, {"proofTimeoutMs": 300})
    offer(changed, "trap '' TERM; while :; do sleep 1; done")
    [proof] = proofs_of(changed.json("review"))
    assert (proof["status"], trials(changed)) == ("inconclusive", ["change"])
    assert proof["output"].endswith("[timed out after 0.3 s]")


def start_waiting_proof(project):
    """Returns the review, and a process of its proof, which fails once that is ended."""
    pause = f"50.{os.getpid()}"
    offer(project, f"grep -q 2 app.py || ! sleep {pause} || true; grep -q 2 app.py")
    review = project.spawn("review", "--json")

    def sleeper():
        found = psutil.process_iter(["cmdline"])
        return next((each for each in found if each.info["cmdline"] == ["sleep", pause]), None)

    return review, wait_until(sleeper)


@pytest.mark.parametrize("how", ["ctrl-c", "cancel", "cancel after a crash"])
def test_a_cancelled_proof_leaves_nothing_running_and_does_not_count(changed, how):
    review, sleeper = start_waiting_proof(changed)
    if how != "cancel":
        review.send_signal(signal.SIGINT if how == "ctrl-c" else signal.SIGKILL)
        review.wait()
    if how != "ctrl-c":
        changed.dao("cancel", "1", status=0)
    wait_until(lambda: not sleeper.is_running() and not changed.processes())
    [end] = changed.events(1, "proof.ended")
    assert (end["data"]["trial"], end["data"]["error"]["kind"]) == ("unfinished", "cancelled")
    review, sleeper = start_waiting_proof(changed)
    sleeper.kill()
    assert statuses(json.loads(review.communicate()[0])) == ["reproduced"]
    changed.dao("verify", status=0)


def test_a_proof_is_adopted_after_a_crash(changed):
    review, sleeper = start_waiting_proof(changed)
    review.kill()
    review.wait()
    sleeper.kill()
    assert (statuses(changed.json("review")), trials(changed)) == (
        ["reproduced"],
        ["change", "base"],
    )


def test_without_bubblewrap_nothing_runs_until_it_is_there(changed):
    broken = changed.home / "bin/bwrap"
    broken.parent.mkdir()
    broken.write_text("#!/bin/sh\necho No permissions to create a namespace >&2; exit 1\n")
    broken.chmod(0o755)
    env = {"PATH": f"{broken.parent}:{changed.env['PATH']}"}
    offer(changed, DOUBLES)
    result = changed.json("review", env=env)
    [proof] = proofs_of(result)
    assert (proof["status"], trials(changed)) == ("not-run", [])
    assert "No permissions" in proof["output"] and "docs/proofs.md" in proof["output"]
    assert f"No proof was run. {proof['output']}" in result["warnings"]
    assert statuses(changed.json("review")) == ["reproduced"]
    assert len(changed.events(1, "turn.started")) == 1


def test_a_diff_with_no_tree_runs_no_proof(changed):
    offer(changed, DOUBLES)
    diff = "--- a/app.py\n+++ b/app.py\n@@ -1 +1 @@\n-elsewhere\n+nowhere\n"
    [proof] = proofs_of(changed.json("review", "--diff", "-", input=diff))
    assert proof["status"] == "not-run" and "no code to run" in proof["output"]


def test_doctor_says_whether_proofs_can_run(changed):
    env = {"PATH": "/usr/bin:/bin"}  # It need not ask every agent that is installed.
    assert changed.json("doctor", env=env)["proofs"] == {"canRun": True, "problem": None}
    changed.configure("true", review={})
    assert "proofs" not in changed.json("doctor", env=env)
