import pytest

from dao_core.limits import KEPT_TAIL_BYTES
from dao_core.turns.host import TurnSpec
from dao_core.turns.redaction import redactor
from dao_tmux.hosts.cluster.printed import chunk_of, tail_of
from dao_tmux.hosts.cluster.remote_turn import RemoteTurn
from dao_tmux.hosts.turn_folder import TurnFolder

ENV = {"A_KEY": "pässword with\nlines", "B_TOKEN": "abcabcabcs", "C_TOKEN": "abcabcabcs-longer"}
SPEC = TurnSpec(key="k", label="a", prompt="", timeout_ms=1, output_dir=".", env=ENV)
SHAPED = f"sk-{'x' * 30}, Bearer {'y.' * 15} github_pat_{'z' * 20}"


@pytest.mark.parametrize("step", [1, 2, 3, 7, 20])
def test_a_key_is_hidden_wherever_the_reads_fall(tmp_path, step):
    text = f"né {' and '.join(ENV.values())}{ENV['B_TOKEN']} {SHAPED} sk-short\n"
    printed, copied, end = text.encode(), b"", 0
    for length in range(0, len(printed) + step, step):
        (tmp_path / "output.md").write_bytes(printed[:length])
        if chunk := chunk_of(tmp_path, SPEC, "output.md", end):
            copied, end = copied + chunk.content, chunk.end
    assert copied.decode() == redactor(ENV)(text)
    assert copied.count(b"[hidden]") == 7


@pytest.mark.parametrize(
    ("watched", "start"), [(3, b"one\n[6 bytes were not kept]\n"), (11, b"one two [")]
)
def test_a_lost_turn_keeps_what_was_watched_and_its_end(tmp_path, watched, start):
    rest = b"." * (KEPT_TAIL_BYTES - len("hidden]"))
    (tmp_path / "output.md").write_bytes(b"one two abcabcabcs" + rest)
    turn = RemoteTurn(SPEC, TurnFolder(tmp_path / "copy"), tail=tail_of(tmp_path, SPEC))
    turn.folder.reset("k", "")
    turn.folder.extend("output.md", b"one two [hidden]"[:watched])
    assert turn.lost().output == start + b"hidden]" + rest
