import shlex
import sys

import pytest

from dao_core.errors import UsageError
from dao_tmux.system.extras import require_extra

METADATA = """Name: dao-tmux
Requires-Dist: click>=8.2
Requires-Dist: anthropic<2; (python_version < '3.11') and extra == 'api'
Requires-Dist: slim[a,b]<3,>=2; extra == 'api'
Requires-Dist: starlette>=0.49; extra == 'web'
"""


@pytest.mark.parametrize(
    ("installer", "start"),
    [
        ("pip", [sys.executable, "-m", "pip", "install"]),
        ("uv", ["uv", "pip", "install", "--python", sys.executable]),
    ],
)
def test_a_missing_extra_gets_a_command_that_asks_no_index_for_dao(
    tmp_path, monkeypatch, installer, start
):
    about = tmp_path / "dao_tmux-1.dist-info"
    about.mkdir()
    (about / "METADATA").write_text(METADATA)
    (about / "INSTALLER").write_text(f"{installer}\n")
    monkeypatch.syspath_prepend(tmp_path)
    require_extra("api", "json")

    with pytest.raises(UsageError, match="cannot find no_such_module") as refusal:
        require_extra("api", "json", "no_such_module")

    command = shlex.split(str(refusal.value).partition("Install it with: ")[2])
    assert command == [*start, 'anthropic<2; (python_version < "3.11")', "slim[a,b]<3,>=2"]
