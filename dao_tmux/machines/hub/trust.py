"""The hub's TLS: it speaks only with the very certificates on its roster, as that is now."""

import socket
import ssl
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from weakref import WeakKeyDictionary


class Trust:
    """OpenSSL cannot forget a certificate, so each handshake ends with a look at the roster."""

    def __init__(self, certificate: Path, key: Path) -> None:
        self._own = certificate.read_text()
        self._admitted: set[bytes] = set()
        self._peers: WeakKeyDictionary[ssl.SSLSocket, bytes] = WeakKeyDictionary()
        check = self._check

        class CheckedSocket(ssl.SSLSocket):
            def do_handshake(self, block: bool = False) -> None:
                super().do_handshake(block)
                check(self)

        self.listening = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.calling = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        for context in (self.listening, self.calling):
            context.minimum_version = ssl.TLSVersion.TLSv1_3
            context.check_hostname = False
            context.verify_mode = ssl.CERT_REQUIRED
            context.sslsocket_class = CheckedSocket
            context.load_cert_chain(certificate, key)
        self.admit_only([])

    def admit_only(self, certificates: Iterable[str]) -> None:
        """Any other's open connections are cut. This user's commands show the hub's own."""
        admitted = set(map(ssl.PEM_cert_to_DER_cert, [self._own, *certificates]))
        for certificate in admitted - self._admitted:
            for context in (self.listening, self.calling):
                context.load_verify_locations(cadata=certificate)
        self._admitted = admitted
        for connection, certificate in list(self._peers.items()):
            if certificate not in admitted:
                with suppress(OSError):  # Its own `shutdown` would go on without encryption.
                    socket.socket.shutdown(connection, socket.SHUT_RDWR)

    def _check(self, connection: ssl.SSLSocket) -> None:
        certificate = connection.getpeercert(binary_form=True)
        if not certificate or certificate not in self._admitted:
            raise ssl.SSLError(ssl.SSL_ERROR_SSL, "The certificate is not a member's.")
        self._peers[connection] = certificate
