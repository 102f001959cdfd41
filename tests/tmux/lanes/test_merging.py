"""Checked work reaches the user's branch whole, or not at all."""

import json
import shutil
import time

import pytest

from dao_core import UsageError, verify
from dao_core.lanes.events import MergePrepared
from dao_core.lanes.journals import open_run
from dao_core.lanes.report import report_of
from dao_tmux import clean_all_lanes, clean_lanes, diff_lanes, get_lanes, merge_lanes, retry_lane
from dao_tmux.lanes import destination
from dao_tmux.lanes.locations import workspace_of
from dao_tmux.system import git as git_module
from dao_tmux.system.programs import start_in_background
from tests.support.lanes_repo import by_lane, request, target


@pytest.fixture
def repo(repo, monkeypatch):
    for role in ("AUTHOR", "COMMITTER"):
        for part in ("NAME", "EMAIL"):
            monkeypatch.delenv(f"GIT_{role}_{part}", raising=False)
    repo.sign_in()
    return repo


def merge(repo, **options):
    return merge_lanes(work_dir=repo.root, **options)


def refused(repo, said, **options):
    before = checkout(repo)
    with pytest.raises(UsageError, match=said):
        merge(repo, **options)
    assert checkout(repo) == before


def checkout(repo):
    return repo.git("status", "--porcelain=v2", "--branch", "-uall", "--", ":!.dao")


def is_sound(repo):
    return all(found.ok for found in verify(work_dir=repo.root))


def test_the_checked_tree_is_committed_as_the_user_and_their_work_stays(repo):
    write, key = repo.project.write, repo.project.home / "key"
    run = repo.run(request(target("b", depends_on=["a"], aim="Add b. It needs a."), "a", "c"))
    assert "+++ b/a/out\n" in repo.project.dao("lanes", "diff", "a", status=0).stdout
    assert [each.diff.count("+good") for each in diff_lanes(work_dir=repo.root).lanes] == [1, 1, 1]

    refused(repo, "Add --lane a", lanes=["b"])
    refused(repo, "no name that git takes", branch="-x")
    refused(repo, "exists", branch=run.lanes[0].branch)
    for name, said in {"a": "overwrite .* in a", ".git/MERGE_HEAD": "A merge is under"}.items():
        path = write(name, f"{repo.base}\n")
        refused(repo, said)
        path.unlink()
    write(".git/info/exclude", "out\n")
    ignored = write("a/out", "mine")
    refused(repo, "git refused")
    assert ignored.read_text() == "mine"
    ignored.unlink()
    repo.git("config", "user.name", "")
    refused(repo, "git config user.name")
    repo.git("config", "user.name", "Ada")

    signer = write(key, '#!/bin/sh\ncat >/dev/null; printf "\\n[GNUPG:] SIG_CREATED " >&2; echo S')
    signer.chmod(0o755)
    repo.git("config", "gpg.program", signer)
    repo.git("config", "commit.gpgSign", "true")
    write("README", "staged\n")
    repo.git("add", "README")
    write("README", "edited\n")
    worktree = repo.worktrees()["c"]
    repo.git("-C", worktree, "commit", "--allow-empty", "-m", "Unchecked")
    result = merge(repo)
    assert (result.status, result.checked_again) == ("merged", False)
    assert "lane c has moved" in result.notes[0]
    assert repo.git("diff", "HEAD", run.integration.commit) == ""
    log = repo.git("log", "--reverse", "--format=%an %ce %s", f"{repo.base}..").splitlines()
    assert log == [f"Ada ada@example.com {s}" for s in ("Make a good", "Make c good", "Add b")]
    shown = repo.git("cat-file", "commit", "HEAD")
    assert "gpgsig S" in shown and "Checked with `checks/lane b`, alone and together" in shown
    assert repo.git("status", "--porcelain", "--", ":!.dao") == "MM README"
    assert "merged already" in repo.project.dao("lanes", "merge", status=0).stdout
    after = get_lanes(work_dir=repo.root)
    assert "Merged a, c, b into" in report_of(after) and after.seconds == run.seconds
    assert is_sound(repo)


def test_a_branch_that_has_moved_is_checked_again(repo):
    repo.run(request("a"))
    repo.commit({"a/out": "other\n"})
    assert merge(repo).reason == "lane a has a conflict in a/out"
    repo.git("rm", "-q", "a/out")
    repo.commit({"checks/a.sh": "echo no longer >&2; exit 1"})
    before = checkout(repo)
    assert "ended with:\n  no longer\n" in repo.project.dao("lanes", "merge", status=1).stdout
    assert checkout(repo) == before

    journal = open_run(workspace_of(repo.root))
    log, seal = journal.log.path, journal.folder / "seal"
    kept = {path: path.read_bytes() for path in (log, seal)}
    green = {"a": journal.state.lanes["a"].green_commit}
    journal.emit_sealed(MergePrepared(lanes=green, branch="x", commits=green, step="merge-1"))
    assert not is_sound(repo)
    for path, content in kept.items():
        path.write_bytes(content)

    repo.commit({"checks/a.sh": ":"})
    before = checkout(repo)
    result = merge(repo, branch="topic")
    assert (result.status, result.checked_again, checkout(repo)) == ("merged", True, before)
    assert repo.git("diff", "--name-only", "HEAD", "topic") == "a/out"
    assert merge(repo, branch="topic").status == "already-merged"
    assert set(repo.worktrees()) == {"a"} and is_sound(repo)


