"""A scratch repository for lanes, whose workers and check are shell scripts."""

import json
from contextlib import suppress
from pathlib import Path

import psutil

from dao_tmux import run_lanes

CHECK = """\
#!/bin/sh
[ ! -f "checks/$1.sh" ] || . "./checks/$1.sh"
grep -q good "$1/out" || { echo "$1/out is not good"; echo "looked in $PWD" >&2; exit 1; }
echo "LANE_OK $1"
"""
BUILD = 'mkdir -p "$DAO_LANE"; echo good > "$DAO_LANE/out"'


def target(name, **more):
    check = {"argv": ["checks/lane", name], "expected_output": f"LANE_OK {name}"}
    return {"id": name, "aim": f"Make {name} good.", "scope": [name], "kill_check": check} | more


def request(*targets, **more):
    listed = [target(each) if isinstance(each, str) else each for each in targets]
    return {"objective": "Make all good", "targets": listed, "bug_sweep": False} | more


def by_lane(**scripts):
    cases = "".join(f"{lane}) {script}\n;;\n" for lane, script in scripts.items())
    return f"case $DAO_LANE in\n{cases}*) {BUILD};;\nesac"


def statuses(run):
    return {lane.id: lane.status for lane in run.lanes}


class Repo:
    def __init__(self, project):
        self.project = project
        self.root = project.root
        self.git = project.git
        project.host = "process"
        project.write("checks/lane", CHECK).chmod(0o755)
        project.write("README", "Read me.\n")
        project.write(".gitignore", "*.cache\n")
        self.base = project.commit()

    def commit(self, files):
        for name, content in files.items():
            self.project.write(name, content)
        self.base = self.project.commit()

    def sign_in(self):
        self.git("config", "user.name", "Ada")
        self.git("config", "user.email", "ada@example.com")

    def run(self, wanted, worker=BUILD, **options):
        options = {"host": self.project.host, "max_lanes": 32} | options
        command = ["sh", "-c", worker]
        return run_lanes(wanted, runtime="command", command=command, work_dir=self.root, **options)

    def arguments(self, wanted, worker=BUILD):
        """For `dao`."""
        path = self.project.home / "request.json"
        path.write_text(json.dumps(wanted))
        runtime = ["--runtime", "command", "--command-json", json.dumps(["sh", "-c", worker])]
        return ["lanes", "run", path, *runtime, "--host", self.project.host, "--max-lanes", 32]

    def record(self, run_id):
        return self.root / ".dao/record/lanes" / run_id

    def prompt(self, run, lane, step="attempt-1"):
        return (self.record(run.run_id) / lane / step / "worker-1/prompt.md").read_text()

    def worktrees(self):
        listed = self.git("worktree", "list", "--porcelain").splitlines()
        paths = [Path(line[9:]) for line in listed if line.startswith("worktree ")]
        return {path.name: path for path in paths[1:]}

    def processes(self):
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if Path(process.cwd()).is_relative_to(self.project.home.resolve()):
                    found.append(process)
        return found + self.project.processes()
