"""The makers' own agent CLIs, at the tested versions, in a cache outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

PINNED = {
    "claude": "@anthropic-ai/claude-code@2.1.358",
    "codex": "@openai/codex@0.177.3",
    "gemini": "@google/gemini-cli@0.72.0",
    "opencode": "opencode-ai@1.19.5",
    "llm": "llm==0.36",
}
# Both are taken at import, since each test replaces HOME, where npm and pip have their settings.
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "dao-tests"
_ENVIRONMENT = dict(os.environ)


def version(name):
    return PINNED[name].replace("==", "@").rpartition("@")[2]


def bin_dir(name):
    """The folder to put on PATH for this CLI, which is installed if need be."""
    if "==" not in PINNED[name]:
        return node_modules(f"{name}-{version(name)}", PINNED[name]) / ".bin"

    def install(folder):
        _run(sys.executable, "-m", "venv", folder / "venv")
        _run(folder / "venv/bin/pip", "install", "--quiet", PINNED[name])
        # The environment's own folder would put another Python on PATH.
        (folder / "bin").mkdir()
        (folder / "bin" / name).symlink_to(folder / "venv/bin" / name)

    return _cached(f"{name}-{version(name)}", install) / "bin"


def node_modules(name, *packages):
    """Where these npm packages are, which are installed under `name` if need be."""

    def install(folder):
        _run("npm", "install", "--prefix", folder, "--no-audit", "--no-fund", *packages)

    return _cached(name, install) / "node_modules"


def _cached(name, install):
    folder = CACHE / name
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not (folder / "installed").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            install(folder)
            (folder / "installed").touch()
    return folder


def npm_archive(package):
    """The package's tarball. Nothing in it is installed or run."""
    archive = CACHE / (package.lstrip("@").replace("/", "-").replace("@", "-") + ".tgz")
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{archive}.lock"):
        if not archive.exists():
            _run("npm", "pack", "--silent", "--pack-destination", CACHE, package, timeout=45)
    return archive


def _run(*argv, timeout=None):
    subprocess.run(argv, env=_ENVIRONMENT, stdin=subprocess.DEVNULL, check=True, timeout=timeout)


if __name__ == "__main__":
    for each in sys.argv[1:] or PINNED:
        print(f"{each} {version(each)}: {bin_dir(each)}")
