"""The limits that hosts keep, with a coordinator and without one."""

import pytest

from tests.support.hosting import (
    FOREVER,
    SEAT,
    assert_nothing_left,
    decide,
    host_of,
    one_seat,
    outcome_of,
    pids_in,
    run_down_the_clock,
    run_turn,
    spec,
    until,
    wait_for_file,
)
from tests.support.project import ballot, votes

MIB = 1024 * 1024
# Paced, so that a test that fails does not fill the disk.
FLOOD = "while :; do cat megabyte; sleep 0.02; done"


@pytest.fixture
def flooded(hosted, monkeypatch):
    hosted.write("megabyte", ("x" * 1023 + "\n") * 1024)
    for module in ("launch_script", "turn_folder"):
        monkeypatch.setattr(f"dao_tmux.hosts.{module}.MAX_STDERR_BYTES", 4 * MIB)
    return hosted


def size(project, name):
    return (project.root / name).stat().st_size


def test_endless_stdout_is_stopped_and_its_start_is_kept(flooded):
    turn = one_seat(flooded, f"{votes('for')}; {FLOOD}")
    assert (turn.vote, turn.error.kind) == (None, "too-large")
    assert size(flooded, turn.output) == 8 * MIB
    assert size(flooded, f"{SEAT}/output.md") <= 8 * MIB + 1
    assert_nothing_left(flooded)


def test_endless_stderr_is_stopped(flooded):
    turn = one_seat(flooded, f"{votes('for')}; {FLOOD} >&2")
    assert (turn.vote, turn.error.kind) == (None, "too-large")
    assert "stderr" in turn.error.message
    assert size(flooded, f"{SEAT}/stderr.log") == MIB
    assert_nothing_left(flooded)


def test_floods_are_stopped_with_nobody_waiting(flooded, monkeypatch):
    monkeypatch.setattr("dao_tmux.hosts.launch_script._TICK_MS", 100)
    turns = [spec(FLOOD, "out"), spec(f"{FLOOD} >&2", "err")]
    host_of(flooded).start(turns)
    for turn in turns:
        wait_for_file(flooded, f"{turn.output_dir}/done")
    assert_nothing_left(flooded)
    later = host_of(flooded)
    later.start(turns)
    assert [outcome_of(later, turn.key).failure for turn in turns] == ["too-large"] * 2


def test_exactly_8_mib_is_accepted_by_pane_and_coordinator(hosted, monkeypatch):
    monkeypatch.setattr("dao_tmux.hosts.launch_script._TICK_MS", 100)
    hosted.write("reply", ballot("for").rjust(8 * MIB - 1, "x").replace("x#", "\n#") + "\n")
    looked_twice = f"{until(f'{SEAT}/looked')}; rm {SEAT}/looked; {until(f'{SEAT}/looked')}"
    turn = one_seat(hosted, f"cat reply; {looked_twice}")
    assert (turn.vote, size(hosted, turn.output)) == ("for", 8 * MIB)


def test_stderr_keeps_its_last_mib(hosted):
    outcome = run_turn(hosted, "seq 400000 >&2; echo reply")
    everything = "".join(f"{number}\n" for number in range(1, 400_001)).encode()
    assert (outcome.failure, outcome.output) == (None, b"reply\n")
    assert outcome.stderr == (hosted.root / SEAT / "stderr.log").read_bytes() == everything[-MIB:]


def test_the_deadline_holds_children_and_all_after_the_coordinator_is_killed(hosted):
    stubborn = f"trap '' TERM HUP; set -m; {FOREVER} & echo $! >child; wait"
    command = f"[ $DAO_ATTEMPT = 1 ] || exec {votes('for')}; {stubborn}"
    hosted.configure(seats={"critic": command}, tmux={"timeoutMs": 30_000})
    dao = hosted.spawn("deliberate", "A proposal")
    child = pids_in(hosted, "child")
    dao.kill()
    dao.wait()
    run_down_the_clock(hosted)
    assert_nothing_left(hosted, child)
    assert hosted.read(f"{SEAT}/stopped").strip() == "timeout"
    assert decide(hosted).verdict == "approved"
