"""Has the system start a machine's service after a reboot."""

import os
import plistlib
import shlex
import sys
from contextlib import suppress
from pathlib import Path

from dao_core.errors import DaoError
from dao_tmux.machines.member.membership import Membership
from dao_tmux.system.programs import run_program

_UNIT = """\
[Unit]
Description=dao: keep this machine joined to its hub

[Service]
Type=oneshot
RemainAfterExit=yes
KillMode=process
ExecStart={command}

[Install]
WantedBy=default.target
"""


def register(membership: Membership) -> str:
    """Says what will happen after a reboot, or what the user has to do for it."""
    command = _command(membership)
    with suppress(OSError):
        if sys.platform == "darwin":
            agent = _launch_agent(membership)
            job = {"Label": agent.stem, "ProgramArguments": command}
            agent.parent.mkdir(parents=True, exist_ok=True)
            agent.write_bytes(
                plistlib.dumps(job | {"RunAtLoad": True, "AbandonProcessGroup": True})
            )
            return "After a reboot, launchd starts it when you log in."
        if _systemctl("show-environment"):
            unit = _unit(membership)
            unit.parent.mkdir(parents=True, exist_ok=True)
            unit.write_text(_UNIT.format(command=" ".join(map(_quoted_for_systemd, command))))
            if _systemctl("enable", unit.name):
                return (
                    "After a reboot, systemd starts it when you log in, "
                    "or at once if you have run `loginctl enable-linger`."
                )
            unit.unlink()
    line = shlex.join(command).replace("%", r"\%")
    return f"To start it after a reboot, add this line with `crontab -e`:\n@reboot {line}"


def unregister(membership: Membership) -> None:
    _launch_agent(membership).unlink(missing_ok=True)
    if (unit := _unit(membership)).exists():
        _systemctl("disable", unit.name)
        unit.unlink(missing_ok=True)


def _command(membership: Membership) -> list[str]:
    """The PATH of today finds the agents. Keys are written to no file."""
    names = ("PATH", "XDG_STATE_HOME")
    kept = [f"{name}={os.environ[name]}" for name in names if name in os.environ]
    joining = ["-m", "dao_tmux", "join", "--name", membership.settings().name]
    return ["/usr/bin/env", *kept, sys.executable, *joining]


def _launch_agent(membership: Membership) -> Path:
    return Path.home() / f"Library/LaunchAgents/dao.join.{membership.folder.name}.plist"


def _unit(membership: Membership) -> Path:
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    return config / f"systemd/user/dao-join-{membership.folder.name}.service"


def _quoted_for_systemd(word: str) -> str:
    escapes = {"\\": "\\\\", '"': '\\"', "%": "%%", "$": "$$", "\n": "\\n"}
    return '"' + "".join(escapes.get(character, character) for character in word) + '"'


def _systemctl(*arguments: str) -> bool:
    with suppress(DaoError):
        return run_program("systemctl", ["--user", *arguments], timeout_s=10).status == 0
    return False
