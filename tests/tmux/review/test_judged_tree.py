"""Seats and checks run on the tree that a review names, whatever the folder holds."""

import sys

import pytest

from dao_core import Outcome, handle_dao_deliberate
from dao_tmux import propose_review
from tests.support.project import ballot, votes, wait_until

COMPILES = {"check": [sys.executable, "-B", "-c", "import app"]}


@pytest.fixture
def checked(repo):
    repo.configure(seats={"tests": COMPILES})
    repo.write("app.py", "x = 1\n")
    repo.commit()
    return repo


def test_a_staged_syntax_error_is_rejected_though_it_is_mended_unstaged(checked):
    checked.write("app.py", "x = (\n")
    checked.git("add", "app.py")
    checked.write("app.py", "x = 2\n")
    checked.dao("review", "--staged", status=1)
    checked.dao("review", status=0)
    assert checked.git("for-each-ref", "refs/dao") == ""
    checked.dao("verify", status=0)


def test_a_hook_has_its_own_index_checked(checked):
    checked.write(".git/hooks/pre-commit", "#!/bin/sh\nexec dao review --staged\n").chmod(0o755)
    checked.write("app.py", "x = (\n")
    checked.git("add", "app.py")
    checked.write("other.py", "y = 1\n")
    checked.git("add", "other.py")
    assert checked.run("git", "commit", "-m", "Both").returncode == 1
    checked.git("commit", "-m", "Only the sound one", "other.py")


def test_a_branch_and_a_patch_are_checked_and_not_the_folder(checked):
    checked.git("switch", "-qc", "change")
    checked.write("app.py", "x = (\n")
    checked.commit()
    patch = checked.git("diff", "main")
    checked.write("app.py", "x = 2\n")
    checked.dao("review", "--base", "main", status=1)
    checked.git("switch", "-qf", "main")
    checked.dao("review", "--diff", "-", input=patch, status=1)


@pytest.mark.parametrize("options", [(), ("--base", "main")])
def test_a_worktree_below_the_dao_folder_is_checked_itself(checked, options):
    checked.write(".gitignore", ".dao\n.worktrees\n")
    checked.git("rm", "-rq", "--cached", ".dao")
    checked.commit()
    checked.git("worktree", "add", "-q", ".worktrees/feat")
    feat = checked.write(".worktrees/feat/app.py", "x = (\n").parent
    if options:
        checked.git("commit", "-qam", "Break it", cwd=feat)
    checked.dao("review", *options, cwd=feat, status=1)


def test_gates_run_on_the_reviewed_tree(repo):
    gate = {"id": "ci", "check": ["grep", "-q", "uno", "app.py"]}
    repo.configure(seats={"critic": votes("for")}, gates=[gate])
    repo.commit()
    repo.write("app.py", "uno\n")
    repo.dao("review", status=0)
    repo.git("checkout", "app.py")
    assert repo.json("check", "1")["gates"][-1]["passed"]


@pytest.mark.parametrize("command", [("review",), ("deliberate", "A proposal")])
def test_below_the_top_an_agent_reads_the_repository_and_a_check_stays(repo, command):
    reply = repo.home / "reply.md"
    reply.write_text(ballot("for"))
    repo.write(
        ".dao/agents.toml", f'[mine]\ncommand = "sh"\nargs = ["-c", "ls app.py >&2 && cat {reply}"]'
    )
    repo.configure(seats={"a": {"agent": "mine"}, "b": {"check": ["test", "-e", "page.js"]}})
    web = repo.write("web/page.js", "one\n").parent
    (repo.root / ".dao").rename(web / ".dao")
    repo.commit()
    repo.write("web/page.js", "uno\n")
    assert repo.json(*command, cwd=web, status=0)["tally"]["weightedFor"] == 2


def test_an_unfinished_review_survives_gc_and_the_loss_of_its_files(repo):
    go = repo.home / "go"
    seat = f"test -e {go} || sleep 600; grep -q uno app.py && {votes('for')}"
    repo.configure(seats={"critic": seat})
    repo.commit()
    repo.write("app.py", "uno\n")
    process = repo.spawn("review")
    wait_until(lambda: repo.events(type="turn.started"))
    process.terminate()
    process.wait()
    repo.git("checkout", "app.py")
    repo.git("gc", "-q", "--prune=now")
    go.touch()
    repo.dao("deliberate", "1", status=0)
    assert repo.git("for-each-ref", "refs/dao") == ""


def test_a_cluster_checks_the_change_and_not_the_folder(checked):
    pytest.importorskip("distributed")
    checked.write("app.py", "x = (\n")
    checked.git("add", "app.py")
    checked.write("app.py", "x = 2\n")
    checked.dao("review", "--staged", "--host", "cluster", status=1)
    assert "SyntaxError" in checked.read(".dao/tmux/1/tests/output.md")


class PassingHost:
    """A user's own, with nothing but the three calls."""

    def start(self, specs): ...

    def wait_any(self, keys, timeout):
        return [Outcome(key) for key in keys]

    def cancel(self, key): ...


def test_a_users_own_host_warns_that_it_may_have_checked_other_files(checked):
    checked.write("app.py", "x = 2\n")
    proposal, config = propose_review(work_dir=checked.root)
    result = handle_dao_deliberate(
        proposal.id, adapter=PassingHost(), work_dir=checked.root, config=config
    )
    assert [each for each in result.warnings if "may not be those under review" in each]


def test_clean_lets_go_of_an_unfinished_reviews_trees(repo):
    repo.configure(seats={"critic": "exit 1"})
    repo.commit()
    repo.write("app.py", "uno\n")
    repo.dao("review", status=3)
    assert len(repo.git("for-each-ref", "refs/dao").splitlines()) == 2
    repo.dao("clean", status=0)
    assert repo.git("for-each-ref", "refs/dao") == ""
