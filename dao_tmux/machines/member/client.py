"""Calls the hub. Nothing is sent until its certificate is seen to be the pinned one."""

import ssl
from contextlib import closing, suppress
from http.client import HTTPException, HTTPSConnection
from typing import NamedTuple

from pydantic import ValidationError

from dao_core.errors import HostError, UsageError
from dao_core.limits import MAX_JOIN_BODY_BYTES
from dao_core.model import Model, sha256
from dao_tmux.machines.link import host_and_port
from dao_tmux.machines.protocol import MemberStatus, Refusal

_PATIENCE_S = 10


class Answer(NamedTuple):
    status: MemberStatus
    hub_certificate: str
    own_address: str
    """The address of this machine from which the hub is reached."""


def call_hub(host: str, port: int, fingerprint: str, path: str, request: Model) -> Answer:
    """A refusal is a `UsageError`, and silence a `HostError`."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE  # The pin does it, below.
    where = host_and_port(host, port)
    try:
        with closing(HTTPSConnection(host, port, timeout=_PATIENCE_S, context=context)) as https:
            https.connect()
            assert isinstance(https.sock, ssl.SSLSocket)
            certificate = https.sock.getpeercert(binary_form=True) or b""
            own_address = https.sock.getsockname()[0]
            if sha256(certificate) != fingerprint:
                raise UsageError(
                    f"The certificate at {where} is not the one that the link names, so nothing "
                    "was sent. The link was altered, or another machine answers there. "
                    "Run `dao machines invite` on the hub for a new one."
                )
            https.request("POST", path, request.model_dump_json().encode())
            body = https.getresponse().read(MAX_JOIN_BODY_BYTES)
    except (OSError, HTTPException, UnicodeError) as error:
        raise HostError(
            f"Cannot reach the hub at {where} ({error}). Check that `dao view --control` runs "
            "there, and that this machine can reach that address."
        ) from error
    with suppress(ValidationError):
        status = MemberStatus.model_validate_json(body)
        return Answer(status, ssl.DER_cert_to_PEM_cert(certificate), own_address)
    with suppress(ValidationError):
        raise UsageError(Refusal.model_validate_json(body).refusal)
    raise HostError(f"The hub at {where} gave no clear answer. Install its version of dao here.")
