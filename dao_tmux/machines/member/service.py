"""A joined machine's service: it keeps a worker connected, until the hub removes the machine."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from dao_core.errors import DaoError
from dao_core.limits import MAX_SERVICE_LOG_BYTES
from dao_core.record.locks import claimed
from dao_tmux.machines.member.client import Answer
from dao_tmux.machines.member.leaving import tear_down
from dao_tmux.machines.member.membership import Membership
from dao_tmux.system.programs import MACHINE_VARIABLE, inherited_environment, own_program

_FIRST_PAUSE_S = 0.25
_LONGEST_PAUSE_S = 4
_TRIM_EVERY_S = 10


def serve(membership: Membership) -> None:
    """A signal ends the service and its worker, and leaves the agents for the next one."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with claimed(membership.lock, "This machine's service is run"):
        threading.Thread(target=_keep_trimming, args=[membership.log], daemon=True).start()
        pause_s, complaint = _FIRST_PAUSE_S, ""
        while membership.settings_file.exists():
            began = time.monotonic()
            try:
                answer = membership.call("/status")
            except DaoError as error:
                if str(error) != complaint:
                    _log(complaint := str(error))
            else:
                if not answer.status.is_member:
                    _log("The hub has removed this machine. Ending its agents.")
                    tear_down(membership)
                    return
                complaint = ""
                _run_worker(membership, answer)
            has_lasted = time.monotonic() - began > _LONGEST_PAUSE_S
            pause_s = _FIRST_PAUSE_S if has_lasted else min(2 * pause_s, _LONGEST_PAUSE_S)
            time.sleep(pause_s)


def _run_worker(membership: Membership, answer: Answer) -> None:
    _log(f"Connecting from {answer.own_address}.")
    membership.work.mkdir(exist_ok=True)
    arguments = [str(membership.folder), answer.own_address, str(answer.status.scheduler_port)]
    with subprocess.Popen(
        [*own_program("dao_tmux.machines.member.worker"), *arguments],
        cwd=membership.work,
        env=inherited_environment() | {MACHINE_VARIABLE: str(membership.folder)},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        start_new_session=True,
    ) as worker:
        try:
            worker.wait()
        finally:
            worker.kill()


def _keep_trimming(log: Path) -> None:
    """The worker writes there too, for as long as it lives."""
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])  # It must wake the main thread.
    while True:
        trim_log(log)
        time.sleep(_TRIM_EVERY_S)


def trim_log(log: Path) -> None:
    """Keeps the newest lines, in the same file, since its writers hold it open and append."""
    with suppress(OSError), log.open("r+b") as file:
        if file.seek(0, os.SEEK_END) > MAX_SERVICE_LOG_BYTES:
            file.seek(-MAX_SERVICE_LOG_BYTES // 2, os.SEEK_END)
            newest = file.read().partition(b"\n")[2]
            file.seek(0)
            file.write(newest)
            file.truncate()


def _log(text: str) -> None:
    print(time.strftime("%Y-%m-%d %H:%M:%S"), text, file=sys.stderr, flush=True)


def main() -> None:
    serve(Membership(Path(sys.argv[1])))
