"""Joins a hub, starts the service, and leaves."""

import os
import re
import secrets
import socket
import time
from contextlib import suppress

from dao_core.errors import DaoError, HostError, UsageError, file_errors_as, suggest
from dao_core.record.locks import is_claimed
from dao_tmux.machines.keys import make_private_folder, new_identity, write_private
from dao_tmux.machines.link import Link
from dao_tmux.machines.member.client import call_hub
from dao_tmux.machines.member.leaving import tear_down
from dao_tmux.machines.member.membership import (
    MemberSettings,
    Membership,
    memberships,
    memberships_folder,
)
from dao_tmux.machines.protocol import JoinRequest, Versions, check_name
from dao_tmux.system.background import end_holder
from dao_tmux.system.programs import own_program, start_in_background

DEFAULT_SLOTS = 16
_PATIENCE_S = 90
_POLL_S = 0.2


def enrol(link: Link, name: str | None, slots: int | None) -> Membership:
    name = check_name(_host_name() if name is None else name)
    membership = Membership(memberships_folder() / f"{name}-{secrets.token_hex(4)}")
    key, certificate = new_identity()
    token = secrets.token_hex(16)
    request = JoinRequest(
        secret=link.secret,
        name=name,
        certificate=certificate,
        token=token,
        versions=Versions.here(),
    )
    with file_errors_as(HostError, "keep this machine's key"):
        make_private_folder(memberships_folder())  # If this fails, the link is still good.
        answer = call_hub(link.host, link.port, link.fingerprint, "/join", request)
        settings = MemberSettings(
            name=name,
            slots=slots or DEFAULT_SLOTS,
            host=link.host,
            port=link.port,
            fingerprint=link.fingerprint,
            token=token,
        )
        make_private_folder(membership.folder)
        write_private(membership.key, key)
        write_private(membership.certificate, certificate)
        write_private(membership.hub_certificate, answer.hub_certificate)
        write_private(membership.settings_file, settings.model_dump_json())
    return membership


def joined(name: str | None) -> list[Membership]:
    """This machine's memberships, or those under one name."""
    if not (every := memberships()):
        raise UsageError(
            "This machine has joined no hub. Run `dao machines invite` on the hub, "
            "and give its link to `dao join`."
        )
    if not (named := [one for one in every if name in (None, one.settings().name)]):
        names = (one.settings().name for one in every)
        raise UsageError(f'This machine has not joined as "{name}". {suggest(str(name), names)}')
    return named


def start(membership: Membership) -> None:
    """Returns once the service runs, or has found that the machine was removed."""
    alive = membership.folder / "started.lock"
    if is_claimed(membership.lock):
        if membership.call("/status").status.is_connected:
            return
        end_holder(membership.lock)  # It may be of the version before an upgrade.
        while is_claimed(alive) and not is_claimed(membership.lock):
            time.sleep(_POLL_S / 4)
    command = [*own_program("dao_tmux.machines.member.service"), str(membership.folder)]
    with file_errors_as(HostError, "start this machine's service"):
        start_in_background(command, cwd=membership.folder, lock=alive, log=membership.log)
    while not is_claimed(membership.lock) and is_claimed(alive):
        time.sleep(_POLL_S / 4)


def wait_until_connected(membership: Membership) -> None:
    give_up = time.monotonic() + _PATIENCE_S
    while True:
        status = None
        with suppress(FileNotFoundError):  # The service has heard of its removal first.
            status = membership.call("/status").status
        if not (status and status.is_member):
            raise UsageError("The hub has removed this machine. Join again with a new link.")
        if status.is_connected:
            return
        if status.unreachable_at:
            raise HostError(
                f"The hub cannot call this machine back at {status.unreachable_at}. Let it "
                "through this machine's firewall, or put both on one network, such as a VPN."
            )
        if time.monotonic() > give_up or not is_claimed(membership.lock):
            raise HostError(
                f"This machine's worker has not connected to the hub's port "
                f"{status.scheduler_port}. See {membership.log}."
            )
        time.sleep(_POLL_S)


def leave(membership: Membership) -> bool:
    """Whether the hub could be told."""
    end_holder(membership.lock)
    is_told = False
    with suppress(DaoError, FileNotFoundError):
        is_told = not membership.call("/leave").status.is_member
    tear_down(membership)
    return is_told


def _host_name() -> str:
    name = re.sub(r"[^\w-]", "", socket.gethostname().partition(".")[0], flags=re.ASCII)
    return name.lstrip("_-")[:63] or f"machine-{os.getpid()}"
