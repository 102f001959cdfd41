"""What an agent is given, and what comes of it."""

import json
import os
import sys
from contextlib import suppress

import psutil
import pytest

from tests.support.hosting import (
    FOREVER,
    SEAT,
    assert_nothing_left,
    decide,
    host_of,
    one_seat,
    outcome_of,
    run_turn,
    spec,
    until,
    wait_for_file,
)
from tests.support.project import votes

AWKWARD = "-n 'a' \"b\" $(touch ran) `touch ran` \\n * é\n\n"


def test_the_command_is_any_sh_line_run_beside_dao(hosted, monkeypatch):
    monkeypatch.chdir(hosted.home)
    outcome = run_turn(hosted, "for n in 1 2; do echo $n; done | sort -r && pwd # why\necho e >&2")
    assert outcome.output.decode() == f"2\n1\n{hosted.root}\n"
    assert (outcome.stderr, outcome.exit_status, outcome.failure) == (b"e\n", 0, None)


def test_an_argv_runs_without_a_shell_in_its_own_folder(hosted):
    hosted.write("sub/file", "inside\n")
    hosted.write("sub/$HOME *", "as named\n")
    outcome = run_turn(hosted, None, argv=("cat", "file", "$HOME *", "-"), cwd="sub")
    assert outcome.output == b"inside\nas named\nThe prompt.\n"


def test_the_agent_is_told_who_and_where_it_is(hosted, monkeypatch):
    monkeypatch.setenv("CALLERS", "own")
    note = 'echo "$DAO_PROPOSAL $DAO_AGENT $DAO_ROUND $DAO_ATTEMPT $CALLERS $SEATS $PROMPT_FILE"'
    command = f"{note} >>seen; [ $DAO_ATTEMPT = 1 ] || {votes('for')}"
    hosted.configure(seats={"critic": {"command": command, "env": {"SEATS": "too"}}})
    assert decide(hosted).verdict == "approved"
    assert hosted.read("seen").splitlines() == [
        f"1 critic 1 {attempt} own too {hosted.root}/{SEAT}/prompt.md" for attempt in (1, 2)
    ]


@pytest.mark.parametrize("mention", ["$PROMPT", "${PROMPT}"])
def test_a_command_that_mentions_the_prompt_has_it_unexported_and_no_stdin(
    hosted, monkeypatch, mention
):
    monkeypatch.setenv("PROMPT", "the caller's")
    outcome = run_turn(hosted, f'printf %s "{mention}"; cat; printenv PROMPT', prompt=AWKWARD)
    assert outcome.output.decode() == AWKWARD
    assert not (hosted.root / "ran").exists()


def test_the_prompt_variable_needs_nothing_on_the_agents_path(hosted):
    outcome = run_turn(hosted, 'printf %s "$PROMPT"', env={"PATH": "/nowhere"})
    assert outcome.output == b"The prompt.\n"


def test_any_other_command_has_the_prompt_on_stdin(hosted):
    outcome = run_turn(hosted, 'cat - "$PROMPT_FILE" "${PROMPT_FILE}"', prompt=AWKWARD)
    assert outcome.output.decode() == AWKWARD * 3


def test_the_longest_prompt_for_one_argument_is_passed_as_one(hosted):
    prompt = "é" * (63 * 1024)
    assert run_turn(hosted, 'env printf %s "$PROMPT"', prompt=prompt).output.decode() == prompt


def test_a_longer_prompt_goes_on_stdin_and_the_variable_says_so(hosted):
    prompt = "é" * (64 * 1024)
    outcome = run_turn(hosted, 'env printf %s "$PROMPT" >&2; cat', prompt=prompt)
    assert outcome.output.decode() == prompt
    assert b"too long" in outcome.stderr
    assert outcome.stderr.decode().endswith(f"{hosted.root}/{SEAT}/prompt.md")


def test_the_marks_of_claude_code_and_of_a_git_hook_are_not_inherited(hosted, monkeypatch):
    dropped = ["CLAUDECODE", "GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_PREFIX"]
    for name in [*dropped, "GIT_SSH_COMMAND"]:
        monkeypatch.setenv(name, "set")
    asked = f"for name in {' '.join(dropped)} GIT_SSH_COMMAND; do printenv $name; done"
    assert run_turn(hosted, asked).output == b"set\n"


def test_an_environment_value_is_in_no_command_line_and_no_file(hosted, monkeypatch):
    secret = f"made-up-{os.urandom(8).hex()}"
    monkeypatch.setenv("API_KEY", secret)
    host = host_of(hosted)
    host.start(
        [spec(f"touch up; {until('go')}; printenv API_KEY SEAT_KEY", env={"SEAT_KEY": secret})]
    )
    wait_for_file(hosted, "up")
    for process in psutil.Process().children(recursive=True) + hosted.processes():
        with suppress(psutil.Error):
            assert secret not in " ".join(process.cmdline())
    assert secret not in hosted.tmux("list-panes", "-a", "-F", "#{pane_start_command}")
    files = [path for path in hosted.root.parent.rglob("*") if path.is_file()]
    assert not [path for path in files if secret.encode() in path.read_bytes()]
    hosted.write("go", "")
    assert outcome_of(host).output.decode().split() == [secret, secret]


def test_stdout_and_stderr_are_the_files_themselves(hosted):
    code = "import os; print([os.fstat(1).st_ino, os.fstat(2).st_ino])"
    outcome = run_turn(hosted, None, argv=(sys.executable, "-c", code))
    files = [hosted.root / SEAT / name for name in ("output.md", "stderr.log")]
    assert json.loads(outcome.output) == [path.stat().st_ino for path in files]


def test_done_appears_whole_after_the_output_and_holds_the_status(hosted):
    host = host_of(hosted)
    host.start([spec(f"echo first; touch up; {until('go')}; echo last; echo why >&2; exit 42")])
    wait_for_file(hosted, "up")
    done = hosted.root / SEAT / "done"
    assert not done.exists()
    hosted.write("go", "")
    while not done.exists():  # No pause, so as to catch a marker that is half written.
        pass
    seen = [hosted.read(f"{SEAT}/{name}") for name in ("done", "output.md", "stderr.log")]
    assert seen == ["42", "first\nlast\n", "why\n"]
    assert outcome_of(host).exit_status == 42


@pytest.mark.parametrize(
    ("command", "settings", "kind", "message"),
    [
        (FOREVER, {"timeoutMs": 150}, "timeout", "timed out after 0.15 s"),
        ("echo no credit >&2; exit 7", {}, "exit", "status 7; stderr ends: no credit"),
        ("kill -s KILL $PPID; " + FOREVER, {}, "lost", "vanished"),
        ("head -c 8388609 /dev/zero", {}, "too-large", "8 MiB"),
        ("echo hello", {}, "unreadable", "hello"),
    ],
    ids=["timeout", "exit", "lost", "too-large", "unreadable"],
)
def test_a_turn_without_a_ballot_says_why(hosted, command, settings, kind, message):
    turn = one_seat(hosted, command, **settings)
    assert (turn.vote, turn.error.kind) == (None, kind)
    assert message in turn.error.message
    assert_nothing_left(hosted)


def test_a_runner_that_cannot_start_is_a_failed_launch(hosted, monkeypatch):
    monkeypatch.setattr("dao_tmux.hosts.local.LocalTurn.argv", ["/no/such/sh", "launch"])
    assert one_seat(hosted, votes("for")).error.kind == "launch"
    assert not (hosted.root / SEAT / "launch").exists()
