"""Times a swarm's hand-over, start, idling and queue: python benchmarks/swarm.py"""

import argparse
import json
import shlex
import statistics
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import psutil
from harness import (
    DAO,
    HERE,
    Ran,
    Scratch,
    begin,
    interleaved,
    positive,
    print_ratios,
    print_table,
    require,
    scratch,
    wait_until,
)

from dao_core.swarm.events import MessageDelivered, MessageTaken, TurnEnded
from dao_core.swarm.message_rules import SendOptions
from dao_tmux.swarm.instance import open_instance
from dao_tmux.swarm.mailbox_files import MailboxFiles
from dao_tmux.swarm.sending import accept

TUI = shlex.join([sys.executable, "-IS", str(HERE.parent / "tests/support/scripted_tui.py")])
DELAYS_MS = {"send_delay_ms": 150, "enter_delay_ms": 250}
CROWD = 20


@contextmanager
def swarm(agents: list[dict[str, object]], **defaults: object) -> Iterator[tuple[Scratch, Ran]]:
    """Up, with scripted terminal programs for agents."""
    with scratch() as project:
        document = {"swarm": DELAYS_MS, "defaults": {"command": TUI, **defaults}, "agents": agents}
        project.write("agents.yaml", json.dumps(document))
        project.start_server()
        try:
            yield project, project.run(DAO, "swarm", "up")
        finally:
            project.run(DAO, "swarm", "down")


def crowd(size: int) -> list[dict[str, object]]:
    return [{"name": f"a{number}", "first_prompt": "Stand by."} for number in range(size)]


def times(project: Scratch, agent: str, name: str) -> list[float]:
    return [json.loads(line)["at"] for line in project.lines(f"workspace/{agent}/{name}.jsonl")]


def hand_over(messages: int) -> None:
    reply = {"TUI_REPLY": '<swarm-send to="b">Your turn.</swarm-send>'}
    agents = [{"name": "a", "can_talk_to": ["b"], "env": reply}, {"name": "b"}]
    unbriefed = {"boot_delay_ms": 0, "append_agents_that_you_can_talk_to_prompt": False}
    with swarm(agents, **unbriefed) as (project, _):
        for sent in range(1, messages + 1):
            project.run(DAO, "swarm", "send", "--to", "a", "--wait", "Go.")
            arrived = wait_until(lambda n=sent: len(times(project, "b", "ended")) == n, 30)
            require(arrived, "a message did not arrive")
        pairs = zip(times(project, "a", "ended"), times(project, "b", "submitted"), strict=True)
        beyond = [(got - ended) * 1000 - sum(DELAYS_MS.values()) for ended, got in pairs]
    print("From the end of a turn to Enter in an idle peer, beyond the configured delays\n")
    row = (messages, f"{statistics.median(beyond):.0f}", f"{max(beyond):.0f}")
    print_table(("Messages", "Median, ms", "Slowest, ms"), [row])


def start(size: int, boot_delay_ms: int) -> Ran:
    with swarm(crowd(size), boot_delay_ms=boot_delay_ms) as (project, ran):
        briefed = wait_until(lambda: all(times(project, f"a{n}", "ended") for n in range(size)), 30)
        require(briefed, "an agent had no first prompt")
        return ran


def idle_percent(capture: str, seconds: int) -> float:
    """Of one core: the router, the programs that it ran, and the tmux server."""
    with swarm(crowd(CROWD), boot_delay_ms=0, capture=capture) as (project, _):

        def is_idle() -> bool:
            agents = json.loads(project.run(DAO, "swarm", "status", "--json").stdout)["agents"]
            return all(agent["state"] == "idle" for agent in agents)

        require(wait_until(is_idle, 60), "the swarm did not come to rest")
        router = psutil.Process(int(project.lines(".dao/scratch/locks/swarm-agents.pid")[0]))
        workers = [router, project.server()]

        def used() -> float:
            return sum(sum(process.cpu_times()[:4]) for process in workers)

        before, began = used(), time.monotonic()
        time.sleep(seconds)
        return 100 * (used() - before) / (time.monotonic() - began)


def queue_cpu_s(messages: int) -> float:
    """Queues them, works them off as the router does, and reads the log anew. Nothing is typed."""
    with swarm([{"name": "a"}], boot_delay_ms=0) as (project, _):
        project.run(DAO, "swarm", "down")
        instance, began = open_instance(project.root / "agents.yaml"), time.process_time()
        copies = MailboxFiles(instance)
        with instance.journal.claim("The queue is timed"):
            for number in range(messages):
                accept(instance, "a", f"Task {number}.", SendOptions("user", "person", queue=True))
                copies.update()
            while message := instance.state.next_for(instance.state.agents["a"], time.time()):
                sent = {"messages": (), "refused": (), "files": {}}
                ended = TurnEnded(agent="a", source=message.id, conversation=None, **sent)
                step = {"id": message.id, "to": "a"}
                for event in (MessageTaken(**step), MessageDelivered(**step), ended):
                    instance.emit(event, sync=False)
                    copies.update()
        left = open_instance(project.root / "agents.yaml").agent_state("a").queue
        require(not left, "mail was left in the queue")
        return time.process_time() - began


def long_queue() -> None:
    print("The CPU that a queue costs, from the first message sent to the last one delivered\n")
    cpu_s = {size: queue_cpu_s(size) for size in (300, 3000)}
    rows = [(size, f"{s:.2f}", f"{s / cpu_s[300]:.1f}") for size, s in cpu_s.items()]
    print_table(("Messages", "CPU, s", "Ratio to 300"), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=positive, default=20)
    parser.add_argument("--repeats", type=positive, default=5)
    parser.add_argument("--idle-seconds", type=positive, default=30)
    parser.add_argument("--queue-only", action="store_true", help="Time only the long queue.")
    options = parser.parse_args()
    begin()
    long_queue()
    if options.queue_only:
        return
    hand_over(options.messages)
    for boot_delay_ms, which in ((3000, "the default"), (0, "no")):
        print(f"`dao swarm up`, first prompts included, with {which} boot delay\n")
        sizes = {"1 agent": 1, f"{CROWD} agents": CROWD}
        runs = {name: partial(start, size, boot_delay_ms) for name, size in sizes.items()}
        print_ratios(interleaved(runs, options.repeats), "1 agent")
    print(f"An idle swarm of {CROWD}\n")
    rows = [(kind, f"{idle_percent(kind, options.idle_seconds):.1f}") for kind in ("hook", "pane")]
    print_table(("Capture", "% of one core"), rows)


if __name__ == "__main__":
    main()
