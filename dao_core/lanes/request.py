"""A request's shape, rules and example. Keys are snake_case, as in PowerSwarm's `request.json`."""

import json
import re
import shlex
from collections.abc import Iterable
from functools import cache
from posixpath import normpath
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BeforeValidator, Field

from dao_core.model import is_empty
from dao_core.settings.schema import (
    SEAT_ID,
    Command,
    Settings,
    SnakeCaseSettings,
    Text,
)

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

MAX_TARGETS = 512
MAX_WIDTH = 32
MAX_SECONDS = 10**7
OWN_CHECK_S = 600
"""A whole suite takes longer than a script that was written for one lane."""
SHORTEST_ATTEMPT_S = 30
"""With less time than this left for a worker, and than it asked for, its lane is skipped."""

Seconds = Annotated[float, Field(gt=0, le=MAX_SECONDS)]
Words = Annotated[Text, Field(min_length=1)]


def is_reserved(path: str) -> bool:
    return not {".git", ".dao"}.isdisjoint(path.lower().split("/"))


def _as_check(value: Any) -> Any:
    return (
        {"argv": value, "timeout_seconds": OWN_CHECK_S} if isinstance(value, str | list) else value
    )


def is_pattern(entry: str) -> bool:
    return "*" in entry or "?" in entry


def covers(entries: Iterable[str], path: str) -> bool:
    """Whether one of these files, folders or patterns takes in the path."""
    return any(
        (name := normpath(entry)) == "."
        or f"{path}/".startswith(f"{name}/")
        or (is_pattern(entry) and _compiled(entry.removeprefix("./")).match_file(path))
        for entry in entries
    )


@cache
def _compiled(pattern: str) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec  # Only a request with patterns pays for it.

    # Only * and ? are special: web frameworks put brackets in the names of files.
    return GitIgnoreSpec.from_lines([re.sub(r"[\[\]\\]|^[!#]", r"\\\g<0>", pattern)])


class KillCheck(SnakeCaseSettings):
    argv: Command = Field(
        description="A program and its arguments, or a line as you would type it."
    )
    expected_output: Words | None = Field(
        None, description="One line that it must print on stdout. Without it, exit 0 is enough."
    )
    timeout_seconds: Seconds = Field(120, description="Past this, the check has failed.")

    @property
    def is_projects_own(self) -> bool:
        """It is a command such as `npm test`, and no script that was written for the lane."""
        return self.expected_output is None

    @property
    def text(self) -> str:
        is_typed = self.argv[:2] == ["sh", "-c"] and len(self.argv) == 3
        return self.argv[2] if is_typed else shlex.join(self.argv)


class Target(SnakeCaseSettings):
    id: Annotated[str, Field(pattern=SEAT_ID)] = Field(description="Names the lane and its branch.")
    aim: Words = Field(description="What to build.")
    scope: Annotated[list[Words], Field(min_length=1)] = Field(
        description="The files, folders and patterns that this lane alone may change."
    )
    kill_check: Annotated[KillCheck | None, BeforeValidator(_as_check)] = Field(
        None, description="The acceptance test. By default, the config's workspace.check."
    )
    allow: list[Words] = Field(
        default_factory=list,
        exclude_if=is_empty,
        description="Files that define the check, and tests of the base, that it may change too.",
    )
    depends_on: list[str] = Field(
        default_factory=list,
        exclude_if=is_empty,
        description="The targets whose green work it starts from.",
    )
    agent: Words | None = Field(
        None, exclude_if=is_empty, description="An agent or a template, in place of the run's."
    )
    model: Words | None = Field(None, exclude_if=is_empty, description="For its agent.")
    definition_of_done: Text = Field("", description="Told to the worker, beside the check.")
    fake: list[dict[str, str]] = Field(
        default_factory=list,
        description="For the fake runtime: the files that it writes, in one turn after another.",
    )

    def owns(self, path: str) -> bool:
        return covers([*self.scope, *self.allow], path) and not is_reserved(path)

    @property
    def check_seconds(self) -> float:
        return self.kill_check.timeout_seconds if self.kill_check else 0


