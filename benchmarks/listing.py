"""Times `dao list` and `dao search` against reading the logs: python benchmarks/listing.py"""

import argparse
import json
import sys
from functools import partial

from contenders import Council
from harness import DAO, HERE, begin, interleaved, positive, print_ratios, require, scratch

READ = """
import os
folder = ".dao/record/proposal"
for name in os.listdir(folder):
    with open(f"{folder}/{name}/events.jsonl", "rb") as log:
        log.read()
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--proposals", type=positive, default=10_000)
    parser.add_argument("--repeats", type=positive, default=9)
    options = parser.parse_args()
    size = options.proposals
    begin()
    with scratch() as project:
        Council(1, rounds=1, agent_s=0).set_up(project)
        project.run(sys.executable, HERE / "fill_record.py", size)

        def command(arguments, expected, cold):
            for cache in ("rows", "texts") if cold else ():
                (project.root / ".dao/scratch" / cache).unlink(missing_ok=True)
            ran = project.run(DAO, *arguments)
            rows = json.loads(ran.stdout) if "--json" in arguments else ran.stdout.splitlines()[1:]
            require(len(rows) == expected, f"{arguments} gave {len(rows)} rows, not {expected}")
            return ran

        commands = {
            "list": (["list"], size),
            "list --json": (["list", "--json"], size),
            "search": (["search", f"earlier proposal {size}"], 1),
        }
        for cold in (True, False):
            print(f"{size:,} proposals, {'without' if cold else 'with'} the cache\n")
            runs = {name: partial(command, *terms, cold) for name, terms in commands.items()}
            for run in () if cold else runs.values():
                run()
            runs["reading"] = partial(project.run, sys.executable, "-c", READ)
            print_ratios(interleaved(runs, options.repeats), "reading")


if __name__ == "__main__":
    main()
