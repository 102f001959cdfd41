"""ballots.jsonl holds replies in many spellings. It is model-labelled."""

import json
from pathlib import Path

import pytest

from dao_core.reply import read_reply

LINES = Path(__file__).with_name("ballots.jsonl").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("case", [json.loads(line) for line in LINES], ids=lambda case: case["id"])
def test_reply_is_read_as_labelled(case):
    reading = read_reply(case["text"])
    vote = reading.ballot and reading.ballot.vote
    assert vote == case["vote"] or (vote is None and case["mayBeUnread"])
    assert (reading.problem is None) == (vote is not None)
