"""Our rendering of the method that PowerSwarm's README describes, for lanes that all pass.

It is not that tool. Arguments: a request, a folder for worktrees, the cap, the worker's argv.
"""

import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

request, trees, cap, worker = sys.argv[1:]
adding = threading.Lock()


def run(folder, *argv, env=None):
    return subprocess.check_output(argv, cwd=folder, env=env, text=True)


def lane(target):
    name, check = target["id"], target["kill_check"]
    tree = Path(trees, name)
    with adding:
        run(".", "git", "worktree", "add", "-qb", f"dao/method/{name}", tree, base)
    for step in ("attempt", "sweep"):
        log = run(tree, *json.loads(worker), env=os.environ | {"DAO_LANE": name})
        if run(tree, "git", "status", "--porcelain"):
            run(tree, "git", "add", "-A")
            run(tree, "git", "commit", "-qm", step)
            changed = run(tree, "git", "diff", "--name-only", base, "HEAD").split()
            printed = run(tree, *check["argv"])
            log += printed
            assert set(changed) <= set(target["scope"])
            assert check["expected_output"] in printed.splitlines()
            assert not run(tree, "git", "status", "--porcelain")
        Path(trees, f"{name}-{step}.log").write_text(log)


base = run(".", "git", "rev-parse", "HEAD").strip()
waiting, width = json.loads(Path(request).read_text())["targets"], min(3, int(cap))
while waiting:
    with ThreadPoolExecutor(width) as wave:
        list(wave.map(lane, waiting[:width]))
    waiting, width = waiting[width:], min(2 * width, int(cap))
