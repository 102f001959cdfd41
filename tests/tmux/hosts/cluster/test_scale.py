"""Counts the coordinator's work against the simulated workers of the benchmark."""

import sys
from pathlib import Path

import pytest

from tests.support.project import wait_until


@pytest.fixture
def coordinator(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[4] / "benchmarks")
    monkeypatch.setattr("os.fsync", lambda _: None)
    monkeypatch.setattr("dao_tmux.hosts.cluster.dispatch.POLL_S", 0)  # At every event.
    from scale import coordinator

    return coordinator


def lines_run_by(function, *arguments):
    lines, earlier = 0, sys.gettrace()

    def trace(frame, event, argument):
        nonlocal lines
        lines += event == "line"
        return trace if "/dao_" in frame.f_code.co_filename else None

    sys.settrace(trace)
    try:
        function(*arguments)
    finally:
        sys.settrace(earlier)
    return lines


def test_a_turn_takes_as_many_lines_among_400_as_among_16(coordinator):
    lines = []
    for at_once in (16, 400):
        with coordinator(at_once) as run:
            run.fill()
            lines.append(lines_run_by(run.turn_over, 10))
    assert 1000 < lines[1] < 1.05 * lines[0]


def test_only_a_watched_turn_is_copied_and_only_from_its_worker(coordinator):
    with coordinator(48) as run:
        run.fill()
        watched, cluster = run.watch(), run.cluster
        wait_until(lambda: len(cluster.drained) >= len(watched))
        places = {(cluster.addresses[task.key], task.turn_key) for task in cluster.running}
        assert cluster.drained == {place for place in places if place[1] in watched}
