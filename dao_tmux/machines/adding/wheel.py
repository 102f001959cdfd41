"""Packs the dao that is running as a wheel. By its name, pip would fetch a stranger's package."""

import base64
import hashlib
import io
from importlib.metadata import distribution
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from dao_core.version import __version__

WHEEL_NAME = f"dao_tmux-{__version__}-py3-none-any.whl"
_PACKAGES = Path(__file__).parents[3]
_INFO = f"dao_tmux-{__version__}.dist-info"
_WHEEL = "Wheel-Version: 1.0\nGenerator: dao\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def own_wheel() -> bytes:
    """The same files give the same bytes."""
    files = _package_files() | {f"{_INFO}/{name}": text.encode() for name, text in _about().items()}
    record = [f"{name},sha256={_hash(content)},{len(content)}" for name, content in files.items()]
    files[f"{_INFO}/RECORD"] = "\n".join([*record, f"{_INFO}/RECORD,,\n"]).encode()
    with ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(ZipInfo(name), content, ZIP_DEFLATED)
    return packed.getvalue()


def _package_files() -> dict[str, bytes]:
    return {
        path.relative_to(_PACKAGES).as_posix(): path.read_bytes()
        for folder in (_PACKAGES / "dao_core", _PACKAGES / "dao_tmux")
        for path in sorted(folder.rglob("*"))
        if path.is_file() and "__pycache__" not in path.relative_to(folder).parts
    }


def _about() -> dict[str, str]:
    installed = distribution("dao-tmux")
    metadata = [
        "Metadata-Version: 2.1",
        "Name: dao-tmux",
        f"Version: {__version__}",
        *(f"Provides-Extra: {extra}" for extra in installed.metadata.get_all("Provides-Extra", [])),
        *(f"Requires-Dist: {r}" for r in installed.requires or () if not r.startswith("dao-tmux")),
    ]
    return {
        "METADATA": "\n".join(metadata) + "\n",
        "WHEEL": _WHEEL,
        "entry_points.txt": installed.read_text("entry_points.txt") or "",
    }


def _hash(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
