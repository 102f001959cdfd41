"""The hub's HTTPS door, where a machine joins, asks how it stands, and leaves.

It reads only small JSON: Dask's port, which reads pickles, is for members alone.
"""

import ssl
from collections.abc import Awaitable, Callable

from pydantic import ValidationError
from tornado.httpserver import HTTPServer
from tornado.web import Application as Routes
from tornado.web import RequestHandler

from dao_core.errors import DaoError, UsageError
from dao_core.limits import MAX_DOOR_BYTES
from dao_core.model import digest
from dao_tmux.machines.hub.roster import HubFolder
from dao_tmux.machines.protocol import Application, Call, Refusal, Standing, Versions

_PATIENCE_S = 10


class Door:
    def __init__(self, files: HubFolder, standing: Callable[[str], Awaitable[Standing]]) -> None:
        """`standing` is given a member's name."""
        self._files, self._standing, self._versions = files, standing, Versions.here()

    def server(self) -> HTTPServer:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.minimum_version = ssl.TLSVersion.TLSv1_3
        context.load_cert_chain(self._files.certificate, self._files.key)
        answers = {"/join": self._join, "/standing": self._ask, "/leave": self._leave}
        return HTTPServer(
            Routes([(path, _Handler, {"answer": answer}) for path, answer in answers.items()]),
            ssl_options=context,
            no_keep_alive=True,
            max_header_size=MAX_DOOR_BYTES,
            max_body_size=MAX_DOOR_BYTES,
            idle_connection_timeout=_PATIENCE_S,
            body_timeout=_PATIENCE_S,
        )

    async def _join(self, body: bytes) -> Standing:
        application = Application.model_validate_json(body)
        with self._files.changing() as roster:
            roster.refuse_spent(application.secret)
            self._versions.refuse_other(application.versions)
            _refuse_unreadable(application.certificate)
            roster.admit(application)
        return await self._standing(application.name)

    async def _ask(self, body: bytes) -> Standing:
        call, roster = Call.model_validate_json(body), self._files.roster()
        if name := roster.name_of(call.token):
            self._versions.refuse_other(call.versions)
            return await self._standing(name)
        if digest(call.token) in roster.untold:
            with self._files.changing() as roster:
                roster.untold.pop(digest(call.token), None)
        return Standing(is_member=False)

    async def _leave(self, body: bytes) -> Standing:
        if name := self._files.roster().name_of(Call.model_validate_json(body).token):
            with self._files.changing() as roster:
                roster.members.pop(name, None)
        return await self._ask(body)


def _refuse_unreadable(certificate: str) -> None:
    try:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_verify_locations(cadata=ssl.PEM_cert_to_DER_cert(certificate))
    except (ssl.SSLError, ValueError) as error:
        raise UsageError("The hub cannot read this machine's certificate. Join again.") from error


class _Handler(RequestHandler):
    def initialize(self, answer: Callable[[bytes], Awaitable[Standing]]) -> None:
        self._answer = answer

    async def post(self) -> None:
        try:
            self.write((await self._answer(self.request.body)).to_dict())
        except ValidationError:
            self._refuse(400, "The hub cannot read the request. Install its version of dao.")
        except DaoError as error:
            self._refuse(403, str(error))

    def _refuse(self, status: int, reason: str) -> None:
        self.set_status(status)
        self.write(Refusal(refusal=reason).to_dict())
