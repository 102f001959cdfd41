"""The machine's own Chromium under Playwright, and a `dao view` to point it at."""

import shutil
import subprocess
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium")
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]


@contextmanager
def chromium():
    if not CHROMIUM:
        raise SystemExit("chromium is not on PATH. Install it with your package manager.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_QUIET)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def served(spawn, *argv):
    """Yields the URL that the command printed."""
    server = spawn(*argv, stdout=subprocess.PIPE)
    try:
        yield server.stdout.readline().decode().strip()
    finally:
        server.terminate()
        server.communicate()
