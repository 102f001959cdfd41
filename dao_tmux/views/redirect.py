"""Hands a browser an address that must not be on its command line, which other users can read."""

import html
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

_KEPT_S = 60


@contextmanager
def private_redirect(url: str) -> Iterator[str]:
    """Yields the address of a file that leads to `url`. Only the user can read it, for a minute."""
    with TemporaryDirectory(prefix="dao-") as folder:
        page = Path(folder, "open.html")
        page.write_text(f'<meta http-equiv="refresh" content="0;url={html.escape(url)}">', "utf-8")
        removal = threading.Timer(_KEPT_S, page.unlink, [True])
        removal.start()
        try:
            yield page.as_uri()
        finally:
            removal.cancel()
