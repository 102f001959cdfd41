"""Makes the pictures in docs/ from real runs. It needs tmux, bubblewrap, chromium and [dev].

The seats are scripts in place of models, so that the pictures cost nothing and come out alike.
"""

import argparse
import json
import re
import shlex
import sys
import time
from contextlib import contextmanager
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
TITLE = "Cache the build between CI runs"
TEXT = "CI spends 9 of its 14 minutes compiling unchanged code. Keep the build folder in a cache."
# A seat's weight, then its vote, reason and message in each round.
SCRIPT = {
    "strategist": (
        3,
        ("for", "Nine minutes a run is the largest delay\nthat we can remove this month.", ""),
        ("for", "The gain stands with a stricter key.", ""),
    ),
    "architect": (
        3,
        (
            "for",
            "The build is already hermetic.",
            "critic|The key can hash the lock file and the compiler's version.",
        ),
        ("for", "One step in the workflow, and it can\nbe taken out again in a minute.", ""),
    ),
    "critic": (
        3,
        (
            "against",
            "A stale cache could hide a broken build.",
            "architect|What invalidates the cache when the compiler changes?",
        ),
        ("for", "The architect's key covers the compiler,\nwhich was my objection.", ""),
    ),
    "researcher": (
        2,
        ("abstain", "No hit rate is given.", "strategist|How often does the lock file change?"),
        ("for", "The lock file changes about once a week,\nso most runs will hit.", ""),
    ),
    "security": (
        2,
        ("against", "A fork could poison the cache.", "delivery|Can a fork write to the cache?"),
        ("against", "Nothing yet stops a fork's run from\nwriting what main will later read.", ""),
    ),
    "delivery": (
        1,
        ("for", "Half a day of work.", "critic|A nightly build without the cache would catch it."),
        ("for", "Half a day, with the nightly clean build.", ""),
    ),
}
# What each agent of the swarm is asked, and its answer.
SWARM = {
    "lead": (
        "Add receipts to the shop.",
        "Two parts:\n- dev renders the receipt\n- tester covers rounding",
    ),
    "dev": (
        "Render the receipt.",
        "Edited shop/receipt.py (+42 -3)\nRan pytest: 31 passed in 0.8s",
    ),
    "tester": ("Cover the rounding.", "Wrote tests/test_receipt.py\nOne case fails: 3 x 0.335"),
}


def play(seat: str, round: int) -> None:
    vote, reason, message = SCRIPT[seat][round]
    print("## Analysis\nRead the workflow and the lock file.\n", flush=True)
    time.sleep(0.4 + len(reason) / 40)
    print(f"## Vote\n{vote}\n\n## Reasoning\n{reason}")
    if message:
        print('\n<swarm-send to="{}">{}</swarm-send>'.format(*message.split("|")))


def shoot(folder: Path) -> None:
    sys.path[:0] = [str(REPOSITORY), str(REPOSITORY / "benchmarks")]
    from harness import DAO, require, scratch, wait_until

    from tests.support.browser import chromium, served

    program = shlex.join([sys.executable, str(Path(__file__).resolve())])
    config = {
        "tmux": {"command": f'{program} --play "$DAO_AGENT" "$DAO_ROUND"'},
        "agents": [{"id": seat, "weight": part[0]} for seat, part in SCRIPT.items()],
    }
    with scratch() as project, chromium() as browser:
        project.write(".dao/config.json", json.dumps(config))
        project.env["PATH"] = f"{Path(DAO).parent}:{project.env['PATH']}"
        project.run(DAO, "propose", TITLE, "--description", TEXT)
        shell = "echo '$ dao deliberate 1'; dao deliberate 1; touch ../over; cat"
        project.run("tmux", "new-session", "-d", "-s", "picture", "-x", 100, "-y", 60, shell)
        require(wait_until((project.root.parent / "over").exists, 120), "the run did not end")
        screen = project.tmux("capture-pane", "-e", "-p", "-t", "=picture:")
        with served(project.spawn, DAO, "view", 1) as url:
            page = browser.new_page(viewport={"width": 1240, "height": 878})
            page.goto(url)
            page.get_by_text("which was my objection").first.wait_for()
            page.locator(".xterm-rows", has_text="which was my objection").wait_for()
            page.screenshot(path=folder / "page.png")
        shoot_terminal(browser, re.sub(r"\s+\Z", "", "\n".join(screen)), folder / "terminal.png")


