"""Asks programs for their versions and models."""

import os
import re
import secrets
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from dao_core.errors import HostError
from dao_core.limits import MIB
from dao_core.text import decode, plain, shorten
from dao_core.turns.outcome import end_of
from dao_core.turns.redaction import redactor
from dao_tmux.doctor.probe_home import lend_settings, read_only, throwaway_home
from dao_tmux.hosts.reaper import Reaper
from dao_tmux.system.programs import TURN_VARIABLE, TimedOut, inherited_environment
from dao_tmux.system.sh_runner import run_with_sh

_SLOTS = 64
_LLM_LINE = re.compile(r"[^:]+: (\S+)")


@dataclass
class Probe:
    argv: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict)
    needs_settings: bool = False
    lines: list[str] = field(default_factory=list)
    error: str | None = None

    def version(self) -> str | None:
        numbered = (line for line in self.lines if re.search(r"\d\.\d", line))
        return shorten(next(numbered, self.lines[0]), 100) if self.lines else None

    def models(self) -> list[str]:
        """From a name on each line, a table under `NAME`, or `Provider: name` as llm prints."""
        rows = (line for line in self.lines if not line.startswith(("NAME ", "Default: ")))
        return [m[1] if (m := _LLM_LINE.match(row)) else row.split()[0] for row in rows]


def run_probes(
    probes: Sequence[Probe], timeout_ms: int, stop: threading.Event, *, confined: bool
) -> None:
    """Fill in each probe, all at once. `confined` says that bubblewrap works."""
    token, reaper = secrets.token_hex(16), Reaper()  # The token marks all that a probe starts.
    with TemporaryDirectory(prefix="dao-doctor-") as root, ThreadPoolExecutor(_SLOTS) as threads:
        asked = [threads.submit(_ask, p, root, token, timeout_ms, confined) for p in probes]
        while wait(asked, timeout=0.05).not_done:
            if stop.is_set():
                reaper.end({token}, grace=False)
        reaper.end({token}, grace=False)
    for future in asked:
        future.result()


def _ask(probe: Probe, root: str, token: str, timeout_ms: int, confined: bool) -> None:
    home, redact = Path(mkdtemp(dir=root)).resolve(), redactor(probe.env)
    argv = [*(read_only(but=home) if confined else ()), *probe.argv]
    homes: list[Mapping[str, str]] = [throwaway_home(home, probe.env)]
    if confined:
        homes.append(probe.env)  # An unknown launcher may need the real home, which is safe here.
        if probe.needs_settings:
            lend_settings(home, os.path.basename(probe.argv[0]))
    give_up = time.monotonic() + timeout_ms / 1000
    for added in homes:
        env = {**inherited_environment(), **added, TURN_VARIABLE: token}
        left_s = give_up - time.monotonic()
        try:
            ran = run_with_sh(argv, cwd=home, env=env, timeout_s=left_s, keep_bytes=8 * MIB)
        except HostError as error:
            cause = (
                f"timed out after {timeout_ms / 1000:g} s" if isinstance(error, TimedOut) else error
            )
            probe.error = probe.error or str(cause).rstrip(".")
            return
        if ran.status == 0:
            # Some programs give their version on stderr. A warning there is no model.
            said = decode(ran.stdout).strip() or ("" if probe.needs_settings else ran.stderr)
            probe.lines = list(filter(None, map(str.strip, redact(plain(said)).splitlines())))
            probe.error = None
            return
        end = end_of(ran.stderr or decode(ran.stdout), redact)
        probe.error = probe.error or f"exited with status {ran.status}{end and ': '}{end}"
