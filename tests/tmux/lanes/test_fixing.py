"""From a review's findings to checked work: real git, real turns, and the real sandbox."""

import sys

import pytest

from dao_core import UsageError, handle_dao_deliberate, verify
from dao_core.lanes.events import Judgement
from dao_core.lanes.journals import open_run
from dao_core.lanes.merging import commit_message
from dao_core.workspace import Workspace
from dao_tmux import create_process_host_adapter, fix, merge_lanes, propose_review, retry_lane
from dao_tmux.hosts.local import LocalHost
from tests.support import finding_seat
from tests.support.proving import offer, seat_reviewer

FIX = "--- a/app.py\n+++ b/app.py\n@@ -1,9 +1,9 @@\n-bad\n+good"
PROOF = "grep -q good app.py || { echo app is not good; exit 1; }"
# It leaves a mark only if it is run outside the sandbox.
SECOND_PROOF = "touch {home}/escaped 2>/dev/null; test -e extra || {{ echo no extra; exit 1; }}"


@pytest.fixture
def project(project, monkeypatch):
    monkeypatch.delenv("XDG_STATE_HOME", raising=False)
    for name, value in project.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(project.root)
    project.host = "process"
    seat_reviewer(project)
    project.write("app.py", "old\n")
    project.commit()
    project.write("app.py", "bad\n")
    return project


def review(**options):
    proposal, config = propose_review(**options)
    host = create_process_host_adapter()
    return handle_dao_deliberate(proposal.id, adapter=host, config=config)


def worker(project, *scripts):
    """It runs one script in each attempt, and keeps its prompts."""
    cases = " ".join(f"{n}) {script};;" for n, script in enumerate(scripts, 1))
    keep = f"cp $0 {project.home}/prompt-$DAO_ATTEMPT"
    return ["sh", "-c", f"{keep}; case $DAO_ATTEMPT in {cases} esac", "{prompt_file}"]


def prompt(project, attempt):
    return (project.home / f"prompt-{attempt}").read_text()


def settled(run):
    return {found.text: found.settled_by for found in run.findings}


def problems():
    return [problem.message for found in verify() for problem in found.problems]


def examiners(project, **keys):
    seat = f"{sys.executable} -S {finding_seat.__file__}"
    project.configure(seats={"a": seat, "b": seat}, review={}, **keys)
    project.write("app.py", "old\n")
    project.commit()
    project.write("app.py", "BUG\n")
    project.write("other.py", "harmless\n")


@pytest.mark.usefixtures("proof_sandbox")
def test_a_verified_fix_needs_no_agent_but_obeys_the_scope_and_the_check(project, monkeypatch):
    monkeypatch.setattr("dao_tmux.lanes.preparation.installed_workers", lambda *_: [])
    offer(project, (PROOF, FIX))
    assert project.dao("review", status=1).stdout.endswith("dao fix 1\n")
    red = fix(scope=["docs"], check="false")
    assert (red.green, red.lanes[0].attempts) == (False, 0)
    for cause in ("outside its scope: app.py", "the check failed", "no agent is installed"):
        assert cause in red.lanes[0].reason
    run = fix()
    assert (run.green, settled(run)) == (True, {"overflow": "verified-fix"})
    assert project.git("show", f"{run.base}:app.py", f"{run.lanes[0].commit}:app.py") == "bad\ngood"
    assert project.read("app.py") == "bad\n"
    state = open_run(Workspace.find(), run.run_id).state
    message = commit_message(state, state.lanes["fix"], [], checked_again=False)
    assert "\n\n- app.py: overflow\n\n" in message
    assert project.json("show", "1")["laneRuns"] == [red.run_id, run.run_id]
    assert "is settled: its proof passes" in project.dao("lanes", "status", run.run_id).stdout
    assert (problems(), project.processes()) == ([], [])


@pytest.mark.usefixtures("proof_sandbox")
def test_a_worker_goes_on_from_the_verified_fixes_until_every_proof_passes(project):
    second = SECOND_PROOF.format(home=project.home)
    project.write("extra", "")
    project.write("app.py", "good\n")
    project.commit()
    project.git("switch", "-qc", "topic")
    project.git("rm", "-q", "extra")
    project.write("app.py", "bad\n")
    project.commit()
    offer(project, (PROOF, FIX), second)
    review(base="main")
    run = fix(command=worker(project, "touch other", "touch extra"))
    assert (run.green, run.base) == (True, project.git("rev-parse", "HEAD"))
    assert settled(run) == {"overflow": "verified-fix", "encoding": "proof"}
    assert second in prompt(project, 1)
    assert 'result="failed">\nno extra\n' in prompt(project, 2)
    assert not (project.home / "escaped").exists()
    assert problems() == []

    journal = open_run(Workspace.find(), run.run_id)
    green = journal.state.lanes["fix"].last_judged
    first = next(iter(green.proofs.values()))
    with journal.claim("Forging"):
        journal.emit_sealed(green.model_copy(update={"proofs": dict.fromkeys(green.proofs, first)}))
    assert ["does not follow" in each for each in problems()] == [True]


