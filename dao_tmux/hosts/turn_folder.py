"""One turn's files: the prompt in; the output, and the markers that say how it ended, out."""

import json
import os
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import cast, get_args

from dao_core.limits import KEPT_STDERR_BYTES, MAX_OUTPUT_BYTES, MAX_STDERR_BYTES, MIB
from dao_core.turns.host import Changes, Failure, Outcome
from dao_core.turns.requests import REMOTE
from dao_core.workspace import write_whole

# `key` goes first and comes back last: without it, nothing here is taken for any turn's.
_FILES = (
    "key",
    "done",
    "done.tmp",
    "reserve",
    "stopped",
    "pid",
    "looked",
    "unstarted",
    "sandboxed",
    REMOTE,
    "launch",
    "prompt.md",  # Written over in place, it would be flushed to disk at once by ext4.
    "output.md",
    "stderr.log",
    "work",
)


class TurnFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.launch = path / "launch"
        self._done = str(path / "done")

    def key(self) -> str | None:
        return self._text("key")

    def pid(self) -> int | None:
        return self._number("pid")

    def started_at(self) -> float:
        return self._modified("pid")

    def is_done(self) -> bool:
        return os.access(self._done, os.F_OK)

    def is_too_large(self) -> bool:
        return self._size("output.md") > MAX_OUTPUT_BYTES or self._floods_stderr()

    def prepare(self, key: str, prompt: str, launch_script: bytes, *, sandboxed: bool) -> None:
        self._purge(prompt)
        with open(self.launch, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as f:
            f.write(launch_script)
        if sandboxed:
            (self.path / "sandboxed").touch()
        (self.path / "key").write_text(key)

    def reset(self, key: str, prompt: str) -> None:
        """Begin the local copy of a remote turn. `extend` adds to it, and `settle` ends it."""
        self._purge(prompt)
        for name in ("output.md", "stderr.log", REMOTE):
            (self.path / name).touch()
        (self.path / "key").write_text(key)

    def extend(self, name: str, content: bytes) -> None:
        if name in ("output.md", "stderr.log"):
            with (self.path / name).open("ab") as stream:
                stream.write(content)

    def copied_output(self) -> bytes:
        return self._keep("output.md", 0, MAX_OUTPUT_BYTES)

    def settle(self, outcome: Outcome) -> Outcome:
        """A turn that was stopped out of reach has no output but what had come through."""
        self.keep_work(outcome)
        copied = self.copied_output()
        if outcome.failure and not outcome.output:
            outcome = replace(outcome, output=copied)
        if outcome.output.startswith(copied):
            self.extend("output.md", outcome.output[len(copied) :])
        else:  # The worker hid a key in it, or the agent wrote over it.
            (self.path / "output.md").write_bytes(outcome.output)
        if outcome.stderr:
            (self.path / "stderr.log").write_bytes(outcome.stderr)
        if outcome.failure:
            self.mark_stopped(outcome.failure)
        else:
            write_whole(self.path / "done", str(outcome.exit_status).encode())
        return outcome

    def keep_work(self, outcome: Outcome) -> None:
        if (work := outcome.changes) and work.is_work:
            head = json.dumps({"base": work.base, "tree": work.tree, "problem": work.problem})
            self.path.mkdir(parents=True, exist_ok=True)
            write_whole(self.path / "work", head.encode() + b"\n" + work.pack)

    def work(self) -> Changes | None:
        """What a remote turn changed, which `settle` keeps before it marks the turn as ended."""
        try:
            head, _, pack = (self.path / "work").read_bytes().partition(b"\n")
        except FileNotFoundError:
            return None
        return Changes(**json.loads(head), pack=pack, is_work=True)

    def forget_work(self) -> None:
        (self.path / "work").unlink(missing_ok=True)

    def _purge(self, prompt: str) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        present = set(os.listdir(self.path))
        if "pid" in present and "done" not in present:
            self._replace(keeping=present - {*_FILES})
        for name in filter(present.__contains__, _FILES):
            (self.path / name).unlink(missing_ok=True)
        (self.path / "prompt.md").write_bytes(prompt.encode())

    def _replace(self, keeping: set[str]) -> None:
        """A runner that was not seen to end may still write, but into a folder that is gone."""
        (self.path / "key").unlink(missing_ok=True)
        old = self.path.rename(f"{self.path}.{os.urandom(4).hex()}.tmp")
        self.path.mkdir()
        for name in keeping:
            (old / name).rename(self.path / name)
        shutil.rmtree(old, ignore_errors=True)

    def mark_stopped(self, why: Failure) -> None:
        """Say why, before the processes are ended. A turn that is over stays as it ended."""
        stopped = self.path / "stopped"
        if self._exit()[0] is not None or self._text("stopped"):
            return
        with suppress(OSError):  # With no folder to write in, the runner can leave no status.
            try:
                stopped.write_text(why)
            except OSError:  # The disk is full.
                with (self.path / "reserve").replace(stopped).open("r+") as stream:
                    stream.write(why)

    def _exit(self) -> tuple[int | None, str]:
        """The agent's exit status, and if the disk was full, what room its output had left."""
        for name in ("done", "done.tmp", "reserve"):
            status, _, room = (self._text(name) or "").partition(" ")
            if status.isdecimal():
                return int(status), room
        return None, ""

    def outcome(self, key: str, *, found_ended: bool) -> Outcome:
        """To be read once no process of the turn is left."""
        self.launch.unlink(missing_ok=True)
        stopped, (status, room) = self._text("stopped"), self._exit()
        output = self._keep("output.md", 0, MAX_OUTPUT_BYTES + 1 + (room == "spare"))
        if room == "spare":
            output = output[:-1]  # The runner tried the room with one byte.
        failure, detail, caution = None, "", None
        if stopped is not None:
            failure = cast(Failure, stopped if stopped in get_args(Failure) else "cancelled")
        elif status is None:
            failure = "lost" if self.pid() else "launch"
            if "" in (self._text("reserve"), self._text("pid"), self._text("done.tmp")):
                detail = "the disk was full"
        elif room == "spare" and status == 0:
            caution = "The disk was full as a turn ended. Its output and exit status were whole."
        elif room:
            failure = "lost"
            detail = f"the disk was full when the agent exited (status {status})"
            detail += "" if room == "spare" else ", so its output may be cut short"
        if not failure and (self.path / "unstarted").exists():
            failure = "launch"
        report = self._text("sandboxed")  # Bubblewrap's own failure is status 1 too.
        if not failure and status == 1 and report is not None and "exit-code" not in report:
            failure, detail = "launch", "the command could not be started in the sandbox"
        if failure == "too-large" and self._size("output.md") <= MAX_OUTPUT_BYTES:
            detail = f"the agent was stopped: its stderr passed {MAX_STDERR_BYTES // MIB} MiB"
        marker = "reserve" if room else "done.tmp"
        ended_at = self._modified("done") or self._modified("stopped") or self._modified(marker)
        known = ended_at and self.started_at()
        return Outcome(
            key=key,
            output=output,
            stderr=self._keep(
                "stderr.log",
                max(0, self._size("stderr.log") - KEPT_STDERR_BYTES),
                KEPT_STDERR_BYTES,
            ),
            exit_status=status if failure in (None, "lost") else None,
            failure=failure,
            detail=detail,
            duration_ms=max(0, round((ended_at - self.started_at()) * 1000)) if known else None,
            found_ended=found_ended,
            caution=caution,
            sandboxed=(self.path / "sandboxed").exists(),
        )

    def _floods_stderr(self) -> bool:
        return self._size("stderr.log") > MAX_STDERR_BYTES

    def _keep(self, name: str, start: int, length: int) -> bytes:
        """Read one part of a file, and free the disk of the rest."""
        path = self.path / name
        try:
            with path.open("rb") as stream:
                stream.seek(start)
                content = stream.read(min(length, self._size(name)))
        except FileNotFoundError:
            return b""
        if start:
            path.write_bytes(content)
        elif self._size(name) > length:
            os.truncate(path, length)
        return content

    def _text(self, name: str) -> str | None:
        try:
            return (self.path / name).read_text(errors="replace").strip()
        except OSError:
            return None

    def _number(self, name: str) -> int | None:
        text = self._text(name)
        return int(text) if text and text.isdecimal() else None

    def _size(self, name: str) -> int:
        try:
            return os.stat(f"{self.path}/{name}").st_size
        except OSError:
            return 0

    def _modified(self, name: str) -> float:
        try:
            return (self.path / name).stat().st_mtime
        except OSError:
            return 0
