"""What became of each seat's findings."""

from dao_core import dismiss_finding, get_stats
from tests.support.reviewing import Reviewing, answers, diff_of, reports
from tests.support.table import CRASH

SHELL = reports("[high] app.py:2 The name reaches a shell unquoted, which allows command injection")
CONFIRMS, REFUTES, SEES_FIX = ((reports(), answers(w)) for w in ("confirmed", "refuted", "fixed"))
ALONE_AND_RIGHT = {"a": (SHELL,), "b": CONFIRMS, "c": CONFIRMS}
ALONE_AND_WRONG = {"a": (SHELL, None, answers("withdrawn")), "b": REFUTES, "c": REFUTES}
MENDED = diff_of(app=["import os", "run([name])", "return None"])


def fates(project, field="findings"):
    """Each seat that has any, with its counts that are not 0."""
    seats = get_stats(work_dir=project.root).seats
    counts = {s.agent_id: {k: n for k, n in getattr(s, field) if n} for s in seats}
    return {seat: own for seat, own in counts.items() if own}


def test_a_finding_counts_once_with_its_latest_fate(reviewing, project):
    reviewing.seat()
    confirmed = {"a": {"total": 1, "held_up": 1, "confirmed": 1}}
    reviewing.push(ALONE_AND_RIGHT)
    assert fates(project) == fates(project, "found_alone") == confirmed
    reviewing.push(ALONE_AND_RIGHT, fresh=True)
    reviewing.push(dict.fromkeys("abc", CONFIRMS), Reviewing.DIFF + diff_of(other=["x = 1"]))
    assert fates(project) == confirmed

    in_doubt = reviewing.push({"a": SEES_FIX, "b": CONFIRMS}, MENDED)
    assert (in_doubt.findings[0].status, fates(project)) == ("unsettled", confirmed)
    reviewing.push(dict.fromkeys("abc", SEES_FIX), MENDED, fresh=True)
    fixed = {"a": {"total": 1, "held_up": 1, "fixed": 1}}
    assert fates(project) == fates(project, "found_alone") == fixed


def test_changes_count_apart_though_their_findings_have_one_id(reviewing, project):
    reviewing.seat()
    shared = reviewing.push(dict.fromkeys("ab", (SHELL,)), change="shared")
    dismiss_finding(shared.findings[0].id, reason="A constant", by="Kim", work_dir=project.root)
    right = reviewing.push(ALONE_AND_RIGHT, change="right")
    assert right.findings[0].id == shared.findings[0].id
    reviewing.push(ALONE_AND_WRONG, change=None, title="One")
    reviewing.push({"a": (reports("[low] app.py:1 Unused"),)}, change=None, title="Another")
    alone = {"total": 3, "held_up": 1, "confirmed": 1, "refuted": 1, "unsettled": 1}
    assert fates(project, "found_alone") == {"a": alone}
    assert fates(project) == {
        "a": alone | {"total": 4, "dismissed": 1},
        "b": {"total": 1, "dismissed": 1},
    }
    text = project.dao("stats", status=0).stdout
    assert [" ".join(line.split()) for line in text.splitlines()[:2]] == [
        "seat findings confirmed fixed refuted dismissed unsettled found alone",
        "a 4 1 0 1 1 1 3 (1 held up, 1 refuted)",
    ]
    assert "agreed" not in text


def test_the_first_author_keeps_a_finding_that_was_refuted_and_then_upheld(reviewing, project):
    reviewing.seat()
    reviewing.push(ALONE_AND_WRONG)
    reviewing.push({"a": CONFIRMS, "b": (SHELL,), "c": CONFIRMS}, fresh=True)
    assert fates(project) == {seat: {"total": 1, "held_up": 1, "confirmed": 1} for seat in "ab"}
    assert fates(project, "found_alone") == {}


def test_a_seat_is_not_alone_in_finding_what_nobody_else_read(reviewing, project):
    reviewing.seat("ab")
    reviewing.push({"a": (SHELL,), "b": (CRASH, CRASH)})
    assert (fates(project)["a"]["total"], fates(project, "found_alone")) == (1, {})


def test_findings_have_no_status_where_votes_decide(reviewing, project):
    project.configure("true", seats={"a": {}, "b": {}}, deliberation={"rounds": 1})
    for fresh in (False, True):
        reviewing.push({"a": (SHELL,)}, fresh=fresh)
    assert fates(project) == fates(project, "found_alone") == {"a": {"total": 1, "unjudged": 1}}
