"""Kills coordinators, panes and tmux servers at random, and runs the same command until decided.

Exits 1 if anything was wrong or left behind. docs/performance.md has the method.
"""

import argparse
import hashlib
import json
import random
import signal
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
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
AT_ONCE = 6
KILLS_A_TRIAL = 6
EVENTS_AHEAD = 8
"""A run is struck within this many events. An undisturbed one has 25."""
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


def running_runners(project: Scratch) -> list[psutil.Process]:
    runners = []
    for path in project.root.glob(".dao/tmux/1/*/pid"):
        with suppress(OSError, ValueError, psutil.Error):
            process = psutil.Process(int(path.read_text()))
            if process.cwd() == str(path.parent) and not path.with_name("done").exists():
                runners.append(process)
    return runners


def kill(project: Scratch, coordinator: psutil.Popen, target: str, chance: random.Random) -> bool:
    """Whether the target was alive and died. Panes and servers are struck while a turn runs."""

    def is_over() -> bool:
        return coordinator.poll() is not None

    def events() -> int:
        return len(project.lines(".dao/record/proposal/1/events.jsonl"))

    # Counted in events, so that the moments cover a run however busy the machine is.
    moment = events() + chance.randint(0, EVENTS_AHEAD)
    wait_until(lambda: is_over() or events() >= moment, 120)
    time.sleep(chance.uniform(0, 0.1))
    victims = [coordinator] if "coordinator" in target else []
    if target != "coordinator":
        wait_until(lambda: is_over() or running_runners(project), 120)
        if not (runners := running_runners(project)):
            return False
        victims.append(project.server() if "server" in target else chance.choice(runners))
    if is_over() or None in victims:
        return False
    try:
        for victim in victims:
            victim.kill()
    except psutil.NoSuchProcess:
        return False
    return "coordinator" not in target or coordinator.wait(120) == -signal.SIGKILL


def unmarked(project: Scratch, kills: list[str]) -> Counter:
    """Turns whose whole reply is in the record, but whose runner was killed before its marker.

    Nobody saw the agent's exit status, so the reply is no vote and the seat is asked again.
    """
    turns = Counter()
    if all(kill.startswith("coordinator (") for kill in kills):
        return turns
    for event in lost_turns(project):
        turn = "{agentId}-{round}".format(**event["data"])
        reply = hashlib.sha256((project.root / "replies" / turn).read_bytes()).hexdigest()
        turns[turn] += event["data"]["files"]["output.md"] == reply
    return turns


def lost_turns(project: Scratch) -> list[dict]:
    ended = project.events("turn.ended")
    return [event for event in ended if (event["data"].get("error") or {}).get("kind") == "lost"]


def faults(
    project: Scratch, verdict: str, votes: dict[str, bool], statuses: list[int], kills: list[str]
) -> Counter:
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
    again, latest = Counter(), {}
    for step, name in map(str.split, project.lines("calls")):
        again[name] += step == "began" and latest.get(name) == "finished"
        latest[name] = step
    found["finished turns run twice"] = (again - unmarked(project, kills)).total()
    found["verify failures"] = int(project.run(DAO, "verify", ok=None).status != 0)
    return +found


def trial(seed: str, most_kills: int) -> tuple[list[str], Counter, Counter]:
    """One proposal, struck several times. Returns the kills, the faults and the lost turns."""
    chance = random.Random(seed)
    host = chance.choices(list(TARGETS), weights=(3, 1))[0]
    kills, statuses = [], []
    with scratch() as project:
        verdict, votes = set_up(project, host, chance)
        coordinator = None
        for _ in range(most_kills):
            target = chance.choice(TARGETS[host])
            coordinator = coordinator or project.spawn(*COMMAND)
            if kill(project, coordinator, target, chance):
                kills.append(f"{target} ({host} host)")
            if (status := coordinator.poll()) is not None:
                statuses.append(int(status))
                coordinator = None
                if status in (0, 1):
                    break
        if coordinator:
            statuses.append(int(coordinator.wait(120)))
        if found := faults(project, verdict, votes, statuses, kills):
            print(f"trial {seed}: {dict(found)} after {kills}, exits {statuses}", flush=True)
        lost = Counter(all=len(lost_turns(project)), whole=unmarked(project, kills).total())
    return kills, found, lost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=positive, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    begin()
    kills, found, trials, lost = Counter(), Counter(), 0, Counter()
    with ProcessPoolExecutor(AT_ONCE) as workers:
        while (left := options.kills - kills.total()) > 0:
            shares = [min(KILLS_A_TRIAL, rest) for rest in range(left, 0, -KILLS_A_TRIAL)]
            seeds = [f"{options.seed}-{trials + number}" for number in range(len(shares))]
            trials += len(shares)
            for landed, seen, cut in workers.map(trial, seeds, shares):
                kills.update(landed)
                found += seen
                lost += cut
                print(f"{kills.total()} of {options.kills} kills", file=sys.stderr)
    print(f"{kills.total()} kills in {trials} deliberations, seed {options.seed}")
    print(f"{lost['all']} turns were recorded as lost, {lost['whole']} with their whole reply\n")
    print_table(("Killed", "Times"), sorted(kills.items()))
    print_table(("Fault", "Count"), [(fault, found[fault]) for fault in FAULTS])
    sys.exit(bool(found))


if __name__ == "__main__":
    main()
