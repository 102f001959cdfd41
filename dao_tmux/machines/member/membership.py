"""What a joined machine keeps: a folder for each hub that it has joined."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from dao_core.errors import RecordError
from dao_core.model import Model
from dao_tmux.machines.member.client import Answer, call_hub
from dao_tmux.machines.protocol import MemberRequest, Versions
from dao_tmux.system.checkouts.locations import state_home


class MemberSettings(Model):
    name: str
    slots: int
    host: str
    port: int
    fingerprint: str
    token: str


@dataclass(frozen=True)
class Membership:
    folder: Path

    @property
    def settings_file(self) -> Path:
        return self.folder / "machine.json"

    @property
    def key(self) -> Path:
        return self.folder / "machine.key"

    @property
    def certificate(self) -> Path:
        return self.folder / "machine.pem"

    @property
    def hub_certificate(self) -> Path:
        return self.folder / "hub.pem"

    @property
    def lock(self) -> Path:
        return self.folder / "service.lock"

    @property
    def log(self) -> Path:
        return self.folder / "service.log"

    @property
    def work(self) -> Path:
        return self.folder / "work"

    def settings(self) -> MemberSettings:
        try:
            return MemberSettings.model_validate_json(self.settings_file.read_bytes())
        except ValidationError as error:
            raise RecordError(
                f"{self.settings_file} is damaged. Remove it and join again."
            ) from error

    def call(self, path: str) -> Answer:
        settings = self.settings()
        request = MemberRequest(token=settings.token, versions=Versions.here())
        return call_hub(settings.host, settings.port, settings.fingerprint, path, request)

    def forget(self) -> None:
        """The work folder stays, since it may hold an agent's only copy of something."""
        for file in (self.settings_file, self.key, self.certificate, self.hub_certificate):
            file.unlink(missing_ok=True)


def memberships_folder() -> Path:
    return state_home() / "joined"


def memberships() -> list[Membership]:
    return [Membership(file.parent) for file in sorted(memberships_folder().glob("*/machine.json"))]
