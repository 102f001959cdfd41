"""Invites, lists and removes machines."""

import secrets
import time
from datetime import datetime, timezone
from pathlib import Path
from typing import Literal

from dao_core.errors import HostError, UsageError
from dao_core.model import Model
from dao_core.record.locks import is_claimed
from dao_tmux.machines.hub.addresses import address_for_link, is_loopback, own_address
from dao_tmux.machines.hub.roster import HubFolder, Status
from dao_tmux.machines.keys import fingerprint
from dao_tmux.machines.link import Link
from dao_tmux.system.extras import CLUSTER_MODULES, CONTROL_ROOM_MODULES, require_extras

_PATIENCE_S = 60
_POLL_S = 0.05


class Invitation(Model):
    link: str
    expires_at: str
    address: str
    is_loopback: bool


class Listed(Model):
    name: str
    state: Literal["connected", "away"]
    address: str | None
    slots: int | None
    joined_at: str


class Listing(Model):
    hub_running: bool
    listening: tuple[str, ...]
    ports: tuple[int, ...]
    problems: tuple[str, ...]
    machines: tuple[Listed, ...]


def require_hub(root: Path) -> HubFolder:
    require_extras({"cluster": CLUSTER_MODULES, "web": CONTROL_ROOM_MODULES})
    files = HubFolder(root)
    if not is_claimed(files.lock):
        raise UsageError("No hub is running for this project. Start `dao view --control` first.")
    return files


def invite(root: Path, listen: str | None = None) -> Invitation:
    """With `listen`, the hub listens there too from now on."""
    files, secret = require_hub(root), secrets.token_hex(16)
    with files.changing() as roster:
        host = listen.strip("[]") if listen else roster.hosts[-1]
        address = own_address(host)
        roster.listen_at(host)
        expires_at = roster.invite(secret).expires_at
    if problem := _in_force(files, roster.revision).problems.get(host):
        raise HostError(problem)
    reached_at = address_for_link(address)
    shown = host if reached_at == address else reached_at
    pin = fingerprint(files.certificate.read_text())
    return Invitation(
        link=str(Link(shown, files.roster().join_port, secret, pin)),
        expires_at=_timestamp(expires_at),
        address=shown,
        is_loopback=is_loopback(reached_at),
    )


def remove(root: Path, name: str) -> None:
    """When this returns, the machine's connections are cut and its key opens nothing."""
    files = HubFolder(root)
    with files.changing() as roster:
        roster.remove(name)
    if is_claimed(files.lock):
        _in_force(files, roster.revision)


def listing(root: Path) -> Listing:
    files = HubFolder(root)
    roster, is_running = files.roster(), is_claimed(files.lock)
    status = files.status() if is_running else Status()
    machines = []
    for name, member in sorted(roster.members.items()):
        presence = status.connected.get(name)
        machines.append(
            Listed(
                name=name,
                state="connected" if presence else "away",
                address=presence.address if presence else None,
                slots=presence.slots if presence else None,
                joined_at=_timestamp(member.joined_at),
            )
        )
    return Listing(
        hub_running=is_running,
        listening=status.listening,
        ports=(roster.join_port, roster.scheduler_port) if roster.join_port else (),
        problems=tuple(status.problems.values()),
        machines=tuple(machines),
    )


def _in_force(files: HubFolder, revision: int) -> Status:
    give_up = time.monotonic() + _PATIENCE_S
    while (status := files.status()).revision < revision:
        if time.monotonic() > give_up or not is_claimed(files.lock):
            raise HostError(
                f"The hub does not answer. See {files.log}, and start `dao view --control` again."
            )
        time.sleep(_POLL_S)
    return status


def _timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
