"""Where a hub listens, and which address goes in a link."""

import secrets
import socket
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import ip_address

import psutil

from dao_core.errors import HostError, UsageError

_EVERY_ADDRESS = {4: "0.0.0.0", 6: "::"}
_PORTS = range(20_000, 32_000)
"""Below those that the system lends to outgoing connections, so that they stay free."""


def own_address(host: str) -> str:
    """The numeric address of this machine that `host` names."""
    try:
        found = socket.getaddrinfo(host, 0, type=socket.SOCK_STREAM)
        family, *_, address = min(found, key=lambda entry: entry[0])
        with socket.socket(family) as probe:
            probe.bind((address[0], 0))
    except (OSError, ValueError) as error:
        raise UsageError(
            f"Cannot listen on {host}: {getattr(error, 'strerror', None) or error}. "
            "Give --listen an address of this machine, without a port."
        ) from error
    return str(address[0])


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return False


def covering(address: str, among: Iterable[str]) -> str:
    """A port that is open on every address cannot be opened again on one of them."""
    every = _EVERY_ADDRESS[ip_address(address).version]
    return every if every in among else address


def address_for_link(address: str) -> str:
    """Nobody can call "every address", so the first one of a network stands for it."""
    asked = ip_address(address)
    if not asked.is_unspecified:
        return address
    family = socket.AF_INET if asked.version == 4 else socket.AF_INET6
    states = psutil.net_if_stats()
    for interface, entries in psutil.net_if_addrs().items():
        for found in (ip_address(entry.address) for entry in entries if entry.family == family):
            is_up = interface in states and states[interface].isup
            if is_up and not (found.is_loopback or found.is_link_local):
                return str(found)
    return "127.0.0.1" if asked.version == 4 else "::1"


def is_free(port: int) -> bool:
    with suppress(OSError), socket.create_server(("127.0.0.1", port)):
        return True
    return False


def free_port_pair() -> tuple[int, int]:
    for _ in range(100):
        port = secrets.choice(_PORTS)
        if is_free(port) and is_free(port + 1):
            return port, port + 1
    raise HostError(f"No port from {_PORTS.start} to {_PORTS.stop} is free. Free two of them.")
