import pytest

from tests.support.table import AGAINST, CRASH, FOR, send


@pytest.mark.parametrize("repairs", [0, 1, 3])
def test_an_unreadable_reply_is_asked_again_and_is_never_an_abstention(table, repairs):
    table.seat("a", repairs=repairs)
    result = table.decide({"a": "Looks interesting."})
    [turn] = result.rounds[0].turns
    assert (turn.vote, turn.error.kind, result.verdict) == (None, "unreadable", "undecided")
    assert (result.tally.weighted_abstain, result.tally.weighted_absent) == (0, 1)
    assert table.asked == [("a", 1, n + 1) for n in range(repairs + 1)]


def test_a_repair_says_what_was_wrong_and_has_a_whole_timeout(table):
    table.seat({"a": {"timeoutMs": 5000}})
    slow = {"output": b"Hmm.", "duration_ms": 4900}
    result = table.decide(lambda seat, round, attempt, prompt: slow if attempt == 1 else AGAINST)
    problem = table.project.events(type="turn.ended")[0]["data"]["problem"]
    starts = [event["data"] for event in table.project.events(type="turn.started")]
    assert result.verdict == "rejected"
    assert problem in table.prompt("a", attempt=2)
    assert problem not in table.prompt("a")
    assert [(s["cause"], s["timeoutMs"]) for s in starts] == [("first", 5000), ("repair", 5000)]


def test_only_the_attempt_that_gave_the_ballot_sends_messages(table):
    replies = {("a", 1, 1): '<swarm-send to="b">DRAFT</swarm-send>', ("a", 1, 2): send("b", "KEPT")}
    table.seat("ab")
    result = table.decide(lambda *turn: replies.get(turn[:3], FOR))
    assert [message.body for message in result.rounds[0].messages] == ["KEPT"]
    assert "DRAFT" not in table.prompt("b", 2)


def test_an_echoed_prompt_is_no_vote(table):
    table.seat("a")
    assert table.decide({"a": lambda prompt: prompt}).rounds[0].turns[0].error.kind == "unreadable"


def test_json_is_as_good(table):
    table.seat("a")
    [turn] = table.decide({"a": '{"vote": "against", "reasoning": "No plan."}'}).rounds[0].turns
    assert (turn.vote, turn.reasoning) == ("against", "No plan.")


@pytest.mark.parametrize(
    ("outcome", "kind", "words"),
    [
        (CRASH, "exit", ["7", "out of credit"]),
        ({"failure": "timeout"}, "timeout", ["timed out after 300 s"]),
        ({"failure": "lost"}, "lost", []),
        ({"failure": "launch"}, "launch", []),
    ],
)
def test_a_failed_turn_is_no_vote_whatever_it_printed(table, outcome, kind, words):
    table.seat("a")
    [turn] = table.decide({"a": {"output": FOR.encode(), **outcome}}).rounds[0].turns
    assert (turn.vote, turn.error.kind, table.asked) == (None, kind, [("a", 1, 1)])
    assert all(word in turn.error.message for word in words)
    assert table.project.read(turn.output) == FOR