def shoot_review(folder: Path) -> None:
    from harness import DAO, scratch

    from tests.support.browser import chromium, served
    from tests.support.project import Project
    from tests.support.shop import change_shop

    with scratch() as place, chromium() as browser:
        for name in ("shop", "shop-home", "shop-tmux"):
            (place.root / name).mkdir()
        project = Project(place.root / "shop", place.root / "shop-home", place.root / "shop-tmux")
        try:
            change_shop(project, prove=True)
            shell = project.json("review", "--title", "Add discounts and receipts")["findings"][1]
            reason = "Names come from our own counter, never from a customer."
            project.dao("dismiss", shell["id"], "--reason", reason, "--by", "Ann Lee", status=0)
            with served(place.spawn, "env", "-C", project.root, DAO, "view", 1) as url:
                page = browser.new_page(viewport={"width": 1000, "height": 1620})
                page.goto(url)
                page.get_by_text("Following").wait_for()
                page.screenshot(path=folder / "review.png")
        finally:
            project.close()


@contextmanager
def busy_room():
    """Yields a control room's address and its swarm. A council is in its second round there."""
    from harness import DAO, scratch, wait_until
    from pytest import MonkeyPatch

    from tests.support.browser import served
    from tests.support.project import Project
    from tests.support.swarms import ScriptedSwarm

    with scratch() as place, MonkeyPatch.context() as patch:
        for name in ("shop", "shop-home", "shop-tmux"):
            (place.root / name).mkdir()
        project = Project(place.root / "shop", place.root / "shop-home", place.root / "shop-tmux")
        program = shlex.join([sys.executable, str(Path(__file__).resolve())])
        slow = '[ "$DAO_AGENT$DAO_ROUND" != critic2 ] || sleep 120'
        config = {
            "tmux": {"command": f'{program} --play "$DAO_AGENT" "$DAO_ROUND"; {slow}'},
            "agents": [{"id": seat} for seat in ("architect", "critic")],
        }
        project.write(".dao/config.json", json.dumps(config))
        team = ScriptedSwarm(project, patch)
        team.configure({name: {"can_talk_to": [*SWARM.keys() - {name}]} for name in SWARM})
        try:
            team.dao("up")
            project.spawn("deliberate", TITLE)
            for name, (question, answer) in SWARM.items():
                team.script(name, answer)
                team.dao("send", "--to", name, question)
                team.prompts(name, 1)
            wait_until(lambda: any(project.folder().glob("*/round-2/critic/*")), 60)
            settings = [f"{name}={value}" for name, value in project.env.items()]
            view = ("env", "-C", project.root, *settings, DAO, "view", "--control")
            with served(place.spawn, *view) as url:
                yield url, team
        finally:
            team.dao("down", status=None)
            project.close()


def shoot_control(folder: Path) -> None:
    from tests.support.browser import chromium

    with busy_room() as (url, team), chromium() as browser:
        page = browser.new_page(viewport={"width": 1600, "height": 1000})
        page.goto(url)
        page.get_by_role("heading", name="critic").wait_for()
        team.dao("send", "--from", "tester", "--to", "dev", "Round each line, not the total.")
        page.locator(".arc p", has_text="Round each").wait_for()
        page.wait_for_timeout(1000)  # The arc is drawn by then.
        page.screenshot(path=folder / "control.png")


def shoot_terminal(browser, screen: str, path: Path) -> None:
    """What tmux held, drawn by the page's own terminal."""
    vendor = REPOSITORY / "dao_tmux/views/web/static/vendor"
    page = browser.new_page(viewport={"width": 1000, "height": 1400})
    page.set_content('<div style="display:inline-block;padding:20px;background:#101216"></div>')
    page.add_style_tag(path=vendor / "xterm.css")
    page.add_script_tag(path=vendor / "xterm.js")
    page.evaluate(
        """screen => new Promise(done => {
            const terminal = new Terminal({
                cols: 100, rows: screen.split("\\n").length, convertEol: true, fontSize: 14,
                fontFamily: "DejaVu Sans Mono, monospace", cursorInactiveStyle: "none",
                theme: {background: "#101216", foreground: "#d5d8de", green: "#52c7a0",
                        brightGreen: "#52c7a0", red: "#f58a72", yellow: "#e0b34e"},
            });
            terminal.open(document.querySelector("div"));
            terminal.write(screen, done);
        })""",
        screen,
    )
    page.get_by_text("APPROVED").first.wait_for()
    page.locator("body > div").first.screenshot(path=path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=REPOSITORY / "docs" / "images")
    parser.add_argument("--play", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.play:
        play(arguments.play[0], int(arguments.play[1]))
    else:
        shoot(arguments.folder)
        shoot_review(arguments.folder)
        shoot_control(arguments.folder)
