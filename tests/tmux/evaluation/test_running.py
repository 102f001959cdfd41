import json
import shutil
import threading

import pytest

import dao_core as dao
from dao_tmux.evaluation.api import plan_evaluation
from dao_tmux.review.repository import Repository
from tests.support.evaluating import Evaluating, as_the_line_says, case, write_cases

ONE, TWO = case("one", "x = 1  # seen:a seen:b"), case("two", "x = 2", is_defect=False)


@pytest.fixture
def evaluating(project):
    return Evaluating(project)


def counts(figures):
    return figures.caught, figures.missed, figures.false_alarms


def problems(project):
    return [p.message for found in dao.verify(work_dir=project.root) for p in found.problems]


def test_seats_of_known_skill_get_their_figures(evaluating, project):
    write_cases(
        project,
        case("all", "x  # seen:a seen:b seen:c"),
        case("lone", "x  # seen:a"),
        case("talkedOut", "x  # refuted seen:a"),
        case("edge", "x  # off:b:3"),
        case("beyond", "x  # off:b:4"),
        case("crash", "x  # fail:c"),
        case("quiet", "x  # minor:a", is_defect=False),
        case("alarm", "x  # seen:b seen:c", is_defect=False),
        case("calmed", "x  # refuted seen:c", is_defect=False),
    )
    evaluation = evaluating.run()
    seats = {seat.agent_id: counts(seat) for seat in evaluation.seats}
    assert seats == {"a": (3, 3, 0), "b": (2, 4, 1), "c": (1, 4, 2)}
    assert counts(evaluation.council) == (3, 3, 1)
    steps = {step.step: (step.caught, step.false_alarms) for step in evaluation.steps}
    assert steps == {"reported": (4, 2), "agreed": (1, 1), "proved": (1, 1), "examined": (3, 1)}
    assert problems(project) == []
    assert dao.list_proposals(work_dir=project.root) == []
    assert dao.get_stats(work_dir=project.root).seats == ()
    [run] = dao.get_status(work_dir=project.root).runs
    assert run.detail == "9 of 9 scored: 3 of 6 defects caught, 1 false alarm"


def test_nothing_is_paid_for_twice(evaluating, project):
    write_cases(project, ONE)
    first = evaluating.run()
    assert evaluating.asked == "a1 b1 c1"
    assert (evaluating.run(), evaluating.asked) == (first, "")

    write_cases(project, TWO, ONE)
    assert evaluating.run().id.startswith("eval-2-")
    assert evaluating.asked == "a1 b1 c1"

    write_cases(project, TWO, ONE | {"defects": [{"file": "one.py", "line": 1}]})
    assert (counts(evaluating.run().council), evaluating.asked) == ((0, 1, 0), "")

    write_cases(project, ONE)
    evaluating.seat({"a": {}, "c": {"command": "another model"}, "d": {}})
    estimates = []
    other = evaluating.run(on_estimate=estimates.append)
    assert evaluating.asked == "c1 c2 d1 d2"
    assert [(each.turns, each.turns_reused) for each in estimates] == [(2, 1)]
    assert [seat.caught for seat in other.seats] == [1, 0, 0]

    evaluating.run(fresh=True)
    assert evaluating.asked == "a1 c1 c2 d1 d2"
    shutil.rmtree(project.root / ".dao/record/eval" / first.id)
    assert problems(project) == []


def test_a_fresh_run_of_another_council_loses_no_reply_of_the_first(evaluating, project):
    write_cases(project, TWO)
    first = evaluating.run()
    evaluating.seat("d")
    evaluating.run(fresh=True)
    evaluating.seat("abc")
    assert (evaluating.run(), evaluating.asked) == (first, "")
    write_cases(project, TWO | {"origin": "clean"})
    assert (evaluating.run().cases[0].origin, evaluating.asked) == ("clean", "")


def test_a_committed_file_of_cases_is_in_no_checkout_wherever_it_is(evaluating, project):
    project.write("bench/mine.jsonl", json.dumps(ONE | {"id": 7}))
    project.commit()
    plan = plan_evaluation(
        "bench/mine.jsonl", None, None, project.root, fresh=False, retry_failed=False
    )
    [trial] = plan.trials
    files = Repository.around(project.root).listing("ls-tree", "-r", trial.draft.review.tree)
    assert [name for name in ("one.py", "mine.jsonl") if name in str(files)] == ["one.py"]
    assert trial.case.id == "7"


def test_only_failed_seats_are_asked_again_and_only_on_request(evaluating, project):
    write_cases(project, ONE, TWO)

    def c_is_down(seat, round, attempt, prompt):
        is_down = seat == "c" and "two.py" in prompt
        return {"exit_status": 1} if is_down else as_the_line_says(seat, round, attempt, prompt)

    assert not evaluating.run(c_is_down).cases[1].seats["c"].answered
    evaluating.run()
    assert evaluating.asked == ""
    assert all(each.seats["c"].answered for each in evaluating.run(retry_failed=True).cases)
    assert evaluating.asked == "c1"
    evaluating.run(retry_failed=True)
    assert evaluating.asked == ""


