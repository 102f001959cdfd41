"""Records as earlier releases wrote them, with scripted agents. Add to these; never edit one."""

import shutil
from pathlib import Path

from dao_core import get_proposal, list_proposals, verify
from dao_tmux import get_lanes


def thaw(project, sample):
    shutil.copytree(Path(__file__).with_name(sample), project.root / ".dao")
    checked = verify(work_dir=project.root)
    assert checked and [each.problems for each in checked] == [()] * len(checked)
    return checked


def test_a_council_record_of_format_1_opens_whole_and_verifies(project):
    checked = thaw(project, "format-1-council")

    assert (checked[0].replies, checked[0].verdicts) == (8, 2)
    assert [(p.title, p.status) for p in list_proposals(work_dir=project.root)] == [
        ("Cache the build", "approved"),
        ("Drop Python 3.10", "open"),
    ]
    result = get_proposal(1, work_dir=project.root).result
    assert (result.tally.weighted_for, result.tally.approval_score) == (3.5, 64)
    assert [[(turn.vote, turn.attempts) for turn in round.turns] for round in result.rounds] == [
        [("for", 1), ("against", 2), ("abstain", 1)],
        [("for", 1), ("against", 1), ("for", 2)],
    ]
    assert [message.status for message in result.rounds[0].messages] == [
        "delivered",
        "refused",
        "delivered",
        "delivered",
    ]


def test_findings_that_the_first_diff_parser_placed_still_verify(project):
    """Its diff has a date after a space, and a binary file with no git header."""
    [checked] = thaw(project, "format-1-review")
    assert checked.verdicts == 1


def test_a_record_of_format_2_that_two_branches_added_to_opens_whole_and_verifies(project):
    """Proposal 1 had a plain folder for its first run, and was later joined."""
    checked = thaw(project, "format-2-team")

    assert [(each.proposal_id, each.replies) for each in checked] == [(1, 3), (2, 0), (2, 0)]
    joined = get_proposal(1, work_dir=project.root)
    assert (joined.status, joined.result.run) == ("approved", 3)
    assert [(vote.by, vote.position) for vote in joined.votes] == [
        ("bob", "against"),
        ("ann", "for"),
    ]
    twins = [get_proposal(p.name, work_dir=project.root) for p in list_proposals(work_dir=project.root)[1:]]
    assert {(twin.title, twin.dependency_names) for twin in twins} == {
        ("Drop Python 3.10", (joined.name,)),
        ("Pin the linter", (joined.name,)),
    }


def test_two_pushes_and_a_dismissal_open_whole_and_verify(project):
    """One finding was dismissed on the first push, and the other fixed by the second."""
    checked = thaw(project, "format-1-pushes")

    assert [(each.replies, each.verdicts, each.unchecked) for each in checked] == [(5, 2, ()), (6, 1, ())]
    first, second = (get_proposal(id, work_dir=project.root).result for id in (1, 2))
    assert (first.verdict, second.verdict, second.continues) == ("rejected", "approved", 1)
    assert [(f.file, f.status, f.since, f.dismissal and f.dismissal.by) for f in second.findings] == [
        ("app.py", "fixed", "earlier", None),
        ("cache.py", "dismissed", "earlier", "ann"),
    ]


def thaw_lanes(project, sample):
    """The one lane run, and for each record how many of its decisions were worked out again."""
    checked = thaw(project, sample)
    assert [each.unchecked for each in checked] == [()] * len(checked)
    return get_lanes(work_dir=project.root), [each.verdicts for each in checked]


def test_a_plan_that_was_built_merged_and_shipped_opens_whole_and_verifies(project):
    """Lane b depends on lane a."""
    run, verdicts = thaw_lanes(project, "format-1-plan")

    assert (run.green, run.proposal_id, verdicts) == (True, 1, [1, 2])
    a, b = run.lanes
    assert [wave.lanes for wave in run.waves] == [("a",), ("b",)]
    assert (a.base, b.base) == (run.base, a.commit)
    assert [(lane.changed, lane.failed_on_base) for lane in run.lanes] == [
        (("src/a",), True),
        (("src/b",), False),
    ]
    [merge] = run.merges
    assert (merge.branch, merge.lanes) == ("main", {"a": a.commit, "b": b.commit})
    assert (merge.tip[:10], merge.step, run.can_be_merged) == ("4a3827a00c", None, False)
    assert get_proposal(1, work_dir=project.root).status == "executed"
    [draft] = project.events(1, "plan.ended")
    assert '"depends_on": ["a"]' in draft["data"]["answer"]


def test_a_contest_opens_whole_and_verifies(project):
    run, verdicts = thaw_lanes(project, "format-1-contest")

    assert (run.green, run.integration.lanes, verdicts) == (True, ("fine",), [1, 3])
    assert [(lane.id, lane.status) for lane in run.lanes] == [
        ("poor", "green"),
        ("fine", "green"),
        ("broken", "red"),
    ]
    ranked = run.ranking
    labels = {lane: entry.label for entry in ranked.entries for lane in entry.commits}
    assert ranked.places == {labels["fine"]: 1, labels["poor"]: 2}
    assert get_proposal(ranked.proposal_id, work_dir=project.root).result.winner == labels["fine"]


def test_a_fix_and_its_review_open_whole_and_verify(project):
    """The reviewer's own fix mended one finding, and a worker the other."""
    run, verdicts = thaw_lanes(project, "format-1-fix")

    assert (run.green, run.review_id, verdicts) == (True, 1, [1, 2])
    assert [(lane.attempts, lane.changed) for lane in run.lanes] == [(1, ("app.py", "extra"))]
    assert {found.text: found.settled_by for found in run.findings} == {
        "overflow": "verified-fix",
        "encoding": "proof",
    }
    review = get_proposal(1, work_dir=project.root).result
    assert review.verdict == "rejected"
    assert {f.id: f.proof.status for f in review.findings} == {
        found.id: "reproduced" for found in run.findings
    }


def test_a_lane_that_was_built_on_a_worker_opens_whole_and_verifies(project):
    """The cluster's one worker was called `one`. The first attempt failed its check."""
    run, verdicts = thaw_lanes(project, "format-1-cluster-lane")

    assert (run.green, run.can_be_merged, verdicts) == (True, True, [2])
    assert [(lane.attempts, lane.changed) for lane in run.lanes] == [(2, ("a/out",))]
    second = f".dao/record/lanes/{run.run_id}/a/attempt-2/worker-1"
    assert "a/out is not good\nlooked in .\n" in project.read(f"{second}/prompt.md")
    assert project.read(f"{second}/output.md") == "Built on one.\n"
