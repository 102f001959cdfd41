"""The call that makes cases from a repository's history, and writes them to a file."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from dao_core.errors import UsageError, file_errors_as
from dao_core.evaluation.cases import CASES_FILE, Case, cases_text
from dao_core.evaluation.choosing import clean_choices, defect_choices, in_balanced_order
from dao_core.evaluation.history import presumed_clean, small_fixes
from dao_core.limits import MAX_CASES
from dao_core.text import counted, shorten
from dao_core.workspace import StrPath, Workspace, repository_top, shown, write_whole
from dao_tmux.evaluation.making.bases import cases_of
from dao_tmux.evaluation.making.git_history import read_history, source_texts
from dao_tmux.review.repository import Repository

DEFAULT_COUNT = 20


class MadeCases(NamedTuple):
    cases: list[Case]
    file: Path
    commits: int
    """How many were read. Merges are not."""


def make_cases(
    *,
    count: int = DEFAULT_COUNT,
    since: str | None = None,
    output: StrPath | None = None,
    force: bool = False,
    work_dir: StrPath = ".",
) -> MadeCases:
    """Write up to `count` changes with a known defect, and as many that are presumed clean.

    Each argument is that of `dao eval make`. `output` is relative to `work_dir`.
    """
    if not 1 <= count <= MAX_CASES // 2:
        raise UsageError(f"The count is {count}. Give one from 1 to {MAX_CASES // 2:,}.")
    workspace = Workspace.find(work_dir)
    repository, head = _whole_history(workspace)
    start = None if since is None else repository.commit_of(since)
    if since is not None and not start:
        raise UsageError(
            f'--since: git knows no commit "{shorten(since, 100)}". '
            "Give a tag, a branch or a commit, such as HEAD~500."
        )
    commits = read_history(repository, head, start)
    read = partial(source_texts, repository)
    if not (defective := defect_choices(small_fixes(commits), count, read)):
        where = f" since {since}" if since else ""
        write = "Give an earlier --since, or write" if since else "Write"
        raise UsageError(
            f"Found no bug fixes to make cases from in {counted(len(commits), 'commit')}{where}. "
            'A fix is a small change to code whose subject says so, as "Fix the total" does. '
            f"{write} cases of your own, as docs/eval-cases.md describes."
        )
    clean = clean_choices(presumed_clean(commits), defective, read)
    cases = cases_of(repository, in_balanced_order(defective, clean))
    file = workspace.dao_dir / CASES_FILE if output is None else Path(work_dir, output)
    _write(file, cases_text(cases).encode(), force=force)
    return MadeCases(cases, file.absolute(), len(commits))


def _whole_history(workspace: Workspace) -> tuple[Repository, str]:
    if not repository_top(workspace.root):
        raise UsageError(
            f"{workspace.root} is in no git repository, and cases are made from a history. "
            "Run this inside one."
        )
    repository = Repository.around(workspace.root)
    if not (head := repository.commit_of("HEAD")):
        raise UsageError("This branch has no commits yet. Run this on one with a history.")
    if repository.find("rev-parse", "--is-shallow-repository") == "true":
        raise UsageError(
            "This is a shallow clone, and cases are made from the history that it lacks. "
            "Run `git fetch --unshallow` first."
        )
    return repository, head


def _write(file: Path, content: bytes, *, force: bool) -> None:
    with file_errors_as(UsageError, f"write {shown(file)}"):
        if file.exists() and not file.is_file():
            raise UsageError(f"{shown(file)} is not a regular file. Give -o the name of one.")
        # git may have checked the same cases out with CRLF.
        if file.exists() and not force and file.read_bytes().splitlines() != content.splitlines():
            raise UsageError(
                f"{shown(file)} holds other cases, and may have been edited. "
                "Give --force to replace it, or -o FILE to write elsewhere."
            )
        file.parent.mkdir(parents=True, exist_ok=True)
        write_whole(file.resolve(), content)
