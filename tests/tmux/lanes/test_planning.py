"""From an approved proposal to a plan, and from the plan to lanes."""

import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

import dao_core
from dao_core import UsageError
from dao_core.council.state.events import Imported
from dao_core.council.state.journals import open_proposal
from dao_core.lanes.plan import targets_in
from dao_core.workspace import Workspace
from dao_tmux import build_plan, create_process_host_adapter, draft_plan
from dao_tmux.lanes.planning import GatesBlock
from dao_tmux.mcp.building import dao_plan
from tests.support.project import ballot, wait_until

A = {"id": "a", "aim": "Write a.", "scope": ["src/a"]}
B = {"id": "b", "aim": "Write b.", "scope": ["src/b"], "depends_on": ["a"]}
AGENT = """if [ $DAO_STEP != plan ]; then mkdir -p src; echo good >src/$DAO_LANE
elif grep -q 'draft was refused'; then cat ~/repair; else touch litter; cat ~/draft; fi"""
COMMAND = ["sh", "-c", AGENT]


def approve(repo, draft, repair="", **config):
    project, here = repo.project, {"work_dir": repo.root}
    project.write("for", ballot("for", "Mind the cache.", "## Risk Score (1-10)\n2\n"))
    project.configure(seats={"w": "cat for"}, workspace={"check": "test -d src"}, **config)
    (project.home / "draft").write_text(json.dumps(draft))
    (project.home / "repair").write_text(f"Here:\n```json\n{json.dumps(repair)}\n```\n")
    dao_core.create_proposal("Write both", criteria=["It is fast"], **here)
    with pytest.raises(UsageError, match=r"is open.*`dao deliberate 1`"):
        draft_plan(1, command=COMMAND, **here)
    dao_core.handle_dao_deliberate(1, adapter=create_process_host_adapter(repo.root), **here)
    return here | {"command": COMMAND}


def prompts(repo):
    found = repo.root.glob(".dao/record/proposal/*/plan-*/prompt.md")
    return sorted((path.read_text() for path in found), key=len)


def test_a_plan_is_repaired_kept_edited_and_built_under_the_users_check(repo):
    weakened = B | {"kill_check": "true", "allow": ["Makefile"]}
    approve(repo, [A | {"scope": ["README"]}], {"targets": [weakened, A]})
    words = ("build", "1", "--scope", "src", "--command-json", json.dumps(COMMAND))

    said = repo.project.dao(*words, input="", status=1)
    assert "2. b: Write b.\n   scope: src/b\n   after: a\n   agent: command" in said.stdout
    assert '"kill_check" is not the plan' in said.stdout and "with --yes" in said.stderr
    first, repair = prompts(repo)
    assert "It is fast" in first and "Mind the cache." in first
    assert 'scope "README" is not within --scope' in repair
    assert not repo.worktrees() and not (repo.root / "litter").exists()

    plan = dao_plan(1, scope=["src"], command=COMMAND, root=str(repo.root))
    assert plan["targets"] == [A, B] and plan["file"] in said.stderr
    Path(plan["file"]).write_text(json.dumps({"targets": [A, B | {"aim": "Write it well."}]}))
    editor = repo.project.write("../editor", '#!/bin/sh\nsed -i.old s/well/best/ "$1"\n')
    editor.chmod(0o755)
    keys, terminal = pty.openpty()
    os.write(keys, b"e\ny\n")
    argv = [Path(sys.executable).with_name("dao"), *words]
    env = repo.project.env | {"VISUAL": str(editor)}
    ran = subprocess.run(argv, stdin=terminal, cwd=repo.root, env=env, capture_output=True)
    os.close(keys)
    os.close(terminal)

    assert ran.returncode == 0, ran.stderr
    [told] = repo.root.glob(".dao/record/lanes/*/b/attempt-1/worker-1/prompt.md")
    for part in ("Write it best.", "The check: test -d src", "It is fast", "Mind the cache."):
        assert part in told.read_text()
    assert len(prompts(repo)) == 2
    assert all(found.ok for found in dao_core.verify(work_dir=repo.root))


def test_a_plan_that_stays_wrong_is_paid_for_again_only_when_asked(repo):
    options = approve(repo, "No plan.", [B])
    for _ in range(2):
        with pytest.raises(UsageError, match='unknown target "a"'):
            draft_plan(1, **options)
    assert len(prompts(repo)) == 2
    (repo.project.home / "draft").write_text(json.dumps([A]))
    assert draft_plan(1, fresh=True, **options).targets == [A]


def test_a_gate_that_blocks_stops_the_draft_and_the_build(repo):
    options = approve(repo, [A], gates=[{"id": "lint", "check": ["false"]}])
    with pytest.raises(GatesBlock, match="lint: exited with status 1"):
        draft_plan(1, **options)
    with pytest.raises(GatesBlock):
        build_plan(1, [A], **options)
    assert prompts(repo) == []


def test_an_agent_drafts_in_its_read_mode(repo):
    approve(repo, [A])
    reply = json.dumps(["-c", f"cat {repo.project.home / 'draft'}"])
    repo.project.write(".dao/agents.toml", f'[mine]\ncommand = "sh"\nargs = {reply}\n')
    plan = draft_plan(1, agent="mine", work_dir=repo.root)
    assert (plan.agent, plan.targets) == ("mine", [A])


@pytest.mark.parametrize("form", ["%s", '{"targets": %s}', 'See {"x": 1}.\r\n```\r\n%s\r\n```'])
def test_a_draft_is_read_bare_or_fenced(form):
    assert targets_in(form % json.dumps([A, B], indent=1)) == [A, B]


@pytest.mark.parametrize("doing", ["plan", "work"])
def test_what_a_killed_build_left_is_ended_and_its_key_is_hidden(repo, doing):
    project, began = repo.project, repo.project.home / "began"
    hangs = json.dumps(["-c", f"echo Using $MY_KEY >&2; touch {began}; sleep 600"])
    profile = f'[mine]\ncommand = "sh"\nargs = {hangs}\nenv = {{MY_KEY = "made-up-key"}}\n'
    project.write(".dao/agents.toml", profile)
    project.configure(seats={"w": "false"}, workspace={"check": "true"})
    if doing == "plan":  # It was approved in another tool, so it has no run.
        dao_core.create_proposal("Write both", criteria=["It is fast"], work_dir=repo.root)
        imported = Imported(source="Swarm DAO", status="controlled", votes=())
        open_proposal(Workspace(repo.root), 1).emit_sealed(imported)
    coordinator = project.spawn("build", "1" if doing == "plan" else "Write", "--agent", "mine")
    wait_until(began.exists)
    coordinator.kill()
    coordinator.wait()
    project.dao(*["clean"] if doing == "plan" else ["lanes", "cancel"], status=0)

    assert repo.processes() == []
    logs = [path.read_text() for path in repo.root.glob(".dao/record/**/stderr.log")]
    assert list(filter(None, logs)) == ["Using [hidden]\n"]
    project.dao("verify", status=0)
