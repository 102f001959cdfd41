"""The program that a proof's turn runs. From outside the sandbox, it holds a proof to its limits.

It exits as the script did, or with `UNFINISHED_STATUS` after a last line that says why. The turn's
runner keeps the time, and the sandbox ends with this process.
"""

import json
import os
import re
import select
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

from dao_core.limits import KIB, MAX_PROOF_FILES, MIB, UNFINISHED_STATUS
from dao_core.review.fixes import APPLY

_LOOK_EVERY_S = 0.02
_SCRIPT, _PATCH = "/tmp/.proof.sh", "/tmp/.fix.patch"
_COUNTED = re.compile(r"^(RssAnon|RssShmem|VmSwap|Threads):\s*(\d+)", re.MULTILINE)
_INSIDE = f"""
exec 3>&1 >&2
echo mounted >&3
command -p tar -xf - || exit
echo unpacked >&3
read -r _
if [ -e {_PATCH} ]; then
    why=$("$@" {" ".join(APPLY)} {_PATCH} 2>&1 </dev/null) || {{
        echo "The fix does not apply: $why" | command -p tr '\\n' ' '
        echo misfit >&3
        read -r _
    }}
    command -p rm {_PATCH}
fi
"$@" /bin/sh {_SCRIPT} </dev/null 3>&-
echo "$?" >&3
read -r _
"""
"""Reports each step on stdout, and stays for a last look at what the script has left."""


@dataclass(frozen=True, kw_only=True)
class Plan:
    sandbox: list[str]
    """Bubblewrap and its arguments."""
    confine: list[str]
    """What goes before each command that reads a model's text."""
    pack: list[str]
    """Prints the checkout as an archive."""
    top: str
    writable: list[str]
    environment: dict[str, str]
    patch: str | None
    memory_bytes: int
    processes: int
    disk_bytes: int
    output_bytes: int


class _Unfinished(Exception):
    """Its text is the reason."""


class _Guard:
    def __init__(self, plan: Plan, script: bytes) -> None:
        self._plan, self._printed = plan, 0
        self._init: int | None = None
        info, info_end = os.pipe()
        files = {_SCRIPT: script} | ({} if plan.patch is None else {_PATCH: plan.patch.encode()})
        held = {path: _without_a_name(content) for path, content in files.items()}
        argv = [*plan.sandbox, "--chdir", plan.top, "--info-fd", str(info_end)]
        for path, descriptor in held.items():
            argv += ["--perms", "0444", "--file", str(descriptor), path]
        self._sandbox = subprocess.Popen(
            [*argv, "--", "/bin/sh", "-c", _INSIDE, "sh", *plan.confine],
            env=plan.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            pass_fds=[info_end, *held.values()],
        )
        os.close(info_end)
        assert self._sandbox.stdout
        assert self._sandbox.stderr
        self._info, self._steps, self._output = info, self._sandbox.stdout, self._sandbox.stderr
        os.fchmod(self._output.fileno(), 0o622)  # Or `nobody` could not open /dev/stderr.

    def run(self) -> int:
        try:
            self._fill()
            status = self._watch()
        finally:
            self._end()
        while self._pass_on_output():
            pass
        return status

    def _fill(self) -> None:
        self._expect(b"mounted\n", "The sandbox did not start.")
        self._init = json.loads(os.read(self._info, 4 * KIB))["child-pid"]
        self._root = f"/proc/{self._init}/root"
        packed = subprocess.run(self._plan.pack, stdout=self._sandbox.stdin, check=False)
        if packed.returncode:
            self._end()
        self._expect(b"unpacked\n", "The checkout could not be copied into the sandbox.")
        self._stored_before = self._stored()
        assert self._sandbox.stdin
        self._sandbox.stdin.write(b"\n")

    def _expect(self, step: bytes, otherwise: str) -> None:
        """Output is passed on meanwhile, or a full pipe would hold the sandbox up."""
        while self._steps not in select.select([self._steps, self._output], [], [])[0]:
            self._pass_on_output()
        if self._steps.readline() != step:
            self._end()
            while self._pass_on_output():
                pass
            raise _Unfinished(otherwise)

    def _watch(self) -> int:
        while True:
            ready = select.select([self._steps, self._output], [], [], _LOOK_EVERY_S)[0]
            if self._output in ready:
                self._pass_on_output()
            said = self._steps.read(16).strip() if self._steps in ready else None
            if said == b"misfit":
                return UNFINISHED_STATUS
            try:
                self._check_limits()
            except OSError:
                said = b""
            if said is not None:
                if not said.isdigit():
                    raise _Unfinished("The proof ended its own sandbox.")
                return min(int(said), 255)

    def _pass_on_output(self) -> bool:
        """Returns whether there may be more."""
        chunk, limit = self._output.read(64 * KIB), self._plan.output_bytes
        sys.stdout.buffer.write(chunk[: max(0, limit - self._printed)])
        sys.stdout.buffer.flush()
        self._printed += len(chunk)
        if self._printed > limit:
            raise _Unfinished(f"The proof was stopped: it printed over {limit / MIB:g} MiB.")
        return bool(chunk)

    def _check_limits(self) -> None:
        plan, threads, memory = self._plan, 0, 0
        for pid in filter(str.isdigit, os.listdir(f"{self._root}/proc")):
            with suppress(OSError):  # It has ended since.
                status = Path(f"{self._root}/proc/{pid}/status").read_text(errors="replace")
                counts = {name: int(count) for name, count in _COUNTED.findall(status)}
                threads += counts.pop("Threads", 1)
                memory += sum(counts.values()) * KIB
        stored, files = (a - b for a, b in zip(self._stored(), self._stored_before, strict=True))
        limits = {
            f"ran over {plan.processes} processes and threads": threads > plan.processes,
            f"used over {plan.memory_bytes // MIB} MiB of memory": memory > plan.memory_bytes,
            f"wrote over {plan.disk_bytes // MIB} MiB of files": stored > plan.disk_bytes,
            f"made over {MAX_PROOF_FILES:,} files": files > MAX_PROOF_FILES,
        }
        if passed := next((words for words, is_passed in limits.items() if is_passed), None):
            raise _Unfinished(f"The proof was stopped: it {passed}.")

    def _stored(self) -> tuple[int, int]:
        """The bytes and the files in all that the proof can write to."""
        disks = [os.statvfs(self._root + path) for path in self._plan.writable]
        size = sum((disk.f_blocks - disk.f_bfree) * disk.f_frsize for disk in disks)
        return size, sum(disk.f_files - disk.f_ffree for disk in disks)

    def _end(self) -> None:
        """With the first process of a namespace, the kernel ends all the others."""
        if self._sandbox.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self._init or self._sandbox.pid, signal.SIGKILL)
            self._sandbox.wait()


def _without_a_name(content: bytes) -> int:
    """A file to read from its start. Conda's Python has no `os.memfd_create`."""
    with TemporaryFile() as file:
        file.write(content)
        file.seek(0)
        return os.dup(file.fileno())


def main() -> int:
    plan_file, script_file = map(Path, sys.argv[1:])
    with suppress(OSError):  # Should the machine run out of memory, the proof is what ends.
        Path("/proc/self/oom_score_adj").write_text("1000")
    try:
        return _Guard(Plan(**json.loads(plan_file.read_bytes())), script_file.read_bytes()).run()
    except Exception as reason:  # A crash would exit 1, which reads as the script's failure.
        print(f"\n[{reason}]")
        return UNFINISHED_STATUS
