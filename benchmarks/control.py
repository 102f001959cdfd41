"""Times a key's echo in the control room's terminals, here and afar, and weighs it in a flood."""

import argparse
import json
import os
import select
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import parse_qs, urlencode, urlsplit

import psutil
from harness import (
    DAO,
    HERE,
    Invalid,
    Scratch,
    begin,
    interleaved,
    positive,
    print_table,
    require,
    scratch,
    wait_until,
)
from websockets.sync.client import connect

sys.path.insert(0, str(HERE.parent))
from tests.support.browser import chromium, served
from tests.support.terminals import TerminalClient, attached

TERMINALS = 30
PAUSE_S = 0.023
"""Between keys. It is no multiple of a frame, so that keys fall all through one."""
FLOOD = "read go; yes 'a line of a build log that is about as long as most of them are'"
# The canvas opens only the terminals that are near, so all are laid over it, in view at once.
OPEN_ALL = """async (ids) => {
    const { openTerminal } = await import("/static/control/terminal.js");
    const grid = document.body.appendChild(document.createElement("div"));
    grid.id = "measured";
    grid.style.cssText = "position: fixed; inset: 0; z-index: 999; display: flex; flex-wrap: wrap";
    for (const windowId of ids) {
        const cell = grid.appendChild(document.createElement("div"));
        cell.style.cssText = "width: 420px; height: 280px";
        openTerminal(cell, { windowId, takesKeys: true, label: windowId });
    }
    grid.addEventListener("keydown", ({ timeStamp }) => {
        const rows = grid.querySelector(".xterm-rows"), before = rows.textContent;
        window.echo = new Promise((done) => new MutationObserver((_, observer) => {
            if (rows.textContent === before) return;
            observer.disconnect();
            done(performance.now() - timeStamp);
        }).observe(rows, { childList: true, subtree: true }));
    }, true);
}"""


@contextmanager
def swarm(project: Scratch, agents: list[dict[str, str]]) -> Iterator[None]:
    defaults = {
        "boot_delay_ms": 0,
        "capture": "none",
        "append_agents_that_you_can_talk_to_prompt": False,
    }
    project.write("agents.yaml", json.dumps({"defaults": defaults, "agents": agents}))
    project.run(DAO, "swarm", "up")
    try:
        yield
    finally:
        project.run(DAO, "swarm", "down")


@contextmanager
def room() -> Iterator[tuple[Scratch, str]]:
    with scratch() as project, served(project.spawn, DAO, "view", "--control") as url:
        yield project, url


@contextmanager
def joined_machine(project: Scratch) -> Iterator[Scratch]:
    """It joins the room's hub on loopback, so the figures hold TLS and Dask but no network."""
    with scratch() as far:
        link = json.loads(project.run(DAO, "machines", "invite", "--json").stdout)["link"]
        far.run(DAO, "join", link, "--name", "far")
        try:
            yield far
        finally:
            far.run(DAO, "join", "--leave")


def window_ids(url: str, last: str) -> dict[str, str]:
    with open_socket(url, "/control/room") as feed:
        ids: dict[str, str] = {}
        while last not in ids:
            windows = json.loads(feed.recv(60))["windows"]
            ids = {window["title"]: window["id"] for window in windows if window["terminal"]}
    return ids


def open_terminal(url: str, window_id: str):
    return open_socket(url, f"/control/terminal?{urlencode({'window': window_id})}")


def open_socket(url: str, path: str):
    address = urlsplit(url)
    offered = ["dao", f"key.{parse_qs(address.query)['token'][0]}"]
    origin = f"http://{address.netloc}"
    return connect(f"ws://{address.netloc}{path}", origin=origin, subprotocols=offered, proxy=None)


def timed(echo: Callable[[], None]) -> float:
    time.sleep(PAUSE_S)
    began = time.perf_counter()
    echo()
    return (time.perf_counter() - began) * 1000


def echo_attached(terminal: int) -> None:
    while select.select([terminal], [], [], 0)[0]:
        os.read(terminal, 65536)
    os.write(terminal, b"~")
    while b"~" not in os.read(terminal, 65536):
        pass


def echo_socket(client: TerminalClient) -> None:
    client.output = b""
    client.enter("~")
    client.until(b"~")


def echo_page(page) -> float:
    time.sleep(PAUSE_S)
    page.keyboard.press("x")
    return page.evaluate("window.echo")


def cell(ms: list[float]) -> str:
    return f"{statistics.median(ms):.1f} ({statistics.quantiles(ms, n=20)[-1]:.0f})"


