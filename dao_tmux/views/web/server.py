"""Serves the page until it is interrupted."""

import errno
import secrets
import socket
import ssl
from collections.abc import Callable
from functools import partial
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path
from typing import NamedTuple

import uvicorn
from starlette.types import ASGIApp

from dao_core.errors import UsageError
from dao_core.limits import MAX_CONTROL_FRAME_BYTES
from dao_core.workspace import Workspace
from dao_tmux.views.web.guard import Guard
from dao_tmux.views.web.routes import application


class Network(NamedTuple):
    """Where the page is served, and how that is protected."""

    port: int = 0
    listen: str | None = None
    tls_cert: Path | None = None
    tls_key: Path | None = None
    allow_unencrypted_shell: bool = False


def serve(
    workspace: Workspace, start_path: str, network: Network, on_ready: Callable[[str], object]
) -> None:
    """Serves the pages that only read."""
    serve_guarded(partial(application, workspace), start_path, network, on_ready, control=False)


def serve_guarded(
    make_app: Callable[[Callable[[], bool]], ASGIApp],
    start_path: str,
    network: Network,
    on_ready: Callable[[str], object],
    *,
    control: bool,
) -> None:
    """`make_app` is given a function that says whether the server is closing.

    `on_ready` gets the URL of `start_path`, with its token, once connections are accepted.
    """
    is_encrypted = _check_certificate(network)
    if control:
        refuse_exposed_shell(network)
    with _bind(network.listen or "127.0.0.1", network.port) as listener:
        host, port = listener.getsockname()[:2]
        address, machine = ip_address(host), socket.gethostname().lower()
        own_names = [machine, f"{machine}.local", str(network.listen).lower()]
        names = [] if address.is_loopback else own_names
        token = secrets.token_urlsafe(32)
        config = uvicorn.Config(
            Guard(make_app(lambda: server.should_exit), token, port, names, control=control),
            log_level="error",
            lifespan="off",
            ws="websockets-sansio" if control else "none",
            ws_max_size=MAX_CONTROL_FRAME_BYTES,
            ws_per_message_deflate=False,
            ssl_certfile=network.tls_cert,
            ssl_keyfile=network.tls_key,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        server: uvicorn.Server = uvicorn.Server(config)
        shown = machine if address.is_unspecified else f"[{host}]" if ":" in host else host
        if is_encrypted and names and network.listen and not _as_address(network.listen):
            shown = network.listen  # A certificate is for a name.
        on_ready(f"http{'s' * is_encrypted}://{shown}:{port}{start_path}?token={token}")
        server.run([listener])


def refuse_exposed_shell(network: Network) -> None:
    """Asked before anything listens. Any name but localhost may lead to a network."""
    listen = network.listen or "localhost"
    address = _as_address(listen)
    is_loopback = address.is_loopback if address else listen.lower() == "localhost"
    if not (is_loopback or network.tls_cert or network.allow_unencrypted_shell):
        raise UsageError(
            f"The control room is a shell as you, and on {listen} anyone who can see the "
            "network's traffic could take it. Give --tls-cert and --tls-key, or leave --listen "
            "out and use an SSH tunnel. --allow-unencrypted-shell takes the risk."
        )


def _check_certificate(network: Network) -> bool:
    """Whether there is one. A bad one is refused before any address is printed."""
    if not network.tls_cert and not network.tls_key:
        return False
    if not network.tls_cert or not network.tls_key:
        raise UsageError("--tls-cert and --tls-key go together. Give both.")
    try:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(network.tls_cert, network.tls_key, password="")
    except OSError as error:
        raise UsageError(
            f"Cannot use {network.tls_cert} with {network.tls_key}: {error.strerror}. "
            "Give a certificate and its own key, both as PEM, and the key without a passphrase."
        ) from error
    return True


def _as_address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host.strip("[]"))
    except ValueError:
        return None


def _bind(host: str, port: int) -> socket.socket:
    if host.count(":") == 1 or "]:" in host:
        raise UsageError(f"--listen takes only an address, not {host}. Give the port to --port.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host.strip("[]"), port), family=family)
        # Connections inherit this. Without it, a key's echo can wait 40 ms for an acknowledgement.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener
    except (OSError, TypeError, UnicodeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise UsageError(
                f"Port {port} is in use. Give another --port, or leave it out for a free one."
            ) from error
        raise UsageError(
            f"Cannot listen on {host}, port {port}: {getattr(error, 'strerror', error)}. "
            "Give another --port, or an address of this machine to --listen."
        ) from error
