"""Runs a `dao` command on any journal in the background, and stops whoever runs one."""

import os
import secrets
import signal
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from dao_core.errors import DaoError, HostError, UsageError, file_errors_as
from dao_core.record.events import Event, Payload
from dao_core.record.journal import Journal
from dao_core.record.locks import holder, is_claimed
from dao_tmux.system.programs import own_program, start_in_background
from dao_tmux.system.run_report import DETACHED_VARIABLE, RunReport

POLL_S = 0.05
_PATIENCE_S = 30
_VERDICTS = (0, 1, 3)
_WRONG_USAGE = 2


def start_detached(
    journal: Journal[Any], argv: Sequence[str], *, begins_with: tuple[type[Payload], ...]
) -> None:
    """Return once `dao argv` has recorded one of `begins_with`, or found nothing to run.

    If it is refused or fails before that, its error is raised here.
    """
    journal.refresh()
    heard: list[Event] = []
    listener, journal.on_event = journal.on_event, heard.append
    # Under names of their own, so that a refused command leaves the running one's files alone.
    log, lock = (_file(journal, f"{secrets.token_hex(4)}.tmp") for _ in range(2))
    command, env = [*own_program("dao_tmux.cli"), *argv], {DETACHED_VARIABLE: "1"}
    try:
        with file_errors_as(HostError, "start a detached run"):
            start_in_background(command, cwd=journal.workspace.root, lock=lock, log=log, env=env)
            while True:
                alive, report = is_claimed(lock), _report_in(lock)
                journal.refresh()
                begun = any(isinstance(event.payload, begins_with) for event in heard)
                if begun and report.pid and report.pid == holder(journal.run_lock):
                    log.replace(_file(journal, "log"))
                    lock.replace(_file(journal, "report"))
                    return
                if not alive:
                    break
                time.sleep(POLL_S)
            if report.status not in _VERDICTS:
                said = log.read_text(errors="replace")
                ended = f"The detached run was ended before it began. Start it again.\n{said}"
                kind = UsageError if report.status == _WRONG_USAGE else DaoError
                raise kind(report.error or ended.strip())
    finally:
        journal.on_event = listener
        with suppress(OSError):
            log.unlink()
            lock.unlink()


def is_exiting(journal: Journal[Any]) -> bool:
    """A command lets go of the run's lock a moment before it says why it failed."""
    return not journal.is_claimed() and is_claimed(_file(journal, "report"))


def failure_of(journal: Journal[Any]) -> str | None:
    """The error that ended the detached run, unless the journal has been worked on since."""
    report = _report_in(_file(journal, "report"))
    return report.error if report.error and report.pid == holder(journal.run_lock) else None


def _file(journal: Journal[Any], suffix: str) -> Path:
    return journal.workspace.scratch_dir / "detached" / f"{journal.run_lock.stem}.{suffix}"


def _report_in(path: Path) -> RunReport:
    with file_errors_as(HostError, "read a detached run's report"), suppress(FileNotFoundError):
        return RunReport.last_in(path.read_bytes())
    return RunReport()


def stop_holder(journal: Journal[Any]) -> None:
    """Ask the process that holds the run's lock to stop, detached or not, and wait until it has."""
    give_up = time.monotonic() + 2  # The pid is written a moment after the lock is taken.
    while journal.is_claimed():
        if process := _holding(journal.run_lock):
            _end(process, journal.run_lock)
            break
        if time.monotonic() > give_up:
            raise UsageError(
                "The run is held by a process that cannot be seen from here: another user's, or "
                "one in another container or on another machine. Cancel it there."
            )
        time.sleep(POLL_S)
    give_up = time.monotonic() + _PATIENCE_S
    while is_exiting(journal) and time.monotonic() < give_up:
        time.sleep(POLL_S)


def end_holder(lock: Path) -> None:
    """End the process that holds any lock, and wait until it has let go."""
    if is_claimed(lock) and (process := _holding(lock)):
        _end(process, lock)


def _holding(lock: Path) -> psutil.Process | None:
    """The recorded pid may be stale, or from another namespace: it must have the lock open."""
    with suppress(psutil.Error, OSError, ValueError):
        if pid := holder(lock):
            process = psutil.Process(pid)
            if any(file.path == os.path.realpath(lock) for file in process.open_files()):
                return process
    return None


def _end(process: psutil.Process, lock: Path) -> None:
    if process.pid == os.getpid():
        raise UsageError("This process runs it itself. Set the `stop` event that it was given.")
    for number in (signal.SIGTERM, signal.SIGKILL):
        with suppress(psutil.Error):
            process.send_signal(number)
            process.resume()  # After Ctrl-Z it would not hear.
        give_up = time.monotonic() + _PATIENCE_S
        while time.monotonic() < give_up:
            if not is_claimed(lock) or holder(lock) != process.pid:
                return
            time.sleep(POLL_S)
    raise HostError(f"The process with pid {process.pid} does not stop. End it by hand.")