class Request(SnakeCaseSettings):
    objective: Text = Field("", description="What the targets add up to. Required.")
    targets: Annotated[list[Target], Field(max_length=MAX_TARGETS)] = Field(
        default_factory=list, description="One lane each. Required."
    )
    requested_concurrency: Annotated[int, Field(ge=1)] = Field(
        MAX_WIDTH, description="At most this many lanes at once."
    )
    attempts: Annotated[int, Field(ge=1, le=5)] = Field(2, description="For each lane.")
    attempt_seconds: Seconds = Field(900, description="For one worker's turn.")
    deadline_seconds: Seconds = Field(3600, description="For the whole run.")
    bug_sweep: bool = Field(True, description="Whether a fresh worker goes over each green lane.")
    contest: bool = Field(
        False,
        exclude_if=is_empty,
        description="The targets are rivals for one job, and the council ranks the green ones.",
    )

    def dependencies_of(self, target: Target) -> set[str]:
        """The targets that it stands on, directly or through others."""
        if not target.depends_on:  # It is asked for every lane in every wave.
            return set()
        by_id, found, ahead = {each.id: each for each in self.targets}, set(), [*target.depends_on]
        for name in ahead:
            if name in by_id and name not in found:
                found.add(name)
                ahead += by_id[name].depends_on
        return found

    def worker_seconds(self, target: Target, left_s: float, turns: int) -> float | None:
        """A worker's share of what is left, with room for `turns` of them and their checks."""
        share = left_s / turns - target.check_seconds
        fits = share >= min(self.attempt_seconds, SHORTEST_ATTEMPT_S)
        return min(share, self.attempt_seconds) if fits else None


RULES = (
    "An id is up to 64 letters, digits, - and _, and no two differ only in letter case.",
    "A scope lists files, folders and patterns, from the repository's top. In a pattern, * and ? "
    "and ** mean what they do in a .gitignore. It holds nothing in .git or .dao, and nothing that "
    "another lane has, unless one of the two depends on the other.",
    'A kill check may be the project\'s own command, such as "npm test". What defines it (a '
    "Makefile, the scripts of package.json, conftest.py) may not change, and it must also pass "
    "with the tests as the base has them. `allow` lifts that for the files that it names.",
    "A kill check with an expected_output uses no shell, wrapper or inline code. Its script is "
    "committed in HEAD, and is in no lane's scope. It must print that line, and change no file.",
    "deadline_seconds has room for every attempt of a lane, and the check of each.",
    "An unknown key is a warning, and a near miss of a known one is an error.",
    "Green means that the lane changed something, that every changed path is in scope, and that "
    "the check passed on a clean checkout of the lane's commit.",
    "Each lane ends as the branch dao/<run>/<id>. Nothing is merged until `dao lanes merge`, and "
    "nothing is ever pushed.",
)


def spec_text() -> str:
    models = (("Request", Request), ("Target", Target), ("kill_check", KillCheck))
    sections = [[title, *_fields(model)] for title, model in models]
    sections.append(["Rules", *(f"  - {rule}" for rule in RULES)])
    return "\n\n".join(map("\n".join, sections))


def spec_data() -> dict[str, Any]:
    return {"schema": Request.model_json_schema(), "rules": list(RULES)}


def example_request() -> dict[str, Any]:
    def target(name: str, aim: str) -> dict[str, Any]:
        scope = [f"shop/{name}.py", f"tests/test_{name}.py"]
        check = {"argv": ["python3", "checks/lane.py", name], "expected_output": f"LANE_OK {name}"}
        return {"id": name, "aim": aim, "scope": scope, "kill_check": check}

    return {
        "objective": "Let the shop work out tax and postage",
        "targets": [
            target("tax", "Write tax_on(cents, percent) in shop/tax.py. It rounds half up."),
            target("postage", "Write postage_for(grams) in shop/postage.py, from rates.csv."),
        ],
    }


def _fields(model: type[Settings]) -> list[str]:
    lines = []
    for name, field in model.model_fields.items():
        note = " Required." if field.is_required() else ""
        if isinstance(field.default, int | float):
            note = f" Default: {json.dumps(field.default)}."
        lines.append(f"  {name:<22} {field.description}{note}")
    return lines
