"""Names the install command of an optional part, in place of an ImportError."""

import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path

from dao_core.errors import UsageError

CLUSTER_MODULES = ("distributed", "cryptography")
CONTROL_ROOM_MODULES = ("starlette", "uvicorn", "websockets")

_CHECKOUT = Path(__file__).parents[2]


def require_extra(extra: str, *modules: str) -> None:
    """Call it before the import of the code that needs `modules`."""
    require_extras({extra: modules})


def require_extras(modules: Mapping[str, Sequence[str]]) -> None:
    """One refusal names all the extras that are missing, so that one install is enough."""
    missing = {m: extra for extra, names in modules.items() for m in names if not is_importable(m)}
    if extra := ",".join(dict.fromkeys(missing.values())):
        raise UsageError(
            f"This needs the dao-tmux[{extra}] extra: Python cannot find {', '.join(missing)}. "
            f"Install it with: {install_command(extra)}"
        )


def install_command(extra: str) -> str:
    """A command that adds the extra, or several with commas, to the Python that runs `dao`.

    It names the extra's libraries. `dao` is on no package index, where its name could be anyone's.
    """
    from importlib.metadata import distributions  # It is slow to load.

    installed = next(iter(distributions(name="dao-tmux")), None)
    if installed is None:
        return shlex.join([sys.executable, "-m", "pip", "install", f"{_CHECKOUT}[{extra}]"])
    libraries, names = [], extra.replace(",", "|")
    for requirement in installed.requires or ():
        if found := re.fullmatch(rf"(.+?)(?:;| and) extra == ['\"](?:{names})['\"]", requirement):
            libraries.append(found[1].replace("'", '"'))
    # An environment that uv made has no pip.
    if (installed.read_text("INSTALLER") or "").strip() == "uv":
        return shlex.join(["uv", "pip", "install", "--python", sys.executable, *libraries])
    return shlex.join([sys.executable, "-m", "pip", "install", *libraries])


def is_importable(module: str) -> bool:
    """`find_spec` raises if the package above a module is missing."""
    package = module.rpartition(".")[0]
    return (not package or is_importable(package)) and bool(find_spec(module))
