"""The method of Swarm DAO's tmux adapter, rendered from its description. It is not that tool.

For every seat at once: write the prompt, start a session, look for `done` every 250 ms, read the
output, kill the session. It reads no ballot, routes nothing and keeps no record.
"""

import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

POLL_S = 0.25
TIMEOUT_S = 300


def take_turn(seat: dict[str, str]) -> str:
    folder = Path(".dao/tmux/1", seat["id"]).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "done").unlink(missing_ok=True)
    (folder / "prompt.md").write_text(Path("proposal.md").read_text())
    session = f"swarm-dao-p1-{seat['id']}"
    program = (
        f'PROMPT="$(cat prompt.md)"; {seat["command"]} <prompt.md >output.md 2>stderr.log; '
        'printf %s "$?" >done'
    )
    subprocess.run(["tmux", "new", "-d", "-s", session, "-c", folder, program], check=True)
    deadline = time.monotonic() + TIMEOUT_S
    while not (folder / "done").exists() and time.monotonic() < deadline:
        time.sleep(POLL_S)
    output = (folder / "output.md").read_text()
    subprocess.run(["tmux", "kill-session", "-t", f"={session}"], stderr=subprocess.DEVNULL)
    return output


if __name__ == "__main__":
    config = json.loads(Path(".dao/config.json").read_text())
    with ThreadPoolExecutor(len(config["agents"])) as threads:
        for _ in range(config["deliberation"]["rounds"]):
            print(*threads.map(take_turn, config["agents"]))
