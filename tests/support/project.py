"""A scratch project with its own HOME and tmux server, driven through the real `dao` command."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.fork_server import Forked, can_fork

REPOSITORY = Path(__file__).resolve().parents[2]
DAO = str(Path(sys.executable).with_name("dao"))
MAIN = "from dao_tmux.cli import main; main()"
TIMEOUT_S = 150


def ballot(vote, reasoning="It was weighed.", extra=""):
    return f"## Analysis\nRead it.\n\n## Vote\n{vote}\n\n## Reasoning\n{reasoning}\n\n{extra}"


def votes(vote):
    """A shell command that prints a ballot."""
    return rf"printf '## Vote\n{vote}\n\n## Reasoning\nIt was weighed.\n'"


def without_stamp(prompt):
    """The stamp is the last word, and differs from attempt to attempt."""
    return prompt.rsplit(maxsplit=1)[0]


def is_killed(pid):
    """On a busy machine, a process that has been sent SIGKILL may wait for a core to die on."""
    if sys.platform != "linux":
        return False
    pending = Path(f"/proc/{pid}/status").read_text().partition("ShdPnd:")[2].split()[0]
    return bool(int(pending, 16) & 1 << signal.SIGKILL - 1)


def wait_until(condition, timeout=30):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {timeout} s in vain for {condition}"
        time.sleep(0.02)
    return value


class Project:
    def __init__(self, root, home, tmux_dir):
        self.root = root
        self.home = home
        self.host = "tmux"
        self.env = {
            "PATH": os.pathsep.join([str(Path(DAO).parent), os.environ["PATH"]]),
            "HOME": str(home),
            "TMUX_TMPDIR": str(tmux_dir),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_AUTHOR_NAME": "dao tests",
            "GIT_AUTHOR_EMAIL": "tests@example.invalid",
            "GIT_COMMITTER_NAME": "dao tests",
            "GIT_COMMITTER_EMAIL": "tests@example.invalid",
        }
        self._spawned = []
        root.mkdir(parents=True, exist_ok=True)

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def read(self, name):
        return (self.root / name).read_text(errors="replace")

    def configure(self, command=None, *, seats=None, tmux=None, **keys):
        """`seats` maps each id to its command, or to its settings."""
        config = {"host": self.host, "tmux": {"command": command, **(tmux or {})}, **keys}
        if seats is not None:
            config["agents"] = [
                {"id": name, **(seat if isinstance(seat, dict) else {"command": seat})}
                for name, seat in seats.items()
            ]
        self.write(".dao/config.json", json.dumps(config))

    def run(self, *argv, input=None, env=None, cwd=None):
        return subprocess.run(
            [str(word) for word in argv],
            cwd=cwd or self.root,
            env=self.env | (env or {}),
            input=input or "",
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=TIMEOUT_S,
        )

    def python(self, code, *arguments, input=None, **options):
        """Like `python -c`, but with dao already loaded. To test start-up itself, use `run`."""
        with self._start(
            code, arguments, stdin=subprocess.PIPE, errors="replace", **options
        ) as process:
            try:
                printed = process.communicate(input or "", TIMEOUT_S)
            finally:
                process.kill()
        return subprocess.CompletedProcess(process.args, process.returncode, *printed)

    def _start(self, program, arguments, *, env=None, cwd=None, **options):
        """`program` is Python code, or the words that start a program."""
        env, words = self.env | (env or {}), list(map(str, arguments))
        options |= {"cwd": cwd or self.root, "env": env, "encoding": "utf-8"}
        options |= dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
        if isinstance(program, str):
            if can_fork(env):
                return Forked(program, [DAO, *words], **options)
            program = [DAO] if program == MAIN else [sys.executable, "-c", program]
        return subprocess.Popen([*program, *words], **options)

    def dao(self, *arguments, status=None, **options):
        ran = self.python(MAIN, *arguments, **options)
        assert "Traceback" not in ran.stderr, ran.stderr
        assert status in (None, ran.returncode), (ran.returncode, ran.stdout, ran.stderr)
        return ran

    def json(self, *arguments, **options):
        ran = self.dao(*arguments, "--json", **options)
        assert ran.stdout, ran.stderr
        return json.loads(ran.stdout)

    def deliberate(self, *arguments, **options):
        return self.json("deliberate", *(arguments or ["A proposal"]), **options)

    def spawn(self, *arguments, env=None, program=MAIN):
        """`dao` in the background. It is ended with the test."""
        process = self._start(
            program, arguments, env=env, stdin=subprocess.DEVNULL, start_new_session=True
        )
        self._spawned.append(process)
        return process

    def git(self, *arguments, **options):
        ran = self.run("git", *arguments, **options)
        assert ran.returncode == 0, ran.stderr
        return ran.stdout.strip()

    def commit(self, message="A commit"):
        if not (self.root / ".git").exists():
            self.git("init", "-q", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def tmux(self, *arguments):
        return self.run("tmux", *arguments).stdout

    def sessions(self):
        return sorted(self.tmux("list-sessions", "-F", "#{session_name}").splitlines())

    def folder(self, proposal_id=1):
        """A proposal's folder, which in a committed record has more than its number."""
        plain = self.root / f".dao/record/proposal/{proposal_id}"
        return next(plain.parent.glob(f"{proposal_id}-*"), plain)

    def events(self, proposal_id=1, type=None):
        path = self.folder(proposal_id) / "events.jsonl"
        whole_lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
        return [event for event in map(json.loads, whole_lines) if type in (None, event["type"])]

    def prompt(self, seat, round=1, attempt=1, run=1):
        folder = self.folder() / f"run-{run}/round-{round}/{seat}/attempt-{attempt}"
        return self.read(f"{folder}/prompt.md")

    def processes(self):
        """Live processes that work in this project: runners, agents and their children."""
        found, seats = [], self.home.resolve() / ".cache/dao/seats"
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                inside = any(map(Path(process.cwd()).is_relative_to, (self.root, seats)))
                if inside and "DAO_TURN" in process.environ() and not is_killed(process.pid):
                    found.append(process)
        return found

    def close(self):
        for process in self._spawned:
            process.kill()
            process.communicate()
        for process in self.processes():
            with suppress(psutil.Error):
                process.kill()
        for socket in Path(self.env["TMUX_TMPDIR"]).glob("tmux-*/*"):
            self.run("tmux", "-S", socket, "kill-server", cwd="/")
