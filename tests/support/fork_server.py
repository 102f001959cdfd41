"""Runs `dao` as a fork of a Python that has already loaded it, since loading is most of its cost.

Each command is still a process of its own, with its own environment, folder, pipes and exit
status. The forks of one server share a hash seed, and `/proc` shows the server's command line
and environment for them. This file is both the client and, run as a script, the server.
"""

import atexit
import gc
import json
import os
import pkgutil
import re
import select
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import cache
from importlib import import_module

# A command loads the rest by itself, since each megabyte here slows every fork.
PRELOADED = r"dao_core|dao_tmux\.(cli|council|doctor|hosts(?!\.cluster)|lanes|review|swarm|system)"
GRACE_S = 5
START_UP_ENVIRONMENT = {"LANG": "C.UTF-8"}
READ_AT_START_UP = ("LANG", "LC_", "PYTHON", "TZ", "DAO_TURN")


def can_fork(env):
    """Whether a new Python with this environment would start as the server has."""
    read = {name: value for name, value in env.items() if name.startswith(READ_AT_START_UP)}
    return read == START_UP_ENVIRONMENT


class Forked(subprocess.Popen):
    """Runs Python code with `args` as its `sys.argv`. It needs a `cwd`, an `env` and 3 streams."""

    def __init__(self, code, args, *, cwd, env, start_new_session=False, **streams):
        self._request = [code, args, os.path.abspath(cwd), env, start_new_session]
        super().__init__(args, **streams)

    def _execute_child(self, *arguments):
        pipes = stdin, _, _, stdout, _, stderr = arguments[10:16]
        ours, theirs = socket.socketpair()
        with ours, theirs:
            socket.send_fds(_server(), [b"."], [stdin, stdout, stderr, theirs.fileno()])
            ours.sendall(json.dumps(self._request, default=os.fspath).encode() + b"\n")
            self._answers = ours.makefile("rb", buffering=0)
        self._close_pipe_fds(*pipes)
        self.pid = int(self._answers.readline())

    def poll(self):
        with suppress(subprocess.TimeoutExpired):
            return self.wait(0)

    def wait(self, timeout=None):
        if self.returncode is None:
            if not select.select([self._answers], [], [], timeout and max(timeout, 0))[0]:
                raise subprocess.TimeoutExpired(self.args, timeout)
            with self._answers:
                self.returncode = int(self._answers.readline())
        return self.returncode


@cache
def _server():
    """The socket of this process's server, which ends with its forks when the socket is closed."""
    ours, theirs = socket.socketpair()
    with theirs:
        server = subprocess.Popen(
            [sys.executable, __file__, str(theirs.fileno())],
            cwd="/",
            env=START_UP_ENVIRONMENT,
            stdin=subprocess.PIPE,  # A fork's streams are pipes, so Python must set up for those.
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=[theirs.fileno()],
        )
    if ours.recv(1) != b".":
        raise RuntimeError(f"dao could not be loaded:\n{server.communicate()[1].decode()}")
    atexit.register(server.communicate)
    atexit.register(ours.close)
    return ours


def _preload():
    sys.path[0] = os.path.dirname(sys.executable)  # As for the installed command.
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "__all__"
    gc.disable()
    for package in map(import_module, ("dao_core", "dao_tmux")):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if re.match(PRELOADED, module.name):
                import_module(module.name)
    import_module("dao_core.model").build_models()
    gc.collect()
    gc.freeze()  # Or a fork's first collection would copy every page.
    gc.enable()


def _serve(requests):
    """Returns only in a fork, with its stdin, stdout, stderr and channel."""
    channels, (woken, wake) = {}, os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    requests.send(b".")
    while True:
        if woken in select.select([requests, woken], [], [])[0]:
            os.read(woken, 1024)
            while channels and (ended := os.waitpid(-1, os.WNOHANG))[0]:
                with suppress(OSError), open(channels.pop(ended[0]), "w") as channel:
                    print(os.waitstatus_to_exitcode(ended[1]), file=channel)
        elif not (fds := socket.recv_fds(requests, 1, 4)[1]):
            _end_forks(set(channels))
            sys.exit()
        elif pid := os.fork():
            channels[pid] = fds.pop()
            _close(*fds)
        else:
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            _close(*channels.values(), requests.detach(), woken, wake)
            return fds


def _end_forks(pids):
    """A pytest that is killed runs no teardown. SIGTERM comes first, so `dao` ends its agents."""
    for pid in pids:
        os.kill(pid, signal.SIGTERM)
    give_up = time.monotonic() + GRACE_S
    while pids := {pid for pid in pids if not os.waitpid(pid, os.WNOHANG)[0]}:
        if time.monotonic() > give_up:
            for pid in pids:
                os.kill(pid, signal.SIGKILL)
        time.sleep(0.05)


def _close(*fds):
    for fd in fds:
        os.close(fd)


def _run(*fds):
    for number, fd in enumerate(fds[:3]):
        os.dup2(fd, number)
        os.close(fd)
    with socket.socket(fileno=fds[3]) as channel, channel.makefile("rb") as lines:
        code, sys.argv, cwd, env, start_new_session = json.loads(lines.readline())
        if start_new_session:
            os.setsid()
        channel.sendall(b"%d\n" % os.getpid())
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    try:
        exec(code, {"__name__": "__main__"})
    except SystemExit as exit:
        if not isinstance(exit.code, int):
            raise
        # What Python does at exit, short of freeing each object, which would copy every page.
        threading._shutdown()
        atexit._run_exitfuncs()
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(exit.code)


if __name__ == "__main__":
    _preload()
    _run(*_serve(socket.socket(fileno=int(sys.argv[1]))))