def test_lanes_that_fail_together_are_merged_only_as_picked(repo):
    repo.commit({"checks/a.sh": "test ! -e b || exit 1"})
    repo.run(request("a", "b"))
    refused(repo, "have not passed together.*Pick from a, b")
    assert merge(repo, lanes=["a"]).checked_again
    assert merge(repo, lanes=["b"]).status == "red"


def test_a_lane_is_mended_by_hand_after_all_runs_are_cleaned(repo):
    damaged = repo.run(request("a")).run_id
    (repo.record(damaged) / "events.jsonl").write_text("not an event\n")
    run = repo.run(request("a", "b", attempts=1), by_lane(b="mkdir b; echo bad >b/out"))
    assert [*merge(repo).commits] == ["a"]
    faults = []
    with open_run(workspace_of(repo.root)).claim("busy"):
        assert clean_all_lanes(work_dir=repo.root, on_fault=faults.append).skipped == (run.run_id,)
    cleaned = repo.project.dao("lanes", "clean", "--all", "--json", status=4)
    assert json.loads(cleaned.stdout)["runs"][0]["removed"] == ["a", "b"]
    assert damaged in cleaned.stderr
    repo.git("switch", "-q", run.lanes[1].branch)
    repo.project.write("b/out", "good by hand\n")
    repo.git("commit", "-qam", "Mend b")
    repo.git("switch", "-q", "-")
    assert retry_lane("b", work_dir=repo.root).green
    result = merge(repo)
    assert ([*result.commits], result.checked_again) == (["b"], False)
    clean_lanes(work_dir=repo.root)
    assert not [*repo.project.home.rglob(f"{run.run_id}/runtime.json")]


def test_work_that_a_run_began_from_is_committed_first(repo):
    repo.commit({"draft": "new\n"})
    repo.run(request("a"))
    repo.git("reset", "-q", "HEAD^")
    refused(repo, "still uncommitted: draft")
    repo.git("add", "draft")
    repo.git("commit", "-qm", "Add a draft")
    assert merge(repo).status == "merged"


class Killed(BaseException):
    pass


def test_a_kill_after_any_event_or_call_of_git_leaves_the_branch_whole(repo, monkeypatch):
    """One merge shows what a kill after each step would leave. Each such state is then tried."""
    run = repo.run(request("a"))
    repo.commit({"README": "The branch has moved.\n"})
    before, record, saved = checkout(repo), repo.record(run.run_id), repo.project.home / "saved"
    shutil.copytree(record, saved)
    dot_git, states, fatal = repo.root / ".git", [], None

    def state():
        into._wait_for_git()
        events = (record / "events.jsonl").read_text().count("\n")
        reflog = (dot_git / "logs/HEAD").read_text().splitlines()[-1]
        worktrees = len([*dot_git.glob("worktrees/*")])
        return events, "dao lanes merge" in reflog, (repo.root / "a").exists(), worktrees

    def step(*_):
        if states[-1:] != [fatal]:  # Once it is dead it stays so, and tidies nothing up.
            states.append(state())
        if states[-1] == fatal:
            raise Killed

    def mortal(call):
        def dying(*arguments, **options):
            step()
            result = call(*arguments, **options)
            step()
            return result

        return dying

    def start_again():
        repo.git("reset", "-q", "--hard", repo.base)
        shutil.rmtree(record)
        shutil.copytree(saved, record)

    def watched_merge():
        states.clear()
        with monkeypatch.context() as patch:
            patch.setattr(git_module, "run_with_sh", mortal(git_module.run_with_sh))
            patch.setattr(destination, "start_in_background", mortal(start_in_background))
            merge(repo, on_event=step)

    into = destination.Destination(repo.root, None)
    watched_merge()
    assert {moved for _, moved, _, _ in states} == {False, True}
    for fatal in dict.fromkeys(states):
        start_again()
        with pytest.raises(Killed):
            watched_merge()
        is_merged = fatal[1]
        assert repo.git("status", "--porcelain", "--", ":!.dao") == ""
        assert (checkout(repo) != before) == is_merged
        assert merge(repo).status == ("already-merged" if is_merged else "merged")
        assert repo.git("rev-parse", "HEAD^") == repo.base and set(repo.worktrees()) == {"a"}
        assert len(get_lanes(work_dir=repo.root).merges) == 1 and is_sound(repo)


def test_git_finishes_its_step_when_dao_is_killed_in_the_middle_of_it(repo):
    repo.run(request("a"))
    began, go = repo.project.home / "began", repo.project.home / "go"
    wait = f"touch {began}; until [ -e {go} ]; do sleep 0.02; done; echo noise >&2"
    repo.git("config", "filter.slow.smudge", f"if [ -d .git ]; then {wait}; fi; cat")
    repo.project.write(".git/info/attributes", "out filter=slow\n")
    process = repo.project.spawn("lanes", "merge")
    while not began.exists():
        assert process.poll() is None
        time.sleep(0.02)
    process.kill()
    process.communicate()
    go.touch()
    assert merge(repo).status == "already-merged"
    assert (repo.root / "a/out").read_text() == "good\n"
    assert repo.git("status", "--porcelain", "--", ":!.dao") == ""
    assert get_lanes(work_dir=repo.root).merges and is_sound(repo)
