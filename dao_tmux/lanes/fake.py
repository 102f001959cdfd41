"""The scripted worker, for tests and demonstrations: it writes the files that its target lists."""

import json
import re
import sys
from pathlib import Path


def main() -> None:
    prompt = sys.stdin.buffer.read().decode()
    script = re.search(r"^<swarm-script>\n(.*)\n</swarm-script>$", prompt, re.MULTILINE)
    files: dict[str, str] = json.loads(script[1]) if script else {}
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode())
    print(f"The fake runtime wrote {len(files)} files. No model was asked.")
