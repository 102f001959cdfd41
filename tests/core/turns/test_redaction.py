import pytest

from dao_core.turns.redaction import redactor

KEY = "sk-" + "a1" * 12


@pytest.mark.parametrize("before", ["", "key: ", "\x1b[1;31m", "\x1b[m", "\x1b[2K"])
def test_a_key_is_hidden_also_after_a_colour(before):
    assert redactor({})(f"{before}{KEY}\x1b[0m") == f"{before}[hidden]\x1b[0m"


def test_a_word_that_only_ends_like_a_prefix_stays():
    assert redactor({})(f"ta{KEY}") == f"ta{KEY}"
