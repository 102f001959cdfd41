"""The hub's HTTPS server, where a machine joins, asks for its status, and leaves.

It reads only small JSON: Dask's port, which reads pickles, is for members alone.
"""

import ssl
from collections.abc import Awaitable, Callable
from typing import Any

from pydantic import ValidationError
from tornado.httpserver import HTTPServer
from tornado.iostream import IOStream
from tornado.web import Application as Routes
from tornado.web import RequestHandler

from dao_core.errors import DaoError, UsageError
from dao_core.limits import MAX_JOIN_BODY_BYTES, MAX_JOIN_CONNECTIONS
from dao_core.model import digest
from dao_tmux.machines.hub.roster import HubFolder
from dao_tmux.machines.protocol import JoinRequest, MemberRequest, MemberStatus, Refusal, Versions

_PATIENCE_S = 10


class JoinServer:
    def __init__(self, files: HubFolder, status: Callable[[str], Awaitable[MemberStatus]]) -> None:
        """`status` is given a member's name."""
        self._files, self._member_status, self._versions = files, status, Versions.here()

    def server(self) -> HTTPServer:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.minimum_version = ssl.TLSVersion.TLSv1_3
        context.load_cert_chain(self._files.certificate, self._files.key)
        answers = {"/join": self._join, "/status": self._ask, "/leave": self._leave}
        return _CappedServer(
            Routes([(path, _Handler, {"answer": answer}) for path, answer in answers.items()]),
            ssl_options=context,
            no_keep_alive=True,
            max_header_size=MAX_JOIN_BODY_BYTES,
            max_body_size=MAX_JOIN_BODY_BYTES,
            idle_connection_timeout=_PATIENCE_S,
            body_timeout=_PATIENCE_S,
        )

    async def _join(self, body: bytes) -> MemberStatus:
        request = JoinRequest.model_validate_json(body)
        with self._files.changing() as roster:
            roster.refuse_spent(request.secret)
            self._versions.refuse_other(request.versions)
            _refuse_unreadable(request.certificate)
            roster.admit(request)
        return await self._member_status(request.name)

    async def _ask(self, body: bytes) -> MemberStatus:
        call, roster = MemberRequest.model_validate_json(body), self._files.roster()
        if name := roster.name_of(call.token):
            self._versions.refuse_other(call.versions)
            return await self._member_status(name)
        if digest(call.token) in roster.pending_removals:
            with self._files.changing() as roster:
                roster.pending_removals.pop(digest(call.token), None)
        return MemberStatus(is_member=False)

    async def _leave(self, body: bytes) -> MemberStatus:
        if name := self._files.roster().name_of(MemberRequest.model_validate_json(body).token):
            with self._files.changing() as roster:
                roster.members.pop(name, None)
        return await self._ask(body)


def _refuse_unreadable(certificate: str) -> None:
    try:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_verify_locations(cadata=ssl.PEM_cert_to_DER_cert(certificate))
    except (ssl.SSLError, ValueError) as error:
        raise UsageError("The hub cannot read this machine's certificate. Join again.") from error


class _CappedServer(HTTPServer):
    """Strangers must not use up the file descriptors that the scheduler in this process needs."""

    _open_connections = 0

    def handle_stream(self, stream: IOStream, address: tuple[Any, ...]) -> None:
        if self._open_connections >= MAX_JOIN_CONNECTIONS:
            stream.close()
            return
        super().handle_stream(stream, address)
        self._open_connections += 1

    def on_close(self, server_conn: object) -> None:
        self._open_connections -= 1
        super().on_close(server_conn)


class _Handler(RequestHandler):
    def initialize(self, answer: Callable[[bytes], Awaitable[MemberStatus]]) -> None:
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
