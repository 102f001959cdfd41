"""Runs on the other machine, where there is no dao yet, so it uses only the standard library.

What to install comes on stdin. It installs, says from where ssh came, and then waits for the link.
"""

import base64
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

READY = "dao-is-installed-for"


def install(plan: dict[str, Any]) -> Path:
    """Each build has a folder of its own, so that none is changed under a running service."""
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    venv: Path = data / "dao" / plan["folder"]
    if not (venv / "installed").exists():
        print("Installing dao and its libraries. That can take minutes.", file=sys.stderr)
        _run([sys.executable, "-m", "venv", "--clear", venv], "Install Python's venv module there.")
        (wheel := venv / plan["wheelName"]).write_bytes(base64.b64decode(plan["wheel"]))
        pip = [venv / "bin/python", "-m", "pip", "--disable-pip-version-check", "install", "-q"]
        remedy = "Mend what pip says above."
        _run([*pip, "--no-deps", "--ignore-installed", wheel], remedy)
        _run([*pip, f"{wheel}[{plan['extras']}]", *plan["pins"]], remedy)
        (venv / "installed").touch()
    return venv / "bin/dao"


def _run(command: list[Any], remedy: str) -> None:
    if subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode:
        sys.exit(f"dao could not be installed. {remedy}")


def main() -> None:
    plan = json.loads(sys.stdin.readline())
    dao = install(plan)
    print(f"dao is installed there as {dao}.", file=sys.stderr)
    print(f"\n{READY}", *os.environ.get("SSH_CONNECTION", "").split()[:1], flush=True)
    if link := sys.stdin.readline():
        joined = subprocess.run([dao, "join", "-", *plan["options"]], input=link, text=True)
        sys.exit(joined.returncode)


if __name__ == "__main__":
    main()
