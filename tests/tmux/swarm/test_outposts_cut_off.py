"""Agents on a machine that has joined the project's hub, over a link that is really cut."""

import pytest

from dao_core import verify
from tests.support.network import fleet, network  # noqa: F401
from tests.support.project import wait_until
from tests.support.swarms import install_fake_clis
from tests.tmux.swarm.test_outposts import afar, bodies, standing


@pytest.mark.slow
def test_mail_comes_once_across_a_cut_link_and_a_new_hub(team, fleet):  # noqa: F811
    team.project.configure()
    far = fleet.joined("far")
    install_fake_clis(far.home / "bin")
    hold = team.file("dev", "hold")
    dev = afar(team, "dev", can_talk_to=["lead"], env={"TUI_HOLD": str(hold)})
    qa = afar(team, "qa", type="gemini", boot_delay_ms=0, can_talk_to=["dev"], reply_reminder=False)
    team.up({"lead": {}, "dev": dev | {"reply_reminder": False}, "qa": qa})
    team.script("dev", '<swarm-send to="lead">Done alone</swarm-send>')
    team.script("qa", '<swarm-send to="dev">Three</swarm-send>')
    hold.touch()
    team.send("dev", "One")
    team.prompts("dev", 1)

    far.cut()
    team.send("dev", "Two")
    team.send("qa", "Look")  # It is on its way when the relay finds the link dead.
    hold.unlink()
    team.until(lambda state: state.agents["dev"].away)
    team.send("lead", "Meanwhile")
    assert bodies(team, "lead", 1) == ["Meanwhile"]
    assert standing(team)["qa"] == ("away", 1)
    far.mend()
    wait_until(lambda: standing(team)["dev"][0] != "away", 150)
    assert bodies(team, "dev", 3) == ["One", "Two", "Three"]

    fleet.room.stop()
    team.until(lambda state: state.agents["dev"].away)
    team.send("dev", "Four")
    fleet.open_room()
    assert bodies(team, "dev", 4)[3:] == ["Four"]
    team.await_quiet()

    team.dao("down")
    assert (len(team.prompts("dev")), bodies(team, "qa", 1)) == (4, ["Look"])
    assert bodies(team, "lead", 2) == ["Meanwhile", "Done alone"]
    assert far.run("tmux", "list-sessions").stdout == ""

    team.dao("up", "--only", "dev")
    team.project.dao("machines", "remove", "far", status=0)
    wait_until(lambda: not far.running(), 90)
    assert "Ended dev" in team.dao("down", "--abandon").stdout
    assert [each.problems for each in verify(work_dir=team.project.root)] == [()]
