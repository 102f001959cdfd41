"""Kills coordinators, panes and tmux servers at random, and runs the same command until decided.

Exits 1 if anything was wrong or left behind. docs/performance.md has the method.
"""

import argparse
import json
import random
import sys
from collections import Counter
from contextlib import suppress

import psutil
from contenders import ballot
from harness import DAO, Scratch, begin, positive, print_table, scratch, wait_until

COMMAND = (DAO, "deliberate", "Cache the build", "--json")
SEATS = ("a", "b", "c", "d", "e")
TARGETS = {
    "tmux": ("coordinator", "pane", "server", "coordinator and server"),
    "process": ("coordinator", "runner"),
}
FAULTS = (
    "wrong verdicts",
    "wrong votes",
    "never decided",
    "finished turns run twice",
    "processes left",
    "sessions left",
    "verify failures",
)
AGENT = (
    'turn=$DAO_AGENT-$DAO_ROUND; echo "began $turn" >>calls; '
    'sleep $(cat delays/$turn); cat replies/$turn && echo "finished $turn" >>calls'
)
RERUNS = 3
"""With no more kills, one should do."""


def set_up(project: Scratch, host: str, chance: random.Random) -> tuple[str, dict[str, bool]]:
    """The right verdict, and each turn's vote. Both rounds go 3 to 2, in opposite ways."""
    approved = chance.random() < 0.5
    votes = {}
    for round, majority in ((1, not approved), (2, approved)):
        for place, seat in enumerate(chance.sample(SEATS, len(SEATS))):
            turn = f"{seat}-{round}"
            votes[turn] = majority == (place < 3)
            message = "\n<swarm-broadcast>Who empties the cache?</swarm-broadcast>\n"
            project.write(f"replies/{turn}", ballot(votes[turn]) + message)
            project.write(f"delays/{turn}", f"{chance.uniform(0, 0.5):.2f}")
    agents = [{"id": seat, "role": "Reviews the change.", "command": AGENT} for seat in SEATS]
    project.write(".dao/config.json", json.dumps({"host": host, "agents": agents}))
    return "approved" if approved else "rejected", votes


def kill(project: Scratch, coordinator: psutil.Popen, target: str, chance: random.Random) -> bool:
    """Whether the target was there to be killed."""
    victims = [coordinator] if "coordinator" in target else []
    if "server" in target:
        victims.append(project.server())
    if target in ("pane", "runner"):
        files = project.root.glob(".dao/tmux/1/*/pid")
        pids = set()
        for path in files:
            with suppress(OSError, ValueError):
                pids.add(int(path.read_text()))
        runners = [process for process in project.processes() if process.pid in pids]
        victims.append(chance.choice(runners) if runners else None)
    if coordinator.poll() is not None or None in victims:
        return False
    try:
        for victim in victims:
            victim.kill()
    except psutil.NoSuchProcess:
        return False
    return True


def faults(project: Scratch, verdict: str, votes: dict[str, bool], statuses: list[int]) -> Counter:
    """Run the command until it decides, then count what went wrong."""
    for _ in range(RERUNS):
        if statuses[-1] in (0, 1):
            break
        statuses.append(project.run(*COMMAND, ok=None).status)
    found = Counter({"never decided": int(statuses[-1] not in (0, 1))})
    wait_until(lambda: not project.processes(), 0.5)  # A tmux server takes a moment to exit.
    found["processes left"] = len(project.processes())
    found["sessions left"] = len(project.tmux("list-sessions"))
    given = {event["data"]["verdict"] for event in project.events("run.finished")}
    given |= {("approved", "rejected")[status] for status in statuses if status in (0, 1)}
    found["wrong verdicts"] = len(given - {verdict, "undecided"})
    for turn in (event["data"] for event in project.events("turn.ended")):
        scripted = "for" if votes[f"{turn['agentId']}-{turn['round']}"] else "against"
        found["wrong votes"] += turn.get("vote") not in (None, scripted)
    calls = project.lines("calls")
    for place, call in enumerate(calls):
        found["finished turns run twice"] += (
            call.startswith("began") and call.replace("began", "finished") in calls[:place]
        )
    found["verify failures"] = int(project.run(DAO, "verify", ok=None).status != 0)
    return +found


def trial(seed: str, span_s: float, most_kills: int) -> tuple[list[str], Counter]:
    """One proposal, whose first runs are each struck once. Returns the kills and the faults."""
    chance = random.Random(seed)
    host = chance.choices(list(TARGETS), weights=(3, 1))[0]
    kills, statuses = [], []
    with scratch() as project:
        verdict, votes = set_up(project, host, chance)
        for _ in range(min(chance.randint(1, 3), most_kills)):
            target, moment = chance.choice(TARGETS[host]), chance.uniform(0, span_s)
            coordinator = project.spawn(*COMMAND)
            with suppress(psutil.TimeoutExpired):
                coordinator.wait(moment)
            if kill(project, coordinator, target, chance):
                kills.append(f"{target} ({host} host)")
            statuses.append(int(coordinator.wait(120)))
            if statuses[-1] in (0, 1):
                break
        if found := faults(project, verdict, votes, statuses):
            print(f"trial {seed}: {dict(found)} after {kills}, exits {statuses}", flush=True)
    return kills, found


def undisturbed_s(seed: int) -> float:
    with scratch() as project:
        set_up(project, "tmux", random.Random(seed))
        return project.run(*COMMAND, ok=(0, 1)).seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=positive, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    begin()
    span_s = min(undisturbed_s(options.seed) for _ in range(2))
    kills, found, trials = Counter(), Counter(), 0
    while (left := options.kills - kills.total()) > 0:
        trials += 1
        landed, seen = trial(f"{options.seed}-{trials}", span_s, left)
        kills.update(landed)
        print(f"{kills.total()} of {options.kills} kills", file=sys.stderr)
        found += seen
    print(f"{kills.total()} kills in {trials} deliberations, seed {options.seed}\n")
    print_table(("Killed", "Times"), sorted(kills.items()))
    print_table(("Fault", "Count"), [(fault, found[fault]) for fault in FAULTS])
    sys.exit(bool(found))


if __name__ == "__main__":
    main()
