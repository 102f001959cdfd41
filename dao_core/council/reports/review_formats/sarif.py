"""A review as SARIF 2.1.0, in the subset that GitHub's code scanning takes."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from dao_core.council.reports.evidence import Account, account_of, spans_pushes, stands
from dao_core.council.reports.review_formats.alerts import (
    first_changed_lines,
    identity_of,
    level_of,
    place_of,
    placed_message_of,
)
from dao_core.council.reports.verdict_words import failed_checks, notes_of, summary_of
from dao_core.council.state.result import Result
from dao_core.review.findings import Finding
from dao_core.text import plain
from dao_core.version import __version__

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_RULE = {
    "id": "finding",
    "shortDescription": {"text": "A finding of the review council"},
    "fullDescription": {"text": "A defect that a seat of the council reported in the change."},
    "help": {"text": "The message says who stands behind it. `dao show` has the whole review."},
}
_MAX_RESULTS = 5000
"""GitHub keeps no more of one run."""
_PROPERTIES = {"id", "severity", "agents", "in_diff", "status", "since", "blocks", "fix", "proof"}
# In a message, brackets make a link and braces a placeholder.
_TEXT = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})


def as_sarif(result: Result | None, diff: str = "") -> dict[str, Any]:
    """`diff` gives a place to a finding that has none: GitHub refuses a file with such a result."""
    driver = {"name": "dao", "version": __version__, "rules": [_RULE]}
    run = {"tool": {"driver": driver}, "results": []} | (_run(result, diff) if result else {})
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _run(result: Result, diff: str) -> dict[str, Any]:
    alerts = [finding for finding in result.findings if stands(finding) or finding.dismissal]
    notes = [("note", text) for text in (summary_of(result), *notes_of(result))]
    notes += [("error", f"{check.caption}:\n{check.text}") for check in failed_checks(result)]
    notes += [("warning", warning) for warning in result.warnings]
    if len(alerts) > _MAX_RESULTS:
        notes.append(("warning", f"These are the worst {_MAX_RESULTS} of {len(alerts)} findings."))
    invocation = {
        "executionSuccessful": result.verdict != "undecided",
        "toolExecutionNotifications": [
            {"level": level, "message": _message(text)} for level, text in notes
        ],
    }
    first_lines = first_changed_lines(diff)
    after_push = spans_pushes(result.findings)
    accounts = (account_of(f, after_push=after_push) for f in alerts[:_MAX_RESULTS])
    return {
        "results": [_result(account, first_lines) for account in accounts],
        "invocations": [invocation],
        "properties": {
            "proposalId": result.proposal_id,
            "verdict": result.verdict,
            "checklist": any(turn.checklist for turn in result.ballots),
        },
    }


def _result(account: Account, first_lines: Mapping[str, int]) -> dict[str, Any]:
    finding = account.finding
    entry = {
        "ruleId": _RULE["id"],
        "level": level_of(finding),
        "message": _message(placed_message_of(account)),
        "locations": [{"physicalLocation": _location(finding, first_lines)}],
        # GitHub reads no other key.
        "partialFingerprints": {"primaryLocationLineHash": identity_of(account)},
        "properties": finding.model_dump(mode="json", include=_PROPERTIES, exclude_none=True),
    }
    if dismissal := finding.dismissal:
        why = plain(f"{dismissal.by}: {dismissal.reason}")
        entry["suppressions"] = [{"kind": "external", "status": "accepted", "justification": why}]
    return entry


def _location(finding: Finding, first_lines: Mapping[str, int]) -> dict[str, Any]:
    file, line = place_of(finding, first_lines)
    return {
        "artifactLocation": {"uri": quote(file, errors="replace")},
        "region": {"startLine": line},
    }


def _message(text: str) -> dict[str, str]:
    return {"text": plain(text).translate(_TEXT)}
