"""A real `dask scheduler` and `dask worker`s on loopback, each with a folder, home and tmux."""

import json
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.support.project import Project, wait_until

DASK = str(Path(sys.executable).with_name("dask"))
QUIET = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.machines = {}
        self.processes = {}
        self.address = None

    def start(self, workers, tls=(), port=0):
        """`workers` maps each name to its further flags."""
        file = self.folder / "scheduler.json"
        file.unlink(missing_ok=True)
        self._spawn("scheduler", "scheduler", "--port", port, "--scheduler-file", file, *tls)
        self.join({name: ("--no-nanny", *flags, *tls) for name, flags in workers.items()})
        self.address = json.loads(file.read_text())["address"]
        return self

    def join(self, workers):
        file = self.folder / "scheduler.json"
        for name, flags in workers.items():
            named = ("--name", name, "--nthreads", "4", "--scheduler-file", file)
            self._spawn(name, "worker", *named, *flags)
        for name in workers:
            wait_until(lambda name=name: "Registered to" in self.machines[name].read("log"), 90)

    def nursed(self, name):
        """The worker that a nanny runs."""
        children = psutil.Process(self.processes[name].pid).children()
        return next(child for child in children if "spawn_main" in " ".join(child.cmdline()))

    def _spawn(self, name, *arguments):
        machine = self.machines.get(name) or self.new_machine(name)
        with (machine.root / "log").open("w") as log:
            self.processes[name] = subprocess.Popen(
                [DASK, *map(str, arguments), *QUIET],
                cwd=machine.root,
                env=machine.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def new_machine(self, name):
        (home := self.folder / name / "home").mkdir(parents=True)
        tmux_dir = tempfile.mkdtemp(prefix="dao-", dir="/tmp")
        machine = self.machines[name] = Project(self.folder / name / "work", home, tmux_dir)
        path = f"{home}/bin:{machine.env['PATH']}"
        machine.env |= {
            "OWN_TOKEN": f"token-of-{name}",
            "GITHUB_TOKEN": f"forge-token-of-{name}",
            "WHERE": name,
            "PATH": path,
            "TMPDIR": str(home),
        }
        return machine

    def kill(self, name):
        self.processes[name].kill()
        self.processes[name].wait()

    def close(self):
        for name, machine in self.machines.items():
            if self.processes[name].poll() is None:
                with suppress(StopIteration, psutil.Error):
                    worker = self.nursed(name)
                    self.kill(name)  # First, or the nanny starts another.
                    worker.kill()
            self.kill(name)
            machine.close()
            shutil.rmtree(machine.env["TMUX_TMPDIR"])


@pytest.fixture
def cluster(tmp_path):
    made = Cluster(tmp_path.resolve() / "cluster")
    yield made
    made.close()
