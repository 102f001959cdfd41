"""The cases of an evaluation, and the file that holds them, one to a line."""

import json
import posixpath
from collections.abc import Iterable
from typing import Annotated, ClassVar, Literal

from pydantic import AfterValidator, ConfigDict, Field, ValidationError

from dao_core.errors import UsageError
from dao_core.limits import MAX_CASES
from dao_core.model import Model, is_empty
from dao_core.settings.files import parse_settings
from dao_core.settings.problems import Problem, duplicate_ids, first_few
from dao_core.settings.validation import problems_of

CASES_FILE = "eval/cases.jsonl"
"""Below `.dao/`."""
NEAR_LINES = 3

Origin = Literal["reverted", "blamed", "clean"]
"""A fix taken back, the commit that brought the defect in, or one that is presumed clean."""


def _as_git_names_it(path: str) -> str:
    return posixpath.normpath(path.strip().replace("\\", "/"))


class _Written(Model):
    """People edit these, so a misspelt key is an error, and is not dropped."""

    model_config = ConfigDict(extra="forbid")
    foreign_keys: ClassVar[frozenset[str]] = frozenset()


class Place(_Written):
    file: Annotated[str, Field(min_length=1), AfterValidator(_as_git_names_it)]
    """From the top of the repository."""
    line: int = Field(ge=1)
    """In the file as the change leaves it."""
    end_line: int | None = Field(default=None, ge=1, exclude_if=is_empty)

    def is_near(self, file: str | None, line: int | None) -> bool:
        if file != self.file or not line:
            return False
        return self.line - NEAR_LINES <= line <= max(self.line, self.end_line or 0) + NEAR_LINES


class Defect(Place):
    also: list[Place] = Field(default_factory=list, exclude_if=is_empty)
    """Other places of the same defect. A finding at any of them catches it."""

    @property
    def places(self) -> list[Place]:
        return [self, *self.also]

    def is_caught_at(self, file: str | None, line: int | None) -> bool:
        return any(place.is_near(file, line) for place in self.places)


class Case(_Written):
    """A change, and what is known to be wrong with it. Seats see only `base` and `diff`."""

    id: str = Field(min_length=1, max_length=64, coerce_numbers_to_str=True)
    base: str = Field(min_length=1)
    """The commit that `diff` applies to."""
    diff: str = Field(min_length=1)
    defects: list[Defect]
    """With none, the change is presumed clean."""
    leads_to: str | None = Field(default=None, exclude_if=is_empty)
    """The commit that has the files as `diff` leaves them. Where git lacks `base`, as another
    clone does for one that `dao eval make` wrote, it is made again from this."""
    origin: Origin | None = Field(default=None, exclude_if=is_empty)
    note: str = Field(default="", exclude_if=is_empty)
    """For people, such as the fix's commit and its subject."""


def parse_cases(text: str, file: str) -> list[Case]:
    """Raises `UsageError` with the faults of every line."""
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not lines:
        raise UsageError(f"{file}: holds no case. `dao eval make` writes some.")
    if len(lines) > MAX_CASES:
        raise UsageError(f"{file}: {len(lines):,} cases, and the limit is {MAX_CASES:,}. Split it.")
    if lines[0][1].strip() in ("[", "{") or lines[0][1].lstrip().startswith("[{"):
        raise UsageError(f"{file}: write each case as one JSON object on a line of its own.")
    cases: list[Case] = []
    problems: list[Problem | str] = []
    for number, line in lines:
        where = f"{file}: line {number}"
        try:
            cases.append(Case.model_validate(parse_settings(line, where), by_name=False))
        except UsageError as error:
            problems += (
                each.replace(" at line 1, column", " at column").replace(
                    f"{where}: line 1:", f"{where}:"
                )
                for each in error.problems
            )
        except ValidationError as error:
            problems += (each.within(file=where) for each in problems_of(Case, error.errors()))
    twice = duplicate_ids("id", "case", (case.id for case in cases))
    if problems := [*problems, *(each.within(file=file) for each in twice)]:
        raise UsageError(*first_few(problems))
    return cases


def cases_text(cases: Iterable[Case]) -> str:
    return "".join(f"{json.dumps(case.to_dict())}\n" for case in cases)
