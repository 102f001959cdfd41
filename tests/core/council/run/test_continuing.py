"""Which record the next push goes on from, and what happens when that record is not sound."""

import json
import re
from hashlib import sha256

import pytest

from dao_core import create_proposal, deliberate_all, dismiss_finding, get_status, verify
from dao_core.council.reports.review_formats.comment import as_markdown
from dao_core.council.state import pushes
from dao_core.errors import DamagedLog
from tests.support import reviewing as support
from tests.support.reviewing import Reviewing, answers, diff_of, reports
from tests.support.scripted_host import ScriptedHost
from tests.support.table import CRASH

FOUND = reports("[high] app.py:2 The name reaches a shell unquoted, which allows command injection")
BOTH = dict.fromkeys("ab", (FOUND,))
CONFIRM = dict.fromkeys("abc", (reports(), answers("confirmed")))
LONGER = Reviewing.DIFF + diff_of(other=["x = 1"])


@pytest.fixture
def unverified(reviewing, monkeypatch):
    """For a test that damages the record on purpose."""
    monkeypatch.setattr(support, "verify", lambda **_: [])
    reviewing.seat()
    return reviewing


def rewrite(project, number, edit):
    """Edits a log as a forger would, who mends its hashes and its seal."""
    lines, head = [], None
    for event in project.events(number):
        edit(event)
        lines.append(json.dumps(event | {"prev": head}, separators=(",", ":")))
        head = sha256(lines[-1].encode()).hexdigest()
    (project.folder(number) / "events.jsonl").write_text("\n".join(lines) + "\n")
    (project.folder(number) / "seal").write_text(head + "\n")


def problems(project, number):
    return " ".join(p.message for p in verify(number, work_dir=project.root)[0].problems)


def test_the_chain_orders_pushes_whatever_the_clock_said(unverified, project):
    unverified.push({})
    rewrite(project, 1, lambda event: event.update(time="2999" + event["time"][4:]))
    unverified.push(BOTH, LONGER)
    third = unverified.push(CONFIRM, LONGER + diff_of(more=["y = 1"]))
    assert (third.continues, third.verdict) == (2, "rejected")


def test_findings_are_new_in_a_push_only_if_there_was_one(unverified):
    def tags(result):
        return re.findall("new in this push|from an earlier push", as_markdown(result))

    unverified.push(BOTH)
    again = unverified.push(BOTH, prove=True)
    assert (bool(again.continues), len(again.findings), tags(again)) == (True, 1, [])
    other = (reports("[high] other.py:1 The counter starts at one"), answers("confirmed"))
    for prove in (False, True):
        pushed = unverified.push(dict.fromkeys("abc", other), LONGER, prove=prove)
        assert tags(pushed) == ["from an earlier push", "new in this push"]


def test_only_the_logs_of_the_change_are_read(unverified, project, monkeypatch):
    unverified.push(BOTH)
    unverified.push({}, change="another")
    create_proposal("No review", work_dir=project.root)
    read, read_push = [], pushes.read_push
    monkeypatch.setattr(pushes, "read_push", lambda w, f: read.append(f) or read_push(w, f))
    assert (unverified.push(CONFIRM, LONGER).continues, read) == (1, ["1"])


def test_damage_elsewhere_stops_nothing(unverified, project):
    unverified.push(BOTH)
    unverified.push({}, change="another")
    create_proposal("No review", work_dir=project.root)
    with (project.folder(2) / "events.jsonl").open("a") as log:
        log.write("<<<<<<< HEAD\n")
    (project.folder(3) / "events.jsonl").write_text("nothing is left\n")
    result = unverified.push(CONFIRM, LONGER)
    assert (result.continues, result.verdict) == (1, "rejected")
    assert [w for w in result.warnings if "The log of proposal 3 cannot be read" in w]


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("events.jsonl", lambda text: text.replace('"change":"topic"', '"change":"other"', 1)),
        ("events.jsonl", lambda text: "gone\n" + text.partition("\n")[2]),
        ("events.jsonl", lambda text: "".join(text.splitlines(True)[:2])),
        ("run-1/round-1/a/attempt-1/output.md", lambda text: reports()),
    ],
)
def test_a_damaged_predecessor_is_neither_trusted_nor_dropped(unverified, project, name, damage):
    unverified.push(BOTH)
    path = project.folder(1) / name
    path.write_text(damage(path.read_text()))
    with pytest.raises(DamagedLog, match=f"proposal/1/{name}.*--change"):
        unverified.push({}, LONGER)
    assert unverified.asked == ""
    assert unverified.push({}, LONGER, change="anew").verdict == "approved"


def earlier(event):
    return event["data"]["review"]["earlier"]


