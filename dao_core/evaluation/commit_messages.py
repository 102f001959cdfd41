"""Tells from a commit's message, in English, whether it fixes a bug."""

import re


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words})\b", re.IGNORECASE | re.VERBOSE)


_FIX = _any_of(
    r"""(?:bug|hot)?fix(?:e[sd]|ing)? | bugs? | crash\w* | regression | segfault | deadlock
    | off.by.one | use.after.free | double.free | (?:do.?n.t|memory) \s leaks?
    | (?:avoid|prevent) \w* (?:\s\S+){0,3} \s (?:\w*error|exception|leak|overflow|panic|race)"""
)
_HINT_OF_A_FIX = _any_of(
    r"""revert\w* | (?:in)?correct\w* | wrong\w* | broken? | breaks? | missing | oops | leak\w*
    | (?:over|under)flow\w* | fail\w* | repair\w* | prevent\w* | avoid\w* | do.?n.t | panic\w*
    | (?:close|resolve)[sd]? | issues? | problems? | reported | properly"""
)
_HOUSEKEEPING = _any_of(
    r"""typos? | spelling | grammar | wording | docs? | documentation | docstrings? | comments?
    | readme | changelog | examples?
    | typing | types | type.(?:hint|annotation|check)\w* | annotations? | mypy | pyright
    | lint\w* | \w+lint | flake8 | pep.?8 | ruff | clippy | pre-commit | warnings? | unused
    | (?:code|coding|fix).style | style(?=[:(]|\s(?:fix|nit)) | nits? | formatting | whitespace
    | ci | travis | tests? | coverage | build | compil(?:e|er|ation|ing)
    | ^merged? | (?:bad\s|mis)merge | merge.(?:conflict|error)s? | revert\w* | ^fixup
    | bump\w* | ^release | version.number | deps | dependenc(?:y|ies) | chore"""
)
_OTHER_WORK = _any_of(
    r"^(?:add(?:s|ed)?(?!\s(?:a\s)?missing)|feat|implement\w*|support|allow|refactor\w*)"
)
_ALONG_WITH_IT = re.compile(
    r"(?:[,;(]|\band|\bwith) \s* (?:add|update|(?:an?\s+)?(?:\w+\s+)?tests?\b).*",
    re.IGNORECASE | re.VERBOSE,
)


def is_bug_fix(subject: str) -> bool:
    """Strict, since each yes is taken for a known defect. A feature often "fixes #12" too."""
    return bool(_FIX.search(subject)) and not (
        is_housekeeping(subject) or _OTHER_WORK.search(subject)
    )


def may_be_a_fix(message: str) -> bool:
    """Loose, since a change is presumed clean only if no such commit touched its lines."""
    return bool(_FIX.search(message) or _HINT_OF_A_FIX.search(message))


def is_housekeeping(subject: str) -> bool:
    """In "Fix the total and add a test", the test is not what the commit is about."""
    return bool(_HOUSEKEEPING.search(_ALONG_WITH_IT.sub("", subject)))
