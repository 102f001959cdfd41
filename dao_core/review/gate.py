"""The verdict of a review that findings decide."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from dao_core.model import Number, Verdict, Vote, exact
from dao_core.review.findings import is_at_least
from dao_core.review.ledger import Ledger
from dao_core.review.standing import Panel, standing_of
from dao_core.text import counted


class Gate(NamedTuple):
    verdict: Verdict
    reason: str
    unsettled: tuple[str, ...] = ()
    """The ids of the findings that keep it undecided."""


def has_quorum(ledger: Ledger, piece: str, panel: Panel, quorum_percent: Number) -> bool:
    readers = len(ledger.readers_of(piece) & panel.seats)
    return readers > 0 and 100 * readers >= exact(quorum_percent) * len(panel.seats)


def gate(
    ledger: Ledger,
    panel: Panel,
    checks: Mapping[str, Vote | None],
    pieces: Mapping[str, str],
    quorum_percent: Number,
) -> Gate:
    """`checks` has None for a check that gave no answer. `pieces` names the file of each."""
    if failed := [check for check, vote in checks.items() if vote == "against"]:
        return Gate("rejected", f"a check failed: {_some(failed)}")
    standings = {finding.id: standing_of(finding, panel) for finding in ledger.findings}
    blocking = {id: standing.status for id, standing in standings.items() if standing.blocks}
    level = f"at {panel.fail_on} or above"
    if confirmed := sum(status == "confirmed" for status in blocking.values()):
        return Gate("rejected", f"{counted(confirmed, 'confirmed finding')} {level}")
    if blocking:
        reason = f"{counted(len(blocking), 'unsettled finding')} {level}"
        return Gate("undecided", reason, tuple(sorted(blocking)))
    if missing := what_is_missing(ledger, panel, checks, pieces, quorum_percent):
        return Gate("undecided", missing)
    return Gate("approved", f"no finding stands {level}")


def what_is_missing(
    ledger: Ledger,
    panel: Panel,
    checks: Mapping[str, Vote | None],
    pieces: Mapping[str, str],
    quorum_percent: Number,
) -> str | None:
    if absent := [check for check, vote in checks.items() if vote is None]:
        return f"a check gave no answer: {_some(absent)}"
    if absent := [v for v in panel.vetoes if not pieces.keys() <= ledger.votes.get(v, {}).keys()]:
        return f"a seat with a veto is absent: {_some(absent)}"
    if unread := {f for p, f in pieces.items() if not has_quorum(ledger, p, panel, quorum_percent)}:
        return f"too few seats read {_some(unread)}"
    if any(is_at_least(severity, panel.fail_on) for severity in ledger.dropped):
        return "there were more findings that could block than can be examined"
    return None


def _some(names: Collection[str]) -> str:
    more = f" and {len(names) - 5} more" if len(names) > 5 else ""
    return ", ".join(sorted(names)[:5]) + more
