"""Repositories and habits that are common, and that a lane must survive."""

import shutil
import signal
import subprocess
import time

import pytest

from dao_core import UsageError
from dao_core.lanes.report import report_of
from dao_tmux import clean_lanes, get_lanes, list_lanes, recover_lanes, retry_lane
from tests.support.lanes_repo import BUILD, by_lane, request, statuses, target
from tests.support.project import wait_until

COMMITS = "git add -A; git -c user.name=w -c user.email=w@localhost commit -qm work"


def test_a_file_that_only_gits_conversions_show_as_changed_is_no_change(repo):
    (repo.root / "run.bat").write_bytes(b"echo\r\n")
    repo.commit({"loud.txt": "LOUD\n", "checks/a.sh": "touch run.bat loud.txt"})
    repo.project.write(".gitattributes", "*.bat text eol=crlf\n*.txt filter=lower\n")
    repo.git("add", ".gitattributes")
    repo.git("commit", "-qm", "Convert")
    repo.git("config", "filter.lower.clean", "tr A-Z a-z")
    repo.git("config", "core.safecrlf", "true")
    worker = by_lane(
        a=f"{BUILD}; touch run.bat loud.txt; echo mixed > a/new.bat",
        b=f"{BUILD}; touch run.bat loud.txt; {COMMITS}",
        c=f"{BUILD}; printf 'more\\r\\n' >> run.bat; chmod +x loud.txt",
    )
    run = repo.run(request(*"abc", attempts=1), worker)

    assert statuses(run) == {"a": "green", "b": "green", "c": "red"}
    assert [lane.changed for lane in run.lanes[:2]] == [("a/new.bat", "a/out"), ("b/out",)]
    assert run.lanes[2].reason == "changed outside its scope: loud.txt, run.bat"
    assert run.integration.checks_pass
    assert clean_lanes(work_dir=repo.root).kept == {}


@pytest.mark.skipif(not shutil.which("git-crypt"), reason="git-crypt is not installed")
def test_with_git_crypt_a_lane_reads_plain_text_and_commits_none(repo):
    subprocess.run(["git-crypt", "init"], cwd=repo.root, check=True, capture_output=True)
    attributes = "secret filter=git-crypt\nout filter=git-crypt\n"
    repo.commit({".gitattributes": attributes, "secret": "good\n"})
    run = repo.run(request("a", attempts=1), "mkdir a; cp secret a/out")

    assert (run.green, run.lanes[0].changed) == (True, ("a/out",))
    stored = ["git", "cat-file", "blob", f"{run.lanes[0].branch}:a/out"]
    assert subprocess.check_output(stored, cwd=repo.root).startswith(b"\0GITCRYPT")
    assert clean_lanes(work_dir=repo.root).removed == ("a",)
    assert (repo.root / ".git/git-crypt/keys/default").is_file()


def test_a_required_filter_that_fails_in_a_worktree_refuses_the_run(repo):
    repo.commit({".gitattributes": "README filter=vault\n"})
    for name, value in {"clean": "cat", "smudge": "test -d .git && cat", "required": "1"}.items():
        repo.git("config", f"filter.vault.{name}", value)
    with pytest.raises(UsageError, match=r"(?s)filter.*vault"):
        repo.run(request("a"))
    assert (repo.git("branch", "--list", "dao/*"), repo.worktrees()) == ("", {})
    assert list_lanes(work_dir=repo.root) == []


def test_time_for_which_the_coordinator_is_stopped_does_not_count(repo):
    home, deadline = repo.project.home, 13
    worker = f"touch ~/began; until [ -e ~/go ]; do sleep 0.05; done; {BUILD}"
    check = target("a")["kill_check"] | {"timeout_seconds": 3}
    limits = {"attempts": 1, "attempt_seconds": 5, "deadline_seconds": deadline}
    wanted = request(target("a", kill_check=check), **limits)
    coordinator = repo.project.spawn(*repo.arguments(wanted, worker))
    wait_until((home / "began").exists)
    coordinator.send_signal(signal.SIGSTOP)
    (home / "go").touch()
    time.sleep(deadline + 4)  # Past the grace that follows the deadline, too.
    coordinator.send_signal(signal.SIGCONT)
    coordinator.wait()

    run = get_lanes(work_dir=repo.root)
    assert run.green and run.seconds < deadline


def test_a_branch_that_the_user_has_checked_out_is_never_moved(repo):
    class Stop(Exception):
        pass

    def interrupt(event):
        if event.type == "turn.ended":
            raise Stop

    with pytest.raises(Stop):
        repo.run(request("a", attempts=1), "mkdir -p a; echo bad > a/out", on_event=interrupt)
    branch = get_lanes(work_dir=repo.root).lanes[0].branch

    def is_refused(call, *arguments):
        repo.git("checkout", "-q", "--ignore-other-worktrees", branch)
        head, before = repo.git("rev-parse", "HEAD"), get_lanes(work_dir=repo.root)
        with pytest.raises(UsageError, match=f"{branch} is checked out in .*git switch"):
            call(*arguments, work_dir=repo.root)
        assert (repo.git("rev-parse", "HEAD"), get_lanes(work_dir=repo.root)) == (head, before)

    is_refused(recover_lanes)
    repo.git("switch", "-q", "--detach")
    assert statuses(recover_lanes(work_dir=repo.root)) == {"a": "red"}
    is_refused(retry_lane, "a")

    repo.project.write("a/out", "good by hand\n")
    repo.git("commit", "-qm", "Mend it", "a/out")
    repo.git("switch", "-q", "--detach")
    [lane] = retry_lane("a", work_dir=repo.root).lanes
    assert (lane.status, lane.commit) == ("green", repo.git("rev-parse", "HEAD"))


@pytest.mark.parametrize("is_projects_own", [False, True])
def test_a_failed_checks_error_is_shown_once_wherever_it_was_printed(repo, is_projects_own):
    noise = "seq -f 'line %g of the noise' 2000"
    errors = ("KeyError: 'rate'", "lint.c:3: error: no such name")
    script = f'{noise}; echo "{errors[0]}"; {noise}; ({noise}; echo "{errors[1]}"; {noise}) >&2'
    repo.commit({"checks/a.sh": f"{script}; echo 'The end'; exit 1"})
    lane = target("a")
    if is_projects_own:
        del lane["kill_check"]["expected_output"]
    run = repo.run(request(lane, attempts=2))

    status = repo.project.dao("lanes", "status").stdout
    for shown in (status, report_of(run), repo.prompt(run, "a", "attempt-2")):
        lines = [line.strip() for line in shown.splitlines()]
        assert [lines.count(line) for line in (*errors, "The end")] == [1, 1, 1]
        assert len(lines) < 120
