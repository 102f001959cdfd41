"""Ways to run one scripted council. Each is checked for having done all of the work."""

import json
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from shlex import join, quote

from harness import DAO, HERE, Ran, Scratch, require, scratch

PROPOSAL = "Cache the build between runs, keyed by the lock file.\n" * 20
REASONING = "The cache is keyed by the lock file, so a stale entry is unlikely. " * 6
_SESSIONS_A_CALL = 64
"""tmux refuses a command of more than about 16 KB."""

# ai-jury always ends with a summary by its chair. That turn is free here, so that every
# contender waits for the same turns.
_AGENT = """\
read -r first_line
cat >/dev/null
case $first_line in "You are the CHAIR"*) exec cat "${0%/*}/replies/$1" ;; esac
sleep "$2"
cat "${0%/*}/replies/$1"
echo "$1" >>"${0%/*}/calls"
"""


@dataclass(frozen=True)
class Council:
    """Two seats in three vote for, so that no round is unanimous."""

    size: int
    rounds: int
    agent_s: float
    stagger_s: float = 0
    """Each seat takes this much longer than the one before."""
    changes_votes: bool = False
    """Every seat switches sides each round, or `dao` would stop after two as `stable`."""

    @property
    def seats(self) -> list[str]:
        return [f"seat{number:03}" for number in range(self.size)]

    def argv(self, project: Scratch, seat: str) -> list[str]:
        seconds = self.agent_s + self.stagger_s * int(seat.removeprefix("seat"))
        return ["sh", str(project.root / "agent.sh"), seat, f"{seconds:.3f}"]

    def command(self, project: Scratch, seat: str) -> str:
        return join(self.argv(project, seat))

    def set_up(self, project: Scratch, host: str = "tmux", slots: int | None = None) -> None:
        project.write("agent.sh", _AGENT)
        project.write("proposal.md", PROPOSAL)
        agents = []
        for number, seat in enumerate(self.seats):
            command = self.command(project, seat)
            project.write(f"replies/{seat}", ballot(number % 3 != 2))
            if self.changes_votes:
                command = command.replace(seat, f"{seat}-$((DAO_ROUND % 2))")
                project.write(f"replies/{seat}-1", ballot(number % 3 != 2))
                project.write(f"replies/{seat}-0", ballot(number % 3 == 2))
            agents.append({"id": seat, "role": "Reviews the change.", "command": command})
        rules = {"rounds": self.rounds, "maxConcurrent": slots or self.size}
        config = {"host": host, "agents": agents, "deliberation": rules}
        project.write(".dao/config.json", json.dumps(config))

    def check_calls(self, project: Scratch) -> None:
        calls = Counter(line.partition("-")[0] for line in project.lines("calls"))
        require(calls == dict.fromkeys(self.seats, self.rounds), f"wrong turns were run: {calls}")
        project.write("calls", "")


def ballot(in_favour: bool) -> str:
    vote = "for" if in_favour else "against"
    return f"## Analysis\nI read it.\n\n## Vote\n{vote}\n\n## Reasoning\n{REASONING}\n"


Contender = Callable[[Scratch, Council], Ran]


def timed(contender: Contender, council: Council, host: str = "tmux", server: bool = True) -> Ran:
    """One run in a new project. Setting up and checking are not timed."""
    with scratch() as project:
        council.set_up(project, host)
        if server:
            project.start_server()
        ran = contender(project, council)
        council.check_calls(project)
        return ran


def floor(project: Scratch, council: Council) -> Ran:
    starts = [f"{_redirected(project, council, seat)} &" for seat in council.seats]
    project.write("floor.sh", "\n".join([*starts, "wait"] * council.rounds))
    return project.run("sh", "floor.sh")


def bare_tmux(project: Scratch, council: Council) -> Ran:
    """Each pane reports its end on a FIFO, so that nothing polls."""
    script = ["set -e", "mkfifo ended", "exec 3<>ended"]
    for round in range(council.rounds):
        starts = [
            f"new-session -d -s r{round}-{seat} "
            + quote(f"{_redirected(project, council, seat)}; echo >ended")
            for seat in council.seats
        ]
        for first in range(0, council.size, _SESSIONS_A_CALL):
            script.append("tmux " + r" \; ".join(starts[first : first + _SESSIONS_A_CALL]))
        script += ["read -r _ <&3"] * council.size
    project.write("bare.sh", "\n".join(script))
    return project.run("sh", "bare.sh")


def polling(project: Scratch, council: Council) -> Ran:
    ran = project.run(sys.executable, HERE / "polling.py")
    require(ran.stdout.count("## Vote") == council.size * council.rounds, "a reply is missing")
    return ran


def ai_jury(program: Path, project: Scratch, council: Council) -> Ran:
    config = [f'[jury]\nchair = "{council.seats[0]}"']
    for seat in council.seats:
        command, *arguments = council.argv(project, seat)
        config.append(
            f'[[agent]]\nname = "{seat}"\nvendor = "cli"\ncommand = "{command}"\n'
            f"extra_args = {json.dumps(arguments)}"
        )
    project.write("jury.toml", "\n".join(config))
    added = "".join(f"+{line}\n" for line in PROPOSAL.splitlines())
    header = "diff --git a/plan.md b/plan.md\n--- /dev/null\n+++ b/plan.md\n@@ -0,0 +1,20 @@\n"
    project.write("change.diff", header + added)
    options = "--config jury.toml --diff-file change.diff --no-verify --no-min-vendors --transcript"
    ran = project.run(program, *options.split(), "--rounds", council.rounds)
    require(ran.stdout.count(REASONING.strip()) >= council.size * council.rounds, ran.stderr)
    return ran


def dao(project: Scratch, council: Council, title: str = "Cache the build") -> Ran:
    project.write("titled.md", f"# {title}\n\n{PROPOSAL}")
    ran = project.run(DAO, "deliberate", "--file", "titled.md", "--json", ok=(0, 1))
    rounds = json.loads(ran.stdout)["rounds"]
    votes = [turn["vote"] for round in rounds for turn in round["turns"] if turn["vote"]]
    require(len(votes) == council.size * council.rounds, f"a ballot is missing: {ran.stderr}")
    return ran


def _redirected(project: Scratch, council: Council, seat: str) -> str:
    return f"{council.command(project, seat)} <proposal.md >{seat}.out"
