"""The link by which a machine joins. It has no character that a shell would read."""

import re
from typing import NamedTuple

from dao_core.errors import UsageError
from dao_core.model import digest

_FORM = re.compile(r"dao://([\w.:-]{1,253}):(\d{1,5})/([0-9a-f]{32})/([0-9a-f]{64})/\w+", re.ASCII)


class Link(NamedTuple):
    host: str
    port: int
    secret: str
    fingerprint: str
    """The SHA-256 of the hub's certificate."""

    def __str__(self) -> str:
        body = f"dao://{self.host}:{self.port}/{self.secret}/{self.fingerprint}"
        return f"{body}/{digest(body)[:8]}"


def read_link(text: str) -> Link:
    """The checksum finds a slip before anything is sent. Forgery is for the hub to refuse."""
    if match := _FORM.fullmatch(text := text.strip()):
        link = Link(match[1], int(match[2]), match[3], match[4])
        if str(link) == text and 0 < link.port < 2**16:
            return link
    raise UsageError(
        "This link is not valid: it was altered or cut short. "
        "Copy the whole line that `dao machines invite` printed."
    )


def host_and_port(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
