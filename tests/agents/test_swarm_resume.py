"""Claude Code and Codex, taken down while they wait for the model."""

import threading

import pytest

from tests.agents.standin.server import Say
from tests.agents.test_swarm import swarm  # noqa: F401

pytestmark = [pytest.mark.agents, pytest.mark.timeout(400)]


@pytest.mark.parametrize("cli", ["claude", "codex"])
def test_a_turn_that_down_cut_off_goes_on_after_resume(swarm, project, cli):  # noqa: F811
    released = threading.Event()

    def answer(request):
        if b"LONG-TASK" not in request.raw:
            return Say("Noted.")
        released.wait(200)
        return Say("Task done.")

    swarm.configure({"name": "ada", "type": cli, "first_prompt": "BRIEF-A"})
    swarm.standin.script = answer
    swarm("up")
    swarm.until(lambda: swarm.turns("ada"))
    swarm("send", "--to", "ada", "--queue", "LONG-TASK")
    swarm.until(lambda: swarm.was_sent("LONG-TASK"))
    swarm("send", "--to", "ada", "--queue", "NEXT-TASK")

    swarm("down")
    released.set()
    swarm("up", "--resume")

    swarm.until(lambda: swarm.was_sent("NEXT-TASK"))
    swarm.until(lambda: len(swarm.turns("ada")) == 3)
    last = max((r.raw for r in swarm.standin.requests if b"NEXT-TASK" in r.raw), key=len)
    assert last.index(b"LONG-TASK") < last.index(b"Task done.") < last.index(b"NEXT-TASK")
    assert b"BRIEF-A" in last
    assert len({turn["conversation"] for turn in swarm.turns("ada")}) == 1
