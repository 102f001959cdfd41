"""Who may join a hub, and who has. Commands change the roster, and the running hub follows it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import ConfigDict, Field, ValidationError

from dao_core.errors import RecordError, UsageError, suggest
from dao_core.limits import INVITE_LIFETIME_S, MAX_MACHINES
from dao_core.model import Model, digest
from dao_core.record.locks import locked
from dao_core.settings.schema import ClusterConfig, TlsConfig
from dao_tmux.hosts.cluster.used_machines import forget_machine
from dao_tmux.hosts.hub_address import HubFiles
from dao_tmux.machines.keys import make_private_folder, write_private
from dao_tmux.machines.protocol import JoinRequest, check_name

LOOPBACK = "127.0.0.1"
_REMEMBERED_S = 7 * 24 * 3600
"""How long a spent link gets its own refusal, and the hub waits to tell a removed machine."""
_INVITE_AGAIN = "Run `dao machines invite` on the hub for a new one."


class Invite(Model):
    expires_at: float
    used_by: str | None = None


class Member(Model):
    certificate: str
    token_hash: str
    joined_at: float


class Roster(Model):
    model_config = ConfigDict(frozen=False)

    revision: int = 0
    join_port: int = 0
    scheduler_port: int = 0
    listen: list[str] = Field(default_factory=list)
    """The addresses besides loopback that links were made for, the latest last."""
    room_listen: list[str] = Field(default_factory=list)
    """That of the running control room, if it was given one."""
    invites: dict[str, Invite] = Field(default_factory=dict)
    """By the hash of their secrets."""
    members: dict[str, Member] = Field(default_factory=dict)
    pending_removals: dict[str, float] = Field(default_factory=dict)
    """When each machine was removed that has yet to hear of it, by the hash of its token."""

    @property
    def hosts(self) -> list[str]:
        """Where the hub listens. A new link is for the last."""
        return [LOOPBACK, *self.room_listen, *self.listen]

    @property
    def needs_hub(self) -> bool:
        now = time.time()
        return (
            bool(self.members)
            or any(now < at + _REMEMBERED_S for at in self.pending_removals.values())
            or any(now < i.expires_at and not i.used_by for i in self.invites.values())
        )

    def listen_at(self, host: str) -> None:
        if host != LOOPBACK:
            self.listen = [*(other for other in self.listen if other != host), host]

    def invite(self, secret: str) -> Invite:
        since = time.time() - _REMEMBERED_S
        self.invites = {key: i for key, i in self.invites.items() if i.expires_at > since}
        self.invites[digest(secret)] = invite = Invite(expires_at=time.time() + INVITE_LIFETIME_S)
        return invite

    def refuse_spent(self, secret: str) -> None:
        invite = self.invites.get(digest(secret))
        if not invite:
            raise UsageError(f"The hub gave out no such link, or it was altered. {_INVITE_AGAIN}")
        if invite.used_by:
            raise UsageError(f"This link was already used, and works only once. {_INVITE_AGAIN}")
        if time.time() >= invite.expires_at:
            raise UsageError(
                f"This link has expired: it works for {INVITE_LIFETIME_S // 60} minutes. "
                + _INVITE_AGAIN
            )

    def admit(self, request: JoinRequest) -> None:
        name, key = check_name(request.name), digest(request.secret)
        if name in self.members:
            raise UsageError(
                f'The name "{name}" is taken. Use the same link with another --name, '
                f"or first run `dao machines remove {name}` on the hub."
            )
        if len(self.members) >= MAX_MACHINES:
            raise UsageError(f"The hub has {MAX_MACHINES} machines, its limit. Remove one first.")
        self.invites[key] = Invite(expires_at=self.invites[key].expires_at, used_by=name)
        self.members[name] = Member(
            certificate=request.certificate,
            token_hash=digest(request.token),
            joined_at=time.time(),
        )

    def remove(self, name: str) -> None:
        if name not in self.members:
            raise UsageError(f'No machine is named "{name}". {suggest(name, self.members)}')
        self.pending_removals[self.members.pop(name).token_hash] = time.time()

    def name_of(self, token: str) -> str | None:
        hashed = digest(token)
        return next((name for name, m in self.members.items() if m.token_hash == hashed), None)


class Presence(Model):
    address: str
    slots: int


class Status(Model):
    """What the running hub says of itself."""

    revision: int = -1
    """That of the roster which is in force."""
    listening: tuple[str, ...] = ()
    problems: dict[str, str] = Field(default_factory=dict)
    """Why it does not listen at an address."""
    connected: dict[str, Presence] = Field(default_factory=dict)


class HubFolder(HubFiles):
    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self._project = root
        self.key = self.folder / "hub.key"
        self.certificate = self.folder / "hub.pem"
        self.log = self.folder / "hub.log"
        self.roster_file = self.folder / "roster.json"
        self.status_file = self.folder / "status.json"

    def roster(self) -> Roster:
        try:
            return Roster.model_validate_json(self.roster_file.read_bytes())
        except FileNotFoundError:
            return Roster()
        except ValidationError as error:
            raise RecordError(
                f"{self.roster_file} is damaged. Remove it, and invite the machines again."
            ) from error

    @contextmanager
    def changing(self) -> Iterator[Roster]:
        """After an error, nothing has changed."""
        make_private_folder(self.folder)
        with locked(self.folder / "roster.lock"):
            roster = self.roster()
            before = set(roster.members)
            yield roster
            roster.revision += 1
            write_private(self.roster_file, roster.model_dump_json())
            for name in before - roster.members.keys():
                forget_machine(self._project, name)
            if roster.members:
                write_private(self.address, self._cluster(roster).model_dump_json())
            else:
                self.address.unlink(missing_ok=True)

    def status(self) -> Status:
        with suppress(FileNotFoundError, ValidationError):
            return Status.model_validate_json(self.status_file.read_bytes())
        return Status()

    def _cluster(self, roster: Roster) -> ClusterConfig:
        certificate = str(self.certificate)
        tls = TlsConfig(ca_file=certificate, cert=certificate, key=str(self.key))
        return ClusterConfig(address=f"tls://{LOOPBACK}:{roster.scheduler_port}", tls=tls)
