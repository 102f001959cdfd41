"""Checks the types, the lint and the format of the pages' script.

Run it as `python -m tests.script.check`. Arguments go to Biome: `--write` mends what it can.
"""

import subprocess
import sys
import zlib
from pathlib import Path

from tests.agents.installed import node_modules

HERE = Path(__file__).parent
PINNED = (
    "typescript@7.1.2",
    "@biomejs/biome@2.6.11",
    # The rest give the types of what is vendored.
    "@types/d3-color@3.1.3",
    "@types/d3-drag@3.0.7",
    "@types/d3-interpolate@3.0.4",
    "@types/d3-selection@3.0.14",
    "@types/d3-transition@3.0.9",
    "@types/d3-zoom@3.0.9",
    "@xterm/addon-fit@0.11.0",
    "@xterm/xterm@6.0.0",
)


def main(arguments):
    modules = node_modules(f"script-{zlib.crc32(' '.join(PINNED).encode()):08x}", *PINNED)
    types = f"{modules / '@types'},{modules}"
    commands = (
        [modules / ".bin/biome", "check", "--error-on-warnings", *arguments],
        [modules / ".bin/tsc", "--project", HERE, "--typeRoots", types],
    )
    return max(subprocess.call(command, cwd=HERE.parents[1]) for command in commands)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
