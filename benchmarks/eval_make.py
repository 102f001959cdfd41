"""`dao eval make` beside `git log -p`: python benchmarks/eval_make.py REPOSITORY"""

import argparse
import json
from functools import partial
from pathlib import Path

from harness import DAO, Ran, begin, interleaved, positive, print_ratios, require, scratch


def in_a_new_clone(repository: Path, *command: object) -> Ran:
    """A new one each time, so that git has stored none of the cases' bases."""
    with scratch() as project:
        project.run("git", "clone", "-q", repository, ".")
        (project.root / ".dao").mkdir(exist_ok=True)
        return project.run(*command)


def make(repository: Path, count: int) -> Ran:
    ran = in_a_new_clone(repository, DAO, "eval", "make", "--count", count, "--force", "--json")
    require(json.loads(ran.stdout)["clean"], f"cases are missing: {ran.stdout}")
    return ran


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=lambda text: Path(text).resolve())
    parser.add_argument("--repeats", type=positive, default=3)
    options = parser.parse_args()
    begin()
    log = partial(in_a_new_clone, options.repository, "sh", "-c", "git log -p > /dev/null")
    makes = {f"--count {n}": partial(make, options.repository, n) for n in (20, 1000)}
    print_ratios(interleaved({"git log -p": log, **makes}, options.repeats), "git log -p")


if __name__ == "__main__":
    main()
