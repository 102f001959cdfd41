import pytest

from dao_core.reply.reader import read_reply
from dao_core.reply.reading import Examined


def examined(lines, vote="abstain"):
    return read_reply(f"## Examination\n{lines}\n\n## Vote\n{vote}\n").examinations


@pytest.mark.parametrize(
    ("line", "stance", "severity"),
    [
        ("- f-1a2b confirmed: no lock is held", "confirmed", None),
        ("**f-1a2b** — Confirmed. no lock is held", "confirmed", None),
        ("1. `F-1A2B`: **REFUTED** - no lock is held", "refuted", None),
        ("- **f-1a2b fixed:** no lock\n  is held", "fixed", None),
        ("### Finding f-1a2b → withdrawn: no lock is held", "withdrawn", None),
        ("- [f-1a2b] `refuted`: no lock is held", "refuted", None),
        ("| Id | Is | Why |\n|-|-|-|\n| `f-1a2b` | Refuted | no lock is held |", "refuted", None),
        ("| f-1a2b | confirmed | low | no lock is held |", "confirmed", "low"),
        ("- f-1a2b confirmed low: no lock is held", "confirmed", "low"),
        ("- f-1a2b **confirmed** (minor): no lock is held", "confirmed", "low"),
        ("- f-1a2b confirmed, as medium severity — no lock is held", "confirmed", "medium"),
    ],
)
def test_a_stance_is_read(line, stance, severity):
    assert examined(line) == (Examined("f-1a2b", stance, severity, "no lock is held"),)


def test_a_reason_may_begin_with_the_word_for_a_severity():
    [line] = examined("- f-1a2b confirmed: low memory triggers it")
    assert (line.severity, line.reason) == (None, "low memory triggers it")


@pytest.mark.parametrize(
    "said",
    [
        *("not confirmed: x", "cannot be refuted: x", "partly confirmed: x", "unconfirmed: x"),
        *("confirmed in part: x", "confirmed (partially): x", "refuted? No.", "confirmed: no."),
        *("fixed: not yet", "fixed-size buffers overflow", "~~confirmed~~ refuted: x"),
        *("confirmed/refuted: x", "| confirmed | refuted |", "confirmed: partly, since x"),
    ],
)
def test_a_word_that_is_qualified_is_no_stance(said):
    assert examined(f"- f-1a2b {said}") == ()


@pytest.mark.parametrize("frame", ["```\n{}\n```", "> {}", "<think>\n{}\n</think>"])
def test_only_the_agents_own_prose_counts(frame):
    assert examined(frame.format("- f-1a2b refuted: x")) == ()


def test_no_line_counts_without_a_ballot():
    assert examined("- f-1a2b refuted: x", vote="perhaps") == ()


@pytest.mark.parametrize("word", ["conf\u0131rmed", "F\u0130XED"])
def test_a_word_that_only_looks_like_a_stance_says_nothing(word):
    assert examined(f"- f-1a2b {word}: x") == ()
