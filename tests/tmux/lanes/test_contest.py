"""Several agents on one task, and the council that ranks what they made."""

import json
import sys

import pytest

from dao_core import UsageError, verify
from dao_core.lanes.contest import masked
from dao_core.lanes.events import Ranked
from dao_core.lanes.journals import open_run
from dao_core.lanes.report import next_steps, report_of
from dao_core.workspace import Workspace
from dao_tmux import build, cancel_lanes, recover_lanes, retry_lane
from tests.support.project import wait_until

JUDGE = r"""
import re, sys
prompt = sys.stdin.read()
changes = re.findall(r"^# (Change .)$.*?^\+quality (\d)", prompt, re.M | re.S)
best_first = sorted(changes, key=lambda change: change[1], reverse=True)
print("## Ranking", *(f"{n}. {c[0]}" for n, c in enumerate(best_first, 1)), sep="\n")
print("\n## Vote\nfor\n\n## Reasoning\nIt was weighed.")
"""
CHECK = "grep -q quality app"


def enter(repo, seat="", more="", **scripts):
    """Each script is an agent. `seat` is what the one judge does first."""
    judge = repo.project.home / "judge.py"
    judge.write_text(JUDGE)
    seats = {"judge": f"echo x >>~/sat; {seat or ':'}; {sys.executable} -S {judge}"}
    seats["tests"] = {"check": ["false"], "veto": True}
    repo.project.configure(seats=seats, deliberation={"rounds": 1})
    agents = (
        f'[{name}]\ncommand = "sh"\nargs = {json.dumps(["-c", script])}\n'
        for name, script in scripts.items()
    )
    repo.project.write(".dao/agents.toml", "".join(agents) + more)


def contest(repo, agents):
    return build("Write", check=CHECK, agent=agents, attempts=1, host="process", work_dir=repo.root)


def is_sound(repo):
    return all(found.ok for found in verify(work_dir=repo.root))


def test_the_best_green_change_wins_unnamed_and_a_retry_is_ranked_again(repo):
    enter(
        repo,
        ada="echo quality 1 >app",
        bob="echo quality 2 by Bob >app; seq 50000 >bob.txt",
        cyd="echo broken >app",
    )
    run = contest(repo, "ada, bob,ada,cyd")

    assert [wave.lanes for wave in run.waves] == [("ada", "bob", "ada-2", "cyd")]
    assert run.green and run.integration.lanes == ("bob",)
    assert run.integration.commit == run.lanes[1].commit
    assert "Place 2: ada = ada-2" in report_of(run)
    assert [list(entry.commits) for entry in run.ranking.entries if entry.cut] == [["bob"]]
    [prompt] = [p.read_text() for p in repo.root.glob(".dao/record/proposal/*/**/prompt.md")]
    assert "+quality 2 by [author]" in prompt and "[Cut: " in prompt
    assert not [word for word in ("ada-2", "bob", "cyd", run.run_id) if word in prompt.lower()]

    (repo.worktrees()["cyd"] / "app").write_text("quality 3\n")
    run = retry_lane("cyd", work_dir=repo.root)
    assert (run.ranking.winner, run.ranking.proposal_id) == ("cyd", 2)
    diff = repo.project.dao("lanes", "diff").stdout
    assert [line for line in diff.splitlines() if "winner" in line] == ["# cyd: green, winner"]
    assert "Place 1: cyd (Change " in repo.project.dao("lanes", "status").stdout
    assert is_sound(repo)

    repo.project.dao("lanes", "merge", "--branch", "won", status=0)
    assert repo.git("show", "won:app") == "quality 3"

    forged = Ranked(**dict(run.ranking) | {"winner": "ada"})
    open_run(Workspace(repo.root)).emit_sealed(forged)
    assert not is_sound(repo)


def test_a_council_that_fails_picks_nobody_and_one_change_needs_none(repo):
    enter(repo, "exit 1", ada="echo quality 1 >app", bob="echo quality 2 >app")
    run = contest(repo, ["ada", "ada"])
    assert (run.green, run.ranking.winner, run.ranking.proposal_id) == (True, "ada", None)

    run = contest(repo, "ada,bob")
    assert (run.green, run.integration, run.ranking.places) == (False, None, {})
    assert f"To pick bob by hand: dao lanes merge {run.run_id} --lane bob" in next_steps(run)
    assert is_sound(repo)


def test_a_contest_is_refused_before_anyone_is_paid(repo):
    with pytest.raises(UsageError, match="needs a council to rank the work"):
        contest(repo, "fake,fake")
    repo.project.configure(seats={"judge": "no-such-agent"})
    with pytest.raises(UsageError, match=r"needs a council: .*no-such-agent"):
        contest(repo, "fake,fake")
    with pytest.raises(UsageError, match="empty name"):
        contest(repo, "fake,")
    assert not repo.worktrees()


@pytest.mark.parametrize("then", ["cancel", "recover"])
def test_a_ranking_that_was_cut_off_is_ended_or_adopted(repo, then):
    wait = "until [ -e ~/go ]; do sleep 0.05; done"
    enter(repo, wait, ada="echo quality 1 >app", bob="echo quality 2 >app")
    options = ("--check", CHECK, "--agent", "ada,bob", "--host", "process")
    coordinator, sat = repo.project.spawn("build", "Write", *options), repo.project.home / "sat"
    wait_until(sat.exists)
    coordinator.kill()
    coordinator.wait()
    if then == "cancel":
        assert cancel_lanes(work_dir=repo.root).status == "cancelled"
        assert repo.processes() == []
    else:
        (repo.project.home / "go").touch()
        assert recover_lanes(work_dir=repo.root).ranking.winner == "bob"
        assert sat.read_text() == "x\n"


def test_names_are_masked_where_a_diff_adds_them_unless_the_task_has_them():
    diff = " claude\n-claude\n+byClaude, claude-2, CLAUDE_x, claudette, codex, a"
    assert masked(diff, ["claude", "claude-2", "codex", "a"], "Support Codex") == (
        " claude\n-claude\n+by[author], [author], [author]_x, claudette, codex, a"
    )