@pytest.mark.parametrize("seats_before", ["", "ab"])
def test_a_stop_after_any_event_resumes_to_the_same_figures(evaluating, project, seats_before):
    write_cases(project, ONE, TWO)
    if seats_before:
        evaluating.seat(seats_before)
        evaluating.run()
        evaluating.seat("abc")
    paid = []
    for _ in range(60):
        stop = threading.Event()

        def stop_after_progress(case, event, stop=stop):
            if event.type not in ("eval.resumed", "run.resumed"):
                stop.set()

        try:
            evaluation = evaluating.run(stop=stop, on_event=stop_after_progress)
            break
        except dao.Interrupted:
            assert problems(project) == []
        finally:
            paid += evaluating.asked.split()
    assert counts(evaluation.council) == (1, 0, 0)
    assert sorted(paid) == [f"{s}1" for s in "aabbcc" if s not in seats_before]


def test_a_budget_stops_between_cases_and_a_higher_one_goes_on(evaluating, project):
    def for_a_dollar(*turn):
        result = {"type": "result", "session_id": "1", "total_cost_usd": 1}
        return json.dumps(result | {"result": as_the_line_says(*turn)})

    evaluating.seat({"a": {"agent": "claude"}}, deliberation={"ballots": "any"})
    write_cases(project, *(case(f"c{n}", "x  # seen:a") for n in range(5)))
    assert (evaluating.run(for_a_dollar, budget_usd=0).status, evaluating.asked) == ("stopped", "")
    stopped = evaluating.run(for_a_dollar, budget_usd=2.5)
    assert (stopped.paid.cost_usd, stopped.council.caught) == (2, 2)
    assert "does not cover 3 more cases" in stopped.stopped
    done = evaluating.run(for_a_dollar, budget_usd=5)
    assert (done.id, done.status, done.paid.cost_usd) == (stopped.id, "finished", 5)

    evaluating.seat({seat: {"agent": "claude"} for seat in "ab"}, deliberation={"ballots": "any"})
    write_cases(project, case("c0", "x  # seen:a"))
    wider = evaluating.run(for_a_dollar)
    assert (wider.paid.cost_usd, wider.council.usage.cost_usd) == (2, 3)


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"base": "0" * 40}, "git knows no commit"),
        ({"diff": "--- a/gone.py\n+++ b/gone.py\n@@ -1 +1 @@\n-a\n+b\n"}, "does not apply"),
        ({"defects": [{"file": "src/one.py", "line": 1}]}, "the change leaves no such file"),
        ({"defects": [{"file": "one\0.py", "line": 1}]}, "the change leaves no such file"),
        ({"defects": [{"file": "one.py", "line": 14}]}, "the change leaves it 10 lines"),
        ({"diff": TWO["diff"], "defects": []}, "are the same change"),
    ],
)
def test_a_bad_case_is_named_before_anyone_is_paid(evaluating, project, changes, said):
    write_cases(project, TWO, ONE | changes)
    with pytest.raises(dao.UsageError, match=f'"one".*{said}'):
        evaluating.run()
    assert evaluating.asked == ""
    assert not (project.root / ".dao/record/eval").exists()
    assert "scratch" not in project.git("status", "--porcelain", "--untracked-files=all")


def test_a_base_that_git_lacks_is_made_again_from_where_it_leads(evaluating, project):
    project.write("one.py", "pass\n" * 9 + "x = 1  # seen:a seen:b\n")
    write_cases(project, ONE | {"base": "0" * 40, "leadsTo": project.commit()})
    assert counts(evaluating.run().council) == (1, 0, 0)


def test_verify_works_each_score_out_again(evaluating, project):
    write_cases(project, ONE)
    folder = project.root / ".dao/record/eval" / evaluating.run().id
    log = folder / "events.jsonl"
    *before, scored, _ = log.read_text().splitlines(keepends=True)
    log.write_text("".join(before) + scored.replace('"caught":[]', '"caught":[0]'))
    (folder / "seal").unlink()
    assert problems(project) == ["event 3: the review of case one does not give its score"]
    log.write_text("".join([*before, scored]))
    shutil.rmtree(folder / "proposal")
    assert "is not the review that was scored" in problems(project)[0]


def test_a_damaged_review_is_not_used_again(evaluating, project):
    write_cases(project, ONE)
    folder = project.root / ".dao/record/eval" / evaluating.run().id
    min(folder.rglob("output.md")).write_text("Something else")
    write_cases(project, ONE | {"id": "renamed"})
    evaluating.run()
    assert evaluating.asked == "a1 b1 c1"