FORGERIES = {
    "is not what the reviews before it came to": (
        "run.started",
        lambda event: earlier(event)["findings"][0].update(severity="low"),
    ),
    "has no such run": (
        "run.started",
        lambda event: event["data"]["review"]["continues"].update(mark="0"),
    ),
    "has no such dismissal": (
        "run.started",
        lambda event: event["data"]["review"]["dismissals"].append(
            {"name": event["data"]["review"]["continues"]["name"], "id": "f-0"}
            | {"by": "x", "reason": "y", "severity": "high", "lineText": None}
        ),
    ),
    "was not asked what was due": ("turn.started", lambda e: e["data"].update(items=["none"])),
    "differs in examinations": (
        "turn.ended",
        lambda event: [
            each.update(stance="fixed") for each in event["data"].get("examinations", ())
        ],
    ),
    "has no such finding": ("finding.dismissed", lambda e: e["data"].update(severity="critical")),
    "do not give its findings": ("finding.dismissed", lambda e: e["data"].update(by="bob")),
    "do not give its verdict": (
        "finding.dismissed",
        lambda e: e["data"].update(verdict="rejected"),
    ),
}


@pytest.mark.parametrize("message", FORGERIES)
def test_verify_notices_an_edit_whose_hashes_were_mended(unverified, project, message):
    unverified.push(BOTH)
    id = unverified.push(CONFIRM, LONGER).findings[0].id
    dismiss_finding(id, reason="It is trusted.", by="ann", work_dir=project.root)
    type, edit = FORGERIES[message]
    rewrite(project, 2, lambda event: event["type"] == type and edit(event))
    assert message in problems(project, 2)


def test_a_changed_seat_or_rule_reads_anew_and_the_finding_stays(reviewing):
    reviewing.seat()
    reviewing.push(BOTH)
    reviewing.seat({"a": {}, "b": {}, "c": {"role": "A tester"}})
    assert (reviewing.push({}).verdict, reviewing.asked) == ("rejected", "c1")
    ruled = reviewing.push({}, rules={"review.md": "Quote names."})
    assert (ruled.verdict, reviewing.asked) == ("rejected", "a1 b1 c1")


def test_a_review_that_was_continued_or_approved_waits_for_nothing(reviewing, project):
    reviewing.seat()
    reviewing.push({"a": [CRASH], "b": [CRASH]})
    assert [each.next for each in get_status(work_dir=project.root).waiting] == ["dao deliberate 1"]
    assert reviewing.push({}, LONGER).verdict == "approved"
    assert get_status(work_dir=project.root).waiting == ()
    assert deliberate_all(adapter=ScriptedHost(None), work_dir=project.root).results == []


def test_each_cause_of_an_undecided_review_names_what_settles_it(reviewing, project):
    reviewing.seat()
    abstaining = dict.fromkeys("abc", (reports(vote="abstain"),))
    assert reviewing.push(abstaining).next == "dao deliberate 1 --fresh"
    assert reviewing.push({}, fresh=True).verdict == "approved"
    unseen = {"change": "binary", "unseen": [{"file": "x.so", "cause": "binary"}]}
    diff = Reviewing.DIFF + "diff --git a/x.so b/x.so\nBinary files a/x.so and b/x.so differ\n"
    id = reviewing.push({}, diff, **unseen).next.split()[2]
    assert dismiss_finding(id, reason="Ours", by="ann", work_dir=project.root).status == "approved"
    assert reviewing.push({}, diff + diff_of(other=["x = 1"]), **unseen).verdict == "approved"


def test_going_back_to_a_diff_costs_nothing_and_brings_back_what_was_fixed(reviewing):
    reviewing.seat()
    reviewing.push(BOTH)
    fixed = dict.fromkeys("abc", (reports(), answers("fixed")))
    assert reviewing.push(fixed, diff_of(app=["safe = 1"])).verdict == "approved"
    back = reviewing.push({})
    assert (back.verdict, back.continues, reviewing.asked) == ("rejected", 2, "")
    assert reviewing.push({}) == back
    forward = reviewing.push(fixed, diff_of(app=["safe = 1"]))
    assert (forward.verdict, reviewing.asked) == ("approved", "a2 b2 c2")


def test_a_damaged_review_does_not_stop_the_other_proposals_of_a_batch(unverified, project):
    unverified.push(dict.fromkeys("abc", (reports(vote="abstain"),)))
    (project.folder(1) / "run-1/round-1/a/attempt-1/output.md").write_text("Edited.")
    create_proposal("Sound", work_dir=project.root)
    batch = deliberate_all(adapter=ScriptedHost(lambda *_: reports()), work_dir=project.root)
    assert [result.proposal_id for result in batch.results] == [2]
    [reason] = batch.skipped
    assert reason.startswith("#1: ") and "output.md: was edited" in reason
