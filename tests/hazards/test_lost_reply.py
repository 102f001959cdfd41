"""Ways in which a reply that was paid for could go missing."""

import json
import signal
import sys

import pytest

from dao_core import UsageError
from tests.support.hosting import (
    FOREVER,
    assert_nothing_left,
    decide,
    host_of,
    one_seat,
    pids_in,
    run_turn,
    spec,
    until,
    wait_for_file,
)
from tests.support.project import ballot, votes, wait_until

FOR = votes("for")
MIB = 1024 * 1024


def test_a_large_reply_survives_an_exit_that_waits_for_no_reader(hosted):
    # As Node does: one write that will not block, and out. A pipe would take 64 KiB of it.
    code = f"import os; os.set_blocking(1, False); os.write(1, b'x' * {MIB}); os._exit(0)"
    assert run_turn(hosted, None, argv=(sys.executable, "-c", code)).output == b"x" * MIB


def test_bytes_that_are_not_text_are_kept_and_the_ballot_is_read(hosted):
    reply = b"\xff\xfe\xc3 caf\xe9 \0\0\n\n" + ballot("against", "Trop tôt.").encode() + b"\0\x80"
    hosted.write("reply", reply)
    hosted.configure(seats={"critic": "cat reply; cat reply >&2"})
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    (turn,) = hosted.deliberate(env=ascii_only, status=1)["rounds"][0]["turns"]
    assert turn["reasoning"].startswith("Trop tôt.")
    assert (hosted.root / turn["output"]).read_bytes() == reply


@pytest.mark.parametrize("command", ["cat >/dev/null", 'cat; : "$PROMPT"'])
def test_stdin_ends(hosted, command):
    assert one_seat(hosted, f"{command}; {FOR}").vote == "for"


def test_a_prompt_over_128_kib_arrives_whole(hosted):
    text = "A line of the diff.\n" * 10_000 + "The end."
    assert one_seat(hosted, f'env true "$PROMPT" && cat >got && {FOR}', text).vote == "for"
    assert hosted.read("got") == hosted.prompt("critic")
    assert text in hosted.read("got")


@pytest.mark.parametrize("command", ["cat", 'printf %s "$PROMPT"'])
def test_a_prompt_that_begins_with_a_dash_arrives_whole(hosted, command):
    assert run_turn(hosted, command, prompt="--help -n\n").output == b"--help -n\n"


def test_a_prompt_with_nul_is_refused_before_any_seat_runs(hosted):
    hosted.configure("touch ran")
    with pytest.raises(UsageError, match="NUL"):
        decide(hosted, "before\0after")
    with pytest.raises(UsageError, match="NUL"):
        host_of(hosted).start([spec("touch ran", "fine"), spec("touch ran", prompt="\0")])
    assert not (hosted.root / ".dao/tmux/1").exists()


def test_a_child_that_holds_stdout_open_neither_delays_the_turn_nor_survives(hosted):
    turn = one_seat(hosted, f"trap '' TERM HUP; {FOREVER} & echo $! >child; {FOR}")
    assert turn.vote == "for"
    assert_nothing_left(hosted, pids_in(hosted, "child"))


def test_a_seat_has_its_own_timeout_which_starts_with_its_slot(hosted):
    seats = {"slow": {"command": FOREVER, "timeoutMs": 2600}, "queued": FOR}
    rules = {"rounds": 1, "maxConcurrent": 1}
    hosted.configure(seats=seats, tmux={"timeoutMs": 2500}, deliberation=rules)
    slow, queued = decide(hosted).rounds[0].turns
    assert (slow.error.message, queued.vote) == ("timed out after 2.6 s", "for")
    assert slow.duration_ms >= 2500


def in_mid_round(project):
    """`dao`, with one turn recorded and two running. Each agent notes its every run."""
    seats = {"quick": "", "slow": until("go") + ";", "slower": until("go-on") + ";"}
    project.configure(seats={s: f"echo $$ >>{s}; {wait} {FOR}" for s, wait in seats.items()})
    dao = project.spawn("deliberate", "A proposal")
    wait_until(lambda: project.events(type="turn.ended"))
    return dao, pids_in(project, "slow") + pids_in(project, "slower")


def runs(project):
    return [len(pids_in(project, seat)) for seat in ("quick", "slow", "slower")]


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_keeps_finished_turns_ends_the_rest_and_says_how_to_go_on(hosted, name):
    dao, running = in_mid_round(hosted)
    dao.send_signal(signal.Signals[name])
    assert "dao deliberate 1" in dao.communicate()[1]
    assert dao.returncode == 130
    assert_nothing_left(hosted, running)
    hosted.write("go", "")
    hosted.write("go-on", "")
    assert (decide(hosted).verdict, runs(hosted)) == ("approved", [1, 2, 2])


def test_after_a_killed_coordinator_no_turn_is_paid_for_twice(hosted):
    dao, _ = in_mid_round(hosted)
    dao.kill()
    dao.wait()
    hosted.write("go", "")
    wait_for_file(hosted, ".dao/tmux/1/slow/done")

    def release_the_adopted(event):
        if event.type == "turn.ended":
            hosted.write("go-on", "")

    assert decide(hosted, on_event=release_the_adopted).verdict == "approved"
    assert runs(hosted) == [1, 1, 1]
    assert_nothing_left(hosted)


def with_own_mounts(project, script):
    """Runs a script that may mount things, unseen by any other process."""
    unshare = "unshare --mount --map-root-user sh -ec"
    if project.run("sh", "-c", f"{unshare} 'mount -t tmpfs none .'").returncode:
        pytest.skip("no private mount namespace can be had here")
    return project.run(*unshare.split(), script)


def assert_clear_failure(project, ran, cause):
    assert ran.stdout.split()[0] == "4", ran.stderr
    assert cause in ran.stderr
    assert "Traceback" not in ran.stderr
    assert_nothing_left(project)


def test_a_full_disk_is_a_clear_error_and_the_run_goes_on_once_there_is_room(hosted):
    fill = "[ -e filled ] || { touch filled; cat /dev/zero >.dao/ballast; }"
    hosted.configure(seats={"critic": f"{FOR}; {fill}; true"})
    script = """
        mv .dao settings; mkdir .dao; mount -t tmpfs -o size=512k none .dao; cp settings/* .dao
        dao deliberate 'A proposal' || echo $?
        dao show 1 >/dev/null; rm .dao/ballast
        dao deliberate 1 --json
    """
    ran = with_own_mounts(hosted, script)
    assert_clear_failure(hosted, ran, "No space left")
    assert json.loads(ran.stdout.partition("\n")[2])["verdict"] == "approved"


def test_a_read_only_record_is_a_clear_error_and_can_be_read(hosted):
    hosted.configure(seats={"critic": f"touch ran; {FOR}"})
    script = """
        dao propose 'A proposal' >/dev/null
        mount --bind .dao/record .dao/record; mount -o remount,bind,ro .dao/record
        dao deliberate 1 || echo $?
        dao show 1
    """
    ran = with_own_mounts(hosted, script)
    assert_clear_failure(hosted, ran, "Read-only")
    assert "A proposal" in ran.stdout
    assert not (hosted.root / "ran").exists()


def test_a_child_that_signals_its_group_as_it_is_ended_does_not_lose_the_reply(hosted):
    child = "trap 'trap \"\" TERM; while :; do kill 0; done' TERM; touch up; sleep 600 & wait"
    outcome = run_turn(hosted, f"({child}) & {until('up')}; echo reply")
    assert (outcome.failure, outcome.output) == (None, b"reply\n")
    assert_nothing_left(hosted)
