import json

from tests.support.evaluating import case, write_cases
from tests.support.project import wait_until
from tests.support.reviewing import SEAT

SPY = f"""{{ env; git log --all --format='commit %s'; git for-each-ref; find . -not -path './.git/*'
git cat-file --batch-all-objects --batch; }} >~/seen 2>&1; tee -a ~/seen | {SEAT}"""


def test_no_answer_reaches_a_seat(project):
    project.configure(seats={"spy": SPY, "tests": {"check": ["false"]}})
    project.write("kept.py", "pass\n")
    project.write(".dao/eval/cases.jsonl", "SECRET of an earlier file of cases")
    project.write("bench/other.jsonl", json.dumps(case("other", "BUG") | {"note": "SECRET"}))
    project.write("data.jsonl", '{"defects": 3}\n{"base": 1, "diff": 2}\n')
    base = project.commit("SECRET message of the base")
    project.write("test_fix.py", "SECRET test")
    project.commit("SECRET message of the fix")
    project.git("tag", "SECRET")
    write_cases(project, case("one", "BUG") | {"id": "SECRET", "note": "SECRET", "base": base})
    ran = project.dao("eval", "run", "--json", status=0)
    assert ran.stderr.startswith("Evaluating 1 case for 1 seat.\nIt takes 1 blind turn, with ")
    assert "[1/1] case SECRET: caught" in ran.stderr
    assert json.loads(ran.stdout)["council"]["caught"] == 1
    seen = (project.home / "seen").read_text(errors="replace")
    assert "./kept.py" in seen and "./one.py" in seen and seen.count("commit Base") == 1
    assert "./data.jsonl" in seen
    assert "SECRET" not in seen and base not in seen and "test_fix" not in seen
    assert project.git("for-each-ref", "refs/dao") == ""
    assert (project.sessions(), list(project.root.glob(".dao/tmux/*"))) == ([], [])


def test_a_killed_evaluation_is_watched_adopted_and_cancelled(project):
    project.configure(seats=dict.fromkeys("ab", SEAT))
    project.commit()
    write_cases(project, case("one", "BUG"), case("two", "pass", is_defect=False))
    assert project.json("eval", "run", "--dry-run")["cost"]["turns"] == 4
    assert not (project.root / ".dao/record/eval").exists()

    def asked():
        path = project.home / "asked"
        return sorted(path.read_text().split()) if path.exists() else []

    hold = project.home / "hold-b"
    hold.touch()
    run = ("eval", "run", "--fail-on", "medium")
    running = project.spawn(*run)
    wait_until(lambda: asked() == ["a1", "a1", "b1", "b1"])
    assert "is being run" in project.dao("eval", "run", status=2).stderr
    assert "Left alone" in project.dao("clean", status=0).stderr
    wait_until(lambda: project.dao("logs", "eval-1").stdout.count("It was read.") == 2)
    running.kill()
    running.wait()
    assert "dao eval run .dao/eval/cases.jsonl --fail-on medium" in project.dao("status").stdout
    hold.unlink()
    resumed = project.dao(*run, "--json", status=0)
    assert "0 blind turns, with 0 bytes of prompts, and at most 8 more" in resumed.stderr
    assert json.loads(resumed.stdout)["council"]["caught"] == 1
    assert asked() == ["a1", "a1", "b1", "b1"]
    page = project.dao("report", "eval-1", "--format", "html", status=0).stdout
    assert "Case one" in page and "The name reaches a shell unquoted" in page

    hold.touch()
    running = project.spawn("eval", "run", "--fresh")
    wait_until(lambda: len(asked()) == 8)
    assert "is stopped" in project.dao("eval", "cancel", status=0).stdout
    assert (running.wait(), project.processes()) == (130, [])
    assert len(project.json("verify", status=0)["evaluations"]) == 2
