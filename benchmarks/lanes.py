"""Times `dao lanes run` against the same work in a shell loop: python benchmarks/lanes.py"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from functools import partial

from harness import DAO, HERE, begin, interleaved, positive, print_ratios, require, scratch

WORKER = 'echo built >"lanes/$DAO_LANE"\n'
CHECK = '#!/bin/sh\ngrep -qx built "lanes/$1" && echo "LANE_OK $1"\n'
# The arguments are a folder for the worktrees, and the lanes.
SHELL_LOOP = """
set -eu
trees=$1 base=$(git rev-parse HEAD) branches=
shift
check() {
    git -C "$trees/bench" checkout -qf --detach "$2"
    git -C "$trees/bench" clean -ffdxq
    (cd "$trees/bench" && ./check "$1") | grep -qx "LANE_OK $1"
    test -z "$(git -C "$trees/bench" status --porcelain)"
}
git worktree add -q --detach "$trees/bench"
for lane; do
    git worktree add -q -b "dao/loop/$lane" "$trees/$lane" "$base"
    for step in attempt sweep; do
        (cd "$trees/$lane" && DAO_LANE=$lane sh worker.sh && git add -A)
        if ! git -C "$trees/$lane" diff --cached --quiet; then
            git -C "$trees/$lane" commit -qm "$step"
            test "$(git diff --name-only --no-renames "$base" "dao/loop/$lane")" = "lanes/$lane"
            check "$lane" "dao/loop/$lane"
        fi
    done
    branches="$branches dao/loop/$lane"
done
git -C "$trees/bench" checkout -qf --detach "$base"
git -C "$trees/bench" merge -q --no-ff -m Trial $branches
merged=$(git -C "$trees/bench" rev-parse HEAD)
for lane; do check "$lane" "$merged"; done
git worktree remove --force "$trees/bench"
"""


def set_up(project, lanes, files):
    for number in range(files - len(lanes) - 2):
        project.write(f"src/{number // 100}/{number}.txt", f"File {number}\n" * 20)
    for lane in lanes:
        project.write(f"lanes/{lane}", "to do\n")
    project.write("worker.sh", WORKER)
    project.write("check", CHECK)
    (project.root / "check").chmod(0o755)
    project.run("git", "init", "-q")
    for setting in ("user.name bench", "user.email bench@localhost", "gc.auto 0"):
        project.run("git", "config", *setting.split())
    project.run("git", "add", "-A")
    project.run("git", "commit", "-qm", "Start")
    project.run("git", "repack", "-adq")
    targets = [
        {
            "id": lane,
            "aim": "Build it.",
            "scope": [f"lanes/{lane}"],
            "kill_check": {"argv": ["./check", lane], "expected_output": f"LANE_OK {lane}"},
        }
        for lane in lanes
    ]
    project.write("../request.json", json.dumps({"objective": "Be quick", "targets": targets}))


def timed(project, lanes, *argv):
    """Every lane must end as a branch that holds its work. Then all is put back as it was."""
    ran = project.run(*argv)
    listed = project.run("git", "for-each-ref", "--format=%(refname:short)", "refs/heads/dao")
    branches = listed.stdout.split()
    built = project.run("git", "show", *(f"{b}:lanes/{b.rpartition('/')[2]}" for b in branches))
    require(built.stdout == "built\n" * len(lanes), f"{argv} left {branches}")
    shutil.rmtree(project.env["XDG_STATE_HOME"])
    project.run("git", "worktree", "prune")
    project.run("git", "branch", "-D", *branches)
    return ran


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lanes", type=positive, default=16)
    parser.add_argument("--files", type=positive, default=5000)
    parser.add_argument("--repeats", type=positive, default=1)
    parser.add_argument("--at-once", type=positive, default=16, help="for dao and the method")
    memory = "/dev/shm" if os.path.isdir("/dev/shm") else None
    parser.add_argument("--folder", default=memory, help="for the worktrees; by default in memory")
    options = parser.parse_args()
    lanes = [f"lane-{number}" for number in range(options.lanes)]
    begin()
    with tempfile.TemporaryDirectory(dir=options.folder) as folder, scratch() as project:
        trees = project.env["XDG_STATE_HOME"] = os.path.abspath(f"{folder}/trees")
        set_up(project, lanes, options.files)
        project.start_server()
        worker, request = json.dumps(["sh", "worker.sh"]), "../request.json"
        method = [sys.executable, HERE / "lanes_method.py", request, trees, options.at_once, worker]
        dao = [DAO, "lanes", "run", request, "--runtime", "command", "--command-json", worker]
        commands = {
            "the shell loop": ["sh", "-c", SHELL_LOOP, "loop", trees, *lanes],
            "PowerSwarm's method": method,
            "dao": [*dao, "--max-lanes", options.at_once, "--json"],
        }
        runs = {name: partial(timed, project, lanes, *argv) for name, argv in commands.items()}
        print(f"{len(lanes)} lanes, {options.files:,} files, up to {options.at_once} at once\n")
        print_ratios(interleaved(runs, options.repeats), "the shell loop")


if __name__ == "__main__":
    main()
