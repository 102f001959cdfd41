import pytest

import dao_core
from dao_core import UsageError, verify
from dao_tmux import cancel_lanes, create_process_host_adapter, merge_lanes, recover_lanes
from tests.support.lanes_repo import BUILD, request, statuses
from tests.support.project import ballot, votes, wait_until
from tests.support.reviewing import SEAT


def test_a_proposal_must_have_passed_its_gates_and_is_linked_both_ways(repo):
    project, here = repo.project, {"work_dir": repo.root}
    project.write("for", ballot("for", "It halves the wait.", "## Risk Score (1-10)\n2\n"))
    project.write("against", ballot("against", "Mind the stale cache."))
    seats = {"w": "cat for", "x": "cat for", "y": "cat for", "z": "cat against"}
    project.configure(seats=seats, deliberation={"rounds": 1})
    adapter = create_process_host_adapter(repo.root)
    text = "Keep each object file, by the hash of its source."
    dao_core.create_proposal("Cache the build", description=text, criteria=["It is faster"], **here)
    dao_core.handle_dao_deliberate(1, adapter=adapter, **here)
    with pytest.raises(UsageError, match="Proposal 1 is approved"):
        repo.run(request("a"), proposal_id=1)
    dao_core.check_proposal(1, adapter=adapter, **here)

    run = repo.run(request("a"), proposal_id=1)

    assert (run.green, run.proposal_id) == (True, 1)
    assert "(against) Mind the stale cache.\n- (for) It halves the wait." in repo.prompt(run, "a")
    assert f"{text}\n\nIt is accepted if:\n- It is faster" in repo.prompt(run, "a")
    assert run.run_id in project.dao("show", 1, status=0).stdout
    assert dao_core.get_proposal(1, **here).status == "controlled"
    repo.sign_in()
    assert merge_lanes(**here).shipped == 1
    assert dao_core.get_proposal(1, **here).status == "executed"
    assert f"lane run {run.run_id}: ok" in project.dao("verify", status=0).stdout


def test_a_rejection_goes_back_to_the_worker_once(repo):
    no = repo.project.home / "no"
    no.write_text(ballot("against", "It needs polish."))
    seat = f"if grep -q '^+polished'; then {votes('for')}; else cat {no}; fi"
    repo.project.configure(seats={"critic": seat})
    worker = (
        f"{BUILD}; case $DAO_LANE-$DAO_STEP in "
        "fine-*|mended-rework) echo polished >> $DAO_LANE/out;; "
        "stubborn-rework) echo same >> stubborn/out;; esac"
    )
    run = repo.run(request("fine", "mended", "stubborn"), worker, review=True)

    assert statuses(run) == {"fine": "green", "mended": "green", "stubborn": "red"}
    assert [len(lane.reviews) for lane in run.lanes] == [1, 2, 2]
    assert "It needs polish." in repo.prompt(run, "mended", "rework")
    assert run.lanes[2].reason.endswith("is rejected")
    assert all(each.ok for each in dao_core.verify(work_dir=repo.root))
    assert verify(work_dir=repo.root)[-1].ok


def test_a_review_needs_a_council_that_can_sit_and_a_failed_one_is_no_approval(repo):
    repo.project.configure(seats={"critic": "no-such-agent"})
    with pytest.raises(UsageError, match=r"--review: .*no-such-agent"):
        repo.run(request("a"), review=True)
    repo.project.configure(seats={"critic": "exit 1"})
    [lane] = repo.run(request("a"), review=True).lanes
    assert lane.status == "red" and lane.reason.endswith("is undecided")


def killed_while_reviewing(repo):
    seat = f"echo x >> ~/sitting; until [ -e ~/go ]; do sleep 0.05; done; {votes('for')}"
    repo.project.configure(seats={"critic": seat})
    coordinator = repo.project.spawn(*repo.arguments(request("a")), "--review")
    wait_until((repo.project.home / "sitting").exists)
    coordinator.kill()
    coordinator.wait()


def test_cancelling_a_killed_run_ends_its_council_too(repo):
    killed_while_reviewing(repo)
    assert cancel_lanes(work_dir=repo.root).status == "cancelled"
    assert repo.processes() == []


def test_a_review_that_was_cut_off_is_not_paid_for_twice(repo):
    killed_while_reviewing(repo)
    (repo.project.home / "go").touch()
    assert recover_lanes(work_dir=repo.root).green
    assert (repo.project.home / "sitting").read_text() == "x\n"


def test_where_findings_decide_the_worker_is_told_what_stands(repo):
    agents = [{"id": id, "command": SEAT} for id in "xy"]
    repo.project.configure(seats={"unused": "no-such-agent"}, review={"agents": agents})
    worker = f"{BUILD}; [ $DAO_STEP = rework ] && echo safe > a/code || echo BUG > a/code"
    run = repo.run(request("a"), worker, review=True)

    assert statuses(run) == {"a": "green"}
    assert "[high, must be mended] a/code:1 The name" in repo.prompt(run, "a", "rework")
    result = dao_core.get_proposal(2, work_dir=repo.root).result
    assert (result.continues, [finding.status for finding in result.findings]) == (1, ["fixed"])
    assert all(each.ok for each in verify(work_dir=repo.root))
