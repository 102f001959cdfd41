"""The guard's own troubles. What a proof can and cannot do is tested with its sandbox."""

import os
import sys

from dao_core.limits import UNFINISHED_STATUS
from dao_tmux.hosts import proof_guard


def test_a_script_is_handed_over_on_a_python_without_memfd(monkeypatch):
    monkeypatch.delattr(os, "memfd_create", raising=False)
    with open(proof_guard._without_a_name(b"exit 1"), "rb") as file:
        assert file.read() == b"exit 1"


def test_a_crash_of_the_guard_is_no_failure_of_the_proof(project):
    (project.root / "plan.json").write_text('{"unknown": 1}')
    guard = f"from {proof_guard.__name__} import main; raise SystemExit(main())"
    ran = project.run(sys.executable, "-c", guard, "plan.json", "plan.json")
    assert (ran.returncode, ran.stderr) == (UNFINISHED_STATUS, "")
    assert "unknown" in ran.stdout