def test_the_examiners_settle_a_finding_with_no_proof_and_the_change_is_not_pushed(project):
    examiners(project)
    [found] = review().findings
    steps = ("echo fine >app.py; echo BUG >.new", "rm .new")
    run = fix(command=worker(project, *steps), check="true")
    assert (run.green, [f.settled_by for f in run.findings]) == (True, ["examiners"])
    assert f'<swarm-finding id="{found.id}"' in prompt(project, 1)
    assert "something new that blocks" in prompt(project, 2)
    assert 'place=".new:1"' in prompt(project, 2)
    assert "harmless" not in (project.folder(2) / "run-1/round-1/a/attempt-1/prompt.md").read_text()
    latest = project.json("findings")
    assert (latest["proposalId"], latest["findings"][0]["status"]) == (1, "confirmed")
    assert problems() == []

    journal = open_run(Workspace.find(), run.run_id)
    red, green = journal.state.lanes["fix"].judgements.values()
    forged = Judgement(**dict(red) | {"green": True, "examined": green.examined})
    with journal.claim("Forging"):
        journal.emit_sealed(forged)
    assert ["does not follow" in each for each in problems()] == [True]


def test_failed_examiners_are_not_green_and_a_mild_finding_is_asked(project):
    examiners(project)
    assert review(fail_on="critical").findings[0].status == "confirmed"
    for seat in "ab":
        (project.home / f"fail-{seat}").touch()
    run = fix(command=worker(project, "echo old >app.py; rm other.py"), attempts=1)
    assert (run.green, run.findings[0].settled_by) == (False, None)
    for seat in "ab":
        (project.home / f"fail-{seat}").unlink()
    again = retry_lane("fix")
    assert (again.green, again.lanes[0].attempts) == (True, 1), again.lanes[0].reason
    assert problems() == []


@pytest.mark.usefixtures("proof_sandbox")
def test_with_no_sandbox_no_proof_is_run_and_silence_settles_nothing(project, monkeypatch):
    offer(project, (PROOF, FIX))
    review()
    monkeypatch.setattr(LocalHost, "proof_problem", lambda self: "There is no sandbox.")
    (project.home / "reply.md").write_text("## Reasoning\nIt was read.\n\n## Vote\nfor\n")
    warnings = []
    run = fix(command=["true"], attempts=1, on_warning=warnings.append)
    assert "goes to the examiners" in warnings[0]
    assert (run.green, settled(run)) == (False, {"overflow": None})
    turns = open_run(Workspace.find(), run.run_id).state.turns.values()
    assert [turn.start.role for turn in turns] == ["worker"]


def test_what_cannot_be_fixed_is_refused_with_its_cause(project):
    def refusal(*ids):
        with pytest.raises(UsageError) as raised:
            fix(*ids, command=["true"])
        return str(raised.value)

    assert "There is no review yet" in refusal()
    offer(project, (None, None))
    propose_review()
    assert "has not ended" in refusal()
    [found] = review().findings
    project.git("prune", "--expire=now")
    assert "git no longer has the files" in refusal()
    project.dao("dismiss", found.id, "--reason", "It is meant.", "--by", "Ada", status=0)
    assert "no confirmed finding" in refusal()
    foreign = "--- a/absent.py\n+++ b/absent.py\n@@ -1 +1 @@\n-x\n+y\n"
    assert "does not apply" in refusal(review(diff=foreign).proposal_id)
    project.configure(seats={"a": f"cat {project.home}/reply.md"})
    assert "Votes decided" in refusal(review().proposal_id)


def test_a_merge_says_when_the_branch_lacks_the_reviewed_change(project):
    examiners(project)
    review()
    assert fix(command=worker(project, "echo good >app.py")).green
    project.git("stash", "-q")
    (project.root / "other.py").unlink()
    without = merge_lanes()
    assert without.status == "conflict"
    assert "lacks the reviewed change to app.py" in without.notes[0]
    project.git("stash", "pop", "-q")
    project.write("other.py", "harmless\n")
    project.commit()
    merged = merge_lanes()
    assert (merged.status, merged.notes) == ("merged", ())
