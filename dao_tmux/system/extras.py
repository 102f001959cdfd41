"""Names the install command of an optional part, in place of an ImportError."""

import re
import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

from dao_core.errors import UsageError

CLUSTER_MODULES = ("distributed", "cryptography")

_CHECKOUT = Path(__file__).parents[2]


def require_extra(extra: str, *modules: str) -> None:
    """Call it before the import of the code that needs `modules`."""
    if missing := [name for name in modules if not is_importable(name)]:
        raise UsageError(
            f"This needs the dao-tmux[{extra}] extra: Python cannot find {', '.join(missing)}. "
            f"Install it with: {install_command(extra)}"
        )


def install_command(extra: str) -> str:
    """A command that adds the extra to the Python that runs `dao`, from any folder.

    It names the extra's libraries. `dao` is on no package index, where its name could be anyone's.
    """
    from importlib.metadata import distributions  # It is slow to load.

    installed = next(iter(distributions(name="dao-tmux")), None)
    if installed is None:
        return shlex.join([sys.executable, "-m", "pip", "install", f"{_CHECKOUT}[{extra}]"])
    libraries = []
    for requirement in installed.requires or ():
        if found := re.fullmatch(rf"(.+?)(?:;| and) extra == ['\"]{extra}['\"]", requirement):
            libraries.append(found[1].replace("'", '"'))
    # An environment that uv made has no pip.
    if (installed.read_text("INSTALLER") or "").strip() == "uv":
        return shlex.join(["uv", "pip", "install", "--python", sys.executable, *libraries])
    return shlex.join([sys.executable, "-m", "pip", "install", *libraries])


def is_importable(module: str) -> bool:
    """`find_spec` raises if the package above a module is missing."""
    package = module.rpartition(".")[0]
    return (not package or is_importable(package)) and bool(find_spec(module))
