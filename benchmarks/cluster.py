"""256 turns of 1 s on 1, 2 and 4 Dask workers of 16 slots, all on loopback."""

import argparse
import json
import statistics
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path

from harness import (
    DAO,
    Ran,
    Scratch,
    begin,
    interleaved,
    positive,
    print_table,
    require,
    scratch,
    wait_until,
)

DASK = str(Path(sys.executable).with_name("dask"))
QUIET = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
TURNS, SLOTS, WORKERS = 256, 16, (1, 2, 4)
AGENT = r"cat >/dev/null; sleep 1; printf '## Vote\nfor\n\n## Reasoning\nSound.\n'"


@contextmanager
def cluster(workers: int) -> Iterator[str]:
    """Each process has a folder, a home and a tmux server of its own."""
    with ExitStack() as machines:
        head = machines.enter_context(scratch())
        file = head.root / "scheduler.json"
        head.spawn(DASK, "scheduler", "--port", 0, "--scheduler-file", file, *QUIET)
        for _ in range(workers):
            machine = machines.enter_context(scratch())
            machine.start_server()
            flags = ("--nthreads", SLOTS, "--no-nanny", "--scheduler-file", file, *QUIET)
            with (machine.root / "log").open("w") as log:
                machine.spawn(DASK, "worker", *flags, stderr=log)
            joined = wait_until(lambda m=machine: "Registered to" in "".join(m.lines("log")), 60)
            require(joined, "a worker did not join")
        address = json.loads(file.read_text())["address"]
        with scratch() as project:  # As on a cluster that has been used before, dao is loaded.
            deliberate_on(address, project, workers * SLOTS, AGENT.replace("sleep 1", "true"))
        yield address


def deliberate_on(address: str, project: Scratch, seats: int, agent: str) -> Ran:
    config = {
        "host": "cluster",
        "cluster": {"address": address},
        "tmux": {"command": agent},
        "deliberation": {"rounds": 1, "maxConcurrent": seats},
        "agents": [{"id": f"seat-{number}"} for number in range(seats)],
    }
    project.write(".dao/config.json", json.dumps(config))
    return project.run(DAO, "deliberate", "A proposal", "--json")


def turns_seconds(project: Scratch) -> float:
    first, last = project.events("turn.started")[0], project.events("turn.ended")[-1]
    began, ended = (datetime.fromisoformat(e["time"].removesuffix("Z")) for e in (first, last))
    return (ended - began).total_seconds()


def deliberate(workers: int) -> tuple[float, float]:
    """The seconds of the whole command, and from its first turn's start to its last one's end."""
    with cluster(workers) as address, scratch() as project:
        ran = deliberate_on(address, project, TURNS, AGENT)
        turns = json.loads(ran.stdout)["rounds"][0]["turns"]
        require([turn["attempts"] for turn in turns] == [1] * TURNS, "a turn was repeated")
        require(len({turn["worker"] for turn in turns}) == workers, "a worker was idle")
        return ran.seconds, turns_seconds(project)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=positive, default=3)
    repeats = parser.parse_args().repeats
    begin()
    samples = interleaved({str(count): partial(deliberate, count) for count in WORKERS}, repeats)
    medians = [list(map(statistics.median, zip(*runs, strict=True))) for runs in samples.values()]
    rows = []
    for count, (whole, turns) in zip(WORKERS, medians, strict=True):
        ideal = TURNS / (count * SLOTS)
        shares = (f"{medians[0][i] / s / count:.0%}" for i, s in enumerate((whole, turns)))
        overhead_ms = (whole - ideal) / TURNS * 1000
        rows.append(
            (count, f"{ideal:.0f}", f"{whole:.2f}", f"{turns:.2f}", *shares, f"{overhead_ms:.1f}")
        )
    header = ("Workers", "Ideal, s", "Command, s", "Turns, s")
    print_table((*header, "Speed-up, command", "Speed-up, turns", "Overhead a turn, ms"), rows)


if __name__ == "__main__":
    main()
