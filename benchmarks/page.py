"""The live page in Chromium: how soon a line shows, a large run, and what watching costs a run."""

import argparse
import json
import shlex
import statistics
import sys
import time
from contextlib import suppress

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

sys.path.insert(0, str(HERE.parent))
from tests.support.browser import chromium, served

VIEWPORT = {"width": 1280, "height": 1200}
# Half the seats change sides in each round, so that no round is the last too soon.
BALLOT = (
    "[ $(( (${DAO_AGENT#s} + DAO_ROUND) % 2 )) = 0 ] && vote=for || vote=against; "
    r"printf '## Vote\n%s\n\n## Reasoning\nIt was weighed.\n' $vote"
)
STAMPER = """
import random, sys, time
for _ in range(int(sys.argv[1])):
    time.sleep(random.uniform(0.1, 0.3))
    print(f"at {time.time() * 1000:.0f};", flush=True)
"""
NOTE_DELAYS = """() => {
    window.delays = {};
    const screen = document.querySelector(".xterm-rows");
    new MutationObserver(() => {
        for (const [, at] of screen.textContent.matchAll(/at (\\d+);/g))
            delays[at] ??= Date.now() - at;
    }).observe(screen, {childList: true, subtree: true});
}"""


def propose(project: Scratch, command: str, seats: int, rounds: int) -> None:
    config = {
        "tmux": {"command": command},
        "deliberation": {"rounds": rounds},
        "agents": [{"id": f"s{number}"} for number in range(seats)],
    }
    project.write(".dao/config.json", json.dumps(config))
    project.run(DAO, "propose", "A proposal")


def line_delay(browser, lines: int) -> None:
    stamper = shlex.join([sys.executable, "-c", STAMPER, str(lines)])
    with scratch() as project:
        propose(project, f"until [ -e go ]; do sleep 0.1; done; {stamper}; {BALLOT}", 1, 1)
        with served(project.spawn, DAO, "view", 1) as url:
            page = browser.new_page(viewport=VIEWPORT)
            page.goto(url)
            run = project.spawn(DAO, "deliberate", 1)
            page.locator(".xterm-rows").wait_for()
            page.evaluate(NOTE_DELAYS)
            project.write("go", "")
            run.wait()
            page.locator(".xterm-rows", has_text="weighed").wait_for()
            delays = page.evaluate("Object.values(delays)")
            page.close()
    require(len(delays) == lines, f"{len(delays)} of {lines} lines were seen")
    print_table(
        ("From an agent's print to the page", "Median, ms", "Slowest, ms"),
        [(f"{lines} lines", round(statistics.median(delays)), max(delays))],
    )


def large_run(browser, seats: int) -> None:
    lines = (8 * 2**20 - 100) // len("A line of analysis.\n")
    flood = f"[ $DAO_AGENT$DAO_ROUND != s03 ] || yes 'A line of analysis.' | head -n {lines}"
    with scratch() as project:
        propose(project, f"{flood}; {BALLOT}", seats, 3)
        project.run(DAO, "deliberate", 1, "--host", "process", ok=(0, 1))
        require(len(project.events("turn.ended")) == 3 * seats, "not every turn was taken")
        with served(project.spawn, DAO, "view", 1) as url:
            page = browser.new_page(viewport=VIEWPORT)
            page.goto(url.replace("/proposal/1", "/"))  # The server has then started.
            turn = page.locator("[id='run-1/round-3/s0/attempt-1']")

            def open_turn() -> None:
                turn.evaluate("turn => turn.parentElement.open = true")
                turn.locator("summary").click()
                turn.get_by_text("The file has them all").wait_for()

            steps = {
                "Load the page": lambda: page.goto(url),
                "Then the end of the 8 MiB reply in its terminal": page.locator(
                    "[data-seat=s0] .xterm-rows", has_text="weighed"
                ).wait_for,
                "Open that turn's prompt and reply": open_turn,
            }
            rows = []
            for name, step in steps.items():
                began = time.perf_counter()
                step()
                rows.append((name, round((time.perf_counter() - began) * 1000)))
            page.close()
    print_table((f"{seats} seats, 3 rounds", "ms"), rows)


def wait_until_idle() -> None:
    """A new browser window keeps two cores busy for a second or two, whatever page it shows."""

    def spent() -> float:
        seconds = 0.0
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                seconds += sum(child.cpu_times()[:2])
        return seconds

    def is_idle() -> bool:
        before = spent()
        time.sleep(1)
        return abs(spent() - before) < 0.15

    require(wait_until(is_idle, 60), "the browser never came to rest")


def cost_to_a_run(browser, think_s: int, repeats: int) -> None:
    thinking = f"for step in $(seq {think_s * 2}); do echo step $step; sleep 0.5; done"

    def timed(watched: bool) -> Ran:
        with scratch() as project:
            propose(project, f"{thinking}; {BALLOT}", 7, 2)
            if not watched:
                wait_until_idle()
                return project.run(DAO, "deliberate", 1, ok=(0, 1))
            with served(project.spawn, DAO, "view", 1) as url:
                page = browser.new_page(viewport=VIEWPORT)
                page.goto(url)
                page.get_by_text("Following").wait_for()
                wait_until_idle()
                ran = project.run(DAO, "deliberate", 1, ok=(0, 1))
                page.get_by_text("Stopped after 2 rounds").wait_for()
                page.close()
                return ran

    print(f"7 seats, 2 rounds, {think_s} s a turn\n")
    contenders = {"no page": lambda: timed(False), "page open": lambda: timed(True)}
    print_ratios(interleaved(contenders, repeats), "no page")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=positive, default=50)
    parser.add_argument("--seats", type=positive, default=128)
    parser.add_argument("--think", type=positive, default=5, metavar="SECONDS")
    parser.add_argument("--repeats", type=positive, default=5)
    arguments = parser.parse_args()
    begin()
    with chromium() as launched:
        line_delay(launched, arguments.lines)
        large_run(launched, arguments.seats)
        cost_to_a_run(launched, arguments.think, arguments.repeats)
