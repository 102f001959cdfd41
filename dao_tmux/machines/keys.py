"""Each side's own key and certificate. No key ever leaves the machine that made it."""

import secrets
import ssl
from datetime import datetime, timezone
from pathlib import Path

from dao_core.model import sha256
from dao_core.workspace import write_whole

# Trust comes from the pin and ends by removal, so a wrong clock must not matter.
_VALID_FROM = datetime(2000, 1, 1, tzinfo=timezone.utc)
_VALID_UNTIL = datetime(9999, 12, 31, tzinfo=timezone.utc)


def new_identity() -> tuple[str, str]:
    """A key and its self-signed certificate, as PEM."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key(ec.SECP256R1())
    # OpenSSL looks a certificate up by its name, so no two may share one.
    name = x509.Name.from_rfc4514_string(f"CN=dao-{secrets.token_hex(16)}")
    builder = x509.CertificateBuilder(
        name, name, key.public_key(), x509.random_serial_number(), _VALID_FROM, _VALID_UNTIL
    ).add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return private.decode(), builder.sign(key, hashes.SHA256()).public_bytes(pem).decode()


def fingerprint(certificate: str) -> str:
    return sha256(ssl.PEM_cert_to_DER_cert(certificate))


def make_private_folder(folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.chmod(0o700)


def write_private(path: Path, text: str) -> None:
    """Its folder is private already. The mode is for a copy that is taken out of it."""
    write_whole(path, text.encode(), 0o600)
