"""One ssh session does it all, so that a password is asked for once."""

import base64
import json
import shlex
import shutil
import subprocess
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from dao_core.errors import HostError, UsageError
from dao_core.model import sha256
from dao_core.version import __version__
from dao_tmux.machines.adding import installer
from dao_tmux.machines.adding.wheel import WHEEL_NAME, own_wheel
from dao_tmux.machines.hub.addresses import own_address
from dao_tmux.machines.hub.managing import invite, require_hub
from dao_tmux.machines.protocol import Versions, check_name
from dao_tmux.system.extras import is_importable
from dao_tmux.system.programs import NotInstalled, inherited_environment

_SSH_FAILED = 255


def add(
    root: Path,
    destination: str,
    *,
    name: str | None,
    slots: int | None,
    port: int | None,
    listen: str | None,
) -> str:
    """Returns what `dao join` printed there. What it and ssh complain of goes to stderr."""
    roster = require_hub(root).roster()
    if name is not None and check_name(name) in roster.members:
        raise UsageError(f'The name "{name}" is taken. Give another --name.')
    if listen:
        own_address(listen.strip("[]"))
    if not shutil.which("ssh"):
        raise NotInstalled("ssh")
    options = [f"--{flag}={value}" for flag, value in (("name", name), ("slots", slots)) if value]
    with subprocess.Popen(
        ["ssh", "-T", *(["-p", str(port)] if port else []), "--", destination, _remote_command()],
        env=inherited_environment(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
    ) as ssh:
        assert ssh.stdin and ssh.stdout
        with suppress(BrokenPipeError):  # The exit status says more.
            source = Path(installer.__file__).read_text(encoding="utf-8")
            print(json.dumps(source), _install_plan(options), sep="\n", file=ssh.stdin, flush=True)
        # A login script may print too.
        ready = next((line for line in ssh.stdout if line.startswith(installer.READY)), None)
        link = ready and invite(root, listen or _as_seen(ready, destination)).link + "\n"
        said = ssh.communicate(link)[0]
    if ssh.returncode == _SSH_FAILED:
        raise HostError(f"ssh failed. Check that `ssh {destination}` works, and try again.")
    if ssh.returncode or not ready:
        raise HostError(f"{destination} has not joined. Mend what is said above, and try again.")
    return said.strip()


def _as_seen(ready: str, destination: str) -> str:
    """The address of this machine from which the other saw ssh come."""
    seen = ready.removeprefix(installer.READY).strip()
    try:
        return own_address(seen)
    except UsageError as error:
        raise UsageError(
            f"{destination} sees this machine as {seen or 'nothing'}, which is not one of its "
            "addresses: a router or a jump host is between. Give --listen one that it can reach."
        ) from error


def _install_plan(options: list[str]) -> str:
    wheel = own_wheel()
    extras = "cluster,api" if is_importable("pydantic_ai") else "cluster"
    pins = [f"{name}=={version(name)}" for name in ("distributed", "pydantic")]
    build = sha256(wheel + f"{extras}{pins}{Versions.here().python}".encode())[:12]
    return json.dumps(
        {
            "wheel": base64.b64encode(wheel).decode(),
            "wheelName": WHEEL_NAME,
            "folder": f"{__version__}-{build}",
            "extras": extras,
            "pins": pins,
            "options": options,
        }
    )


def _remote_command() -> str:
    """In a login shell, where the agents have the PATH and the keys that the user knows."""
    python = Versions.here().python
    fits = shlex.quote(f'import sys; sys.exit(not sys.version.startswith("{python}."))')
    begin = shlex.quote("import json, sys; exec(json.loads(sys.stdin.readline()))")
    script = (
        'PATH="$PATH:$DAO_SSH_PATH"; unset DAO_SSH_PATH; '
        f"for python in python{python} python3 python; do "
        f"$python -I -c {fits} 2>/dev/null && exec $python -I -c {begin}; done; "
        f'echo "Python {python}, which the hub runs, is not on PATH there. Install it." >&2; exit 1'
    )
    in_sh = shlex.quote(shlex.join(["exec", "sh", "-c", script]))
    return f'exec env DAO_SSH_PATH="$PATH" "$SHELL" -l -c {in_sh}'