def process_of(owner: Scratch, word: str) -> psutil.Process:
    """The one that has the word in its command, and works in the owner's project or home."""
    for process in psutil.process_iter(["cmdline", "cwd"]):
        is_owners = Path(process.info["cwd"] or "/").is_relative_to(owner.root.parent)
        if is_owners and word in " ".join(process.info["cmdline"] or ()):
            return process
    raise Invalid(f"no process has {word} in its command")


def measure(keys: int, flood_s: int) -> None:
    names = ["person", "socket", "page", "flood", *(f"idle{n}" for n in range(TERMINALS - 2))]
    agents = [{"name": name, "command": FLOOD if name == "flood" else "cat"} for name in names]
    with room() as (project, url), swarm(project, agents), chromium() as browser:
        ids = window_ids(url, "flood")
        server = process_of(project, "--control")
        with attached("person", project.env) as person, open_terminal(url, ids["socket"]) as socket:
            client, rows, memory = TerminalClient(socket), [], []
            page = browser.new_page(viewport={"width": 2560, "height": 1440})
            page.goto(url)
            contenders = {
                "`tmux attach`": partial(timed, partial(echo_attached, person)),
                "WebSocket": partial(timed, partial(echo_socket, client)),
                "Chromium": partial(echo_page, page),
            }

            def show(names: list[str]) -> None:
                page.reload()
                page.evaluate("document.getElementById('room').hidden = true")
                page.evaluate(OPEN_ALL, [ids[name] for name in names])
                page.locator("#measured textarea").first.focus()
                interleaved(contenders, 10)

            def add_row(label: str) -> None:
                samples = interleaved(contenders, keys).values()
                medians = [statistics.median(ms) for ms in samples]
                rows.append([label, *map(cell, samples), f"{medians[-1] - medians[0]:.1f}"])

            show(["page"])
            add_row("1 terminal")
            show(["page", "flood", *(name for name in ids if name.startswith("idle"))])
            require(
                wait_until(lambda: len(project.tmux("list-clients")) >= TERMINALS + 2, 30),
                "not every terminal opened",
            )
            add_row(f"{TERMINALS} terminals")
            memory.append(server.memory_info().rss)
            project.tmux("send-keys", "-t", "=flood:", "Enter")
            add_row(f"{TERMINALS}, one flooding")
            for _ in range(2):
                memory.append(server.memory_info().rss)
                time.sleep(flood_s / 2)
            memory.append(server.memory_info().rss)
            require("a build log" in page.inner_text("#measured"), "the flood was not shown")
    print_table(("Median (95th percentile), ms", *contenders, "Chromium adds"), rows)
    moments = ("Before the flood", "After the keys", f"{flood_s / 2:g} s on", f"{flood_s} s on")
    print_table(("", *moments), [("The server, MB", *(f"{rss / 1e6:.0f}" for rss in memory))])


def measure_afar(keys: int, flood_s: int) -> None:
    agents = [
        {"name": "near", "command": "cat"},
        {"name": "afar", "command": "cat", "host": "far"},
        {"name": "flood", "command": FLOOD, "host": "far"},
    ]
    with room() as (project, url), joined_machine(project) as far, swarm(project, agents):
        ids = window_ids(url, "flood")
        with ExitStack() as sockets:
            near, afar, flood = (
                TerminalClient(sockets.enter_context(open_terminal(url, ids[agent["name"]])))
                for agent in agents
            )
            contenders = {
                "This machine": partial(timed, partial(echo_socket, near)),
                "A joined machine": partial(timed, partial(echo_socket, afar)),
            }
            interleaved(contenders, 10)
            samples = interleaved(contenders, keys).values()
            ends = [process_of(project, "--control"), process_of(far, ".member.worker")]
            flood.enter("\r")
            flood.until(b"a build log")
            memory = []
            for _ in range(3):
                until = time.monotonic() + (flood_s / 2 if memory else 0)
                flood.until(lambda until=until: time.monotonic() >= until)
                memory.append([f"{process.memory_info().rss / 1e6:.0f}" for process in ends])
    print_table(("Median (95th percentile), ms", *contenders), [["WebSocket", *map(cell, samples)]])
    moments = ("As a far flood starts", f"{flood_s / 2:g} s on", f"{flood_s} s on")
    print_table(
        ("", *moments), list(zip(("The server, MB", "The worker, MB"), *memory, strict=True))
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keys", type=positive, default=50)
    parser.add_argument("--flood-seconds", type=positive, default=16)
    options = parser.parse_args()
    if options.keys < 2:
        parser.error("a percentile needs --keys of 2 or more")
    begin()
    measure(options.keys, options.flood_seconds)
    measure_afar(options.keys, options.flood_seconds)
