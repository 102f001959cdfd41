"""A review as GitHub's workflow commands."""

from dao_core.council.reports.evidence import Account, groups_of
from dao_core.council.reports.review_formats.alerts import is_in_repository, level_of, message_of
from dao_core.council.reports.verdict_words import (
    NOTHING_TO_REVIEW,
    failed_checks,
    notes_of,
    summary_of,
)
from dao_core.council.state.result import Result
from dao_core.review.findings import Finding
from dao_core.text import plain, shorten

_LISTING_CHARS = 2000
_COMMAND_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_COMMAND_PROPERTY = _COMMAND_DATA | str.maketrans({":": "%3A", ",": "%2C"})


def as_annotations(result: Result | None) -> str:
    if not result:
        return _annotation("notice", NOTHING_TO_REVIEW)
    level = "notice" if result.verdict == "approved" else "error"
    verdict = _annotation(level, "\n".join([summary_of(result), *notes_of(result)]))
    groups = groups_of(result.findings)
    lines = [_annotation("error", f"{c.caption}:\n{c.text}") for c in failed_checks(result)]
    lines += [_finding(each) for group in groups if not group.folded for each in group.accounts]
    lines += [_annotation("warning", warning) for warning in result.warnings]
    # A step shows only the first ten of each level. Where votes decide, scripts read the last line.
    return "\n".join([verdict, *lines] if result.fail_on else [*lines, verdict])


def _finding(account: Account) -> str:
    listings = (
        f"{each.caption}:\n{shorten(each.text, _LISTING_CHARS)}" for each in account.listings
    )
    level = level_of(account.finding)
    text = "\n".join([message_of(account), *map(str.rstrip, listings)])
    return _annotation("notice" if level == "note" else level, text, account.finding)


def _annotation(level: str, text: str, at: Finding | None = None) -> str:
    place = {"file": at.file, "line": at.line} if at and is_in_repository(at.file) else {}
    properties = ",".join(
        f"{key}={plain(str(value)).translate(_COMMAND_PROPERTY)}"
        for key, value in (place | {"title": "dao review"}).items()
        if value
    )
    return f"::{level} {properties}::{plain(text).translate(_COMMAND_DATA)}"
