import pytest

from dao_core.turns.host import Outcome
from dao_core.turns.outcome import ending_of


@pytest.mark.parametrize(
    ("format", "output"),
    [
        ("claude", b'{"type": "result", "session_id": "", "usage": {"output_tokens": 1e999}}'),
        ("codex", b'{"type": "turn.completed", "usage": {"input_tokens": Infinity}}'),
        ("gemini", b'{"type": "result", "status": "error", "error": {"message": {"a": 1}}}'),
        ("gemini", b'{"type": "init"}\n{"type": "error", "severity": "error", "message": 5}'),
    ],
)
def test_an_event_of_an_odd_shape_fails_the_turn_and_not_the_run(format, output):
    assert ending_of(Outcome("key", output), format, 1000).error.kind == "exit"
