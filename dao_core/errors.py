"""Everything that `dao` raises on purpose. An agent's failure is a result, not an error."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

from dao_core.limits import MAX_LISTED_PROBLEMS


class DaoError(Exception):
    """The base class. Its text says what failed and what to do next."""


class UsageError(DaoError):
    """Wrong input or configuration, found before any agent starts. Holds every problem."""

    def __init__(self, *problems: str) -> None:
        self.problems = tuple(dict.fromkeys(problems))
        super().__init__(*self.problems)

    def __str__(self) -> str:
        if len(self.problems) == 1:
            return self.problems[0]
        count = len(self.problems)  # A long list may end with a count of those that it leaves out.
        heading = f"More than {MAX_LISTED_PROBLEMS}" if count > MAX_LISTED_PROBLEMS else count
        return "\n  - ".join([f"{heading} problems:", *self.problems])


class FieldError(UsageError):
    """A refusal about one argument, which a form shows beside that field."""

    def __init__(self, field: str, text: str) -> None:
        super().__init__(text)
        self.field, self.args = field, (field, text)


class AmbiguousProposal(UsageError):
    """Two branches gave out the same number. The text has the names to choose from."""


class RecordError(DaoError):
    """The record cannot be read or written."""


class DamagedLog(RecordError):
    """A log cannot be read past some line."""

    def __init__(
        self, file: str, problem: str, remedy: str = "Restore the file from git or a backup."
    ) -> None:
        super().__init__(file, problem, remedy)
        self.file, self.problem = file, f"{problem}. {remedy}"

    def __str__(self) -> str:
        return f"{self.file}: {self.problem}"


class ForkedLog(DamagedLog):
    """Two branches added to one log, and git has put both endings in it."""


class RolledBackLog(DamagedLog):
    """A log has lost events that the files beside it still show."""

    def __init__(
        self,
        file: str,
        problem: str,
        remedy: str = "Bring its end back with `git stash pop`, from another commit or from a "
        "backup. To go on without it, move that file out of the record.",
    ) -> None:
        super().__init__(file, problem, remedy)


class NewerRecord(RecordError):
    """The record was written by a later release, in a format that this one cannot read."""


class HostError(DaoError):
    """The host cannot run turns."""


class Interrupted(DaoError):
    """The run was told to stop. Its finished turns are recorded, and it can be resumed."""


@contextmanager
def file_errors_as(kind: type[DaoError], doing: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise kind(file_problem(doing, error)) from error


def file_problem(doing: str, error: OSError) -> str:
    where = f" ({error.filename})" if error.filename else ""
    remedy = "Check the free space and the permissions there, then run the same command again."
    if isinstance(error, FileNotFoundError):
        remedy = "It was removed. Restore it, or start anew with --fresh."
    return f"Cannot {doing}: {error.strerror or error}{where}. {remedy}"


def suggest(name: str, known: Iterable[str]) -> str:
    """The remedy for a name that does not exist: the nearest one, or else the choices."""
    by_lower_case = {choice.lower(): choice for choice in known}
    if nearest := get_close_matches(name.lower()[:100], by_lower_case, n=1):
        return f'Did you mean "{by_lower_case[nearest[0]]}"?'
    choices = list(by_lower_case.values())
    if not choices:
        return "There is none to choose from."
    return f"Use one of: {', '.join(choices[:16])}{', …' if len(choices) > 16 else ''}."


OnFault = Callable[[RecordError], object]


def raise_fault(error: RecordError) -> None:
    raise error
