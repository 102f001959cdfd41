"""A machine is invited, given an agent, cut off and removed, all through the page."""

import shlex

import pytest
from playwright.sync_api import expect

from tests.support.network import fleet, network  # noqa: F401
from tests.support.project import wait_until
from tests.support.swarms import ScriptedSwarm
from tests.tmux.views.control.test_actions_page import told, visit  # noqa: F401
from tests.tmux.views.control.test_canvas import DESKTOP, window
from tests.tmux.views.web.conftest import browser  # noqa: F401

PROFILE = '[rare]\ncommand = "rare"\nmodels_args = ["models"]\n'
RARE = """#!/bin/sh
case $1 in
  --version) cat "$0.version" ;;
  models) echo far-only ;;
  *) stty raw -echo; echo ready; exec tee "$0.typed" ;;
esac
"""


@pytest.mark.slow
@pytest.mark.timeout(400)
def test_a_machine_is_handled_from_the_page(project, fleet, visit, monkeypatch):  # noqa: F811
    far, team = fleet.network.host("far"), ScriptedSwarm(project, monkeypatch)
    (program := far.home / "bin/rare").parent.mkdir()
    program.write_text(RARE)
    program.chmod(0o755)
    version, typed = program.with_suffix(".version"), program.with_suffix(".typed")
    version.write_text("rare 4.2")
    project.write(".dao/agents.toml", PROFILE)
    team.up({"lead": {}})
    try:
        fleet.open_room()
        page = visit(fleet.room, **DESKTOP)
        dialog, panel = page.get_by_role("dialog"), page.locator("#panel")
        section = panel.get_by_role("region", name="far", exact=True)

        def click(name, within=panel):
            within.get_by_role("button", name=name, exact=True).first.click()

        click("Panel")
        click("Invite a machine")
        dialog.get_by_label("An address").fill(fleet.network.address)
        click("Invite a machine", dialog)
        _, *joining = shlex.split(dialog.locator("pre").inner_text())
        far.dao(*joining, "--name", "far", status=0)
        click("Close", dialog)
        expect(section).to_contain_text("rare 4.2")
        version.write_text("rare 4.3")
        click("Check the installed CLIs again")
        expect(section).to_contain_text("rare 4.3")

        click("Add an agent")
        dialog.get_by_label("Name").fill("scout")
        dialog.get_by_label("Type").select_option("rare")
        chosen = dialog.get_by_label("Type").locator(":checked")
        expect(chosen).to_have_attribute("label", "rare (not installed)")
        dialog.get_by_label("Machine").select_option("far")
        expect(chosen).to_have_attribute("label", "rare")
        expect(dialog.locator("datalist option")).to_have_attribute("value", "far-only")
        click("Add an agent", dialog)
        told(page, "Added scout.")

        scout = window(page, "scout")
        expect(scout.locator(".note")).to_contain_text("on far")
        scout.focus()
        page.keyboard.press("Enter")
        expect(scout.locator(".xterm-rows")).to_contain_text("ready")
        page.keyboard.type("before,")
        expect(scout.locator(".xterm-rows")).to_contain_text("before,")
        far.cut()
        page.keyboard.type("unnoticed,")
        expect(scout.locator(".terminal-notice")).to_contain_text("The link to far is down")
        page.keyboard.type("noticed,")
        expect(section.locator(".mark")).to_have_text("away")
        far.mend()
        expect(scout.locator(".terminal-notice")).to_be_empty()
        page.keyboard.type("after")
        expect(scout.locator(".xterm-rows")).to_contain_text("after")
        wait_until(lambda: typed.read_text().endswith("before,unnoticed,noticed,after"))

        click("Remove: scout")
        click("Remove", dialog)
        expect(scout).to_have_count(0)
        click("Remove: far")
        click("Remove", dialog)
        told(page, "Removed far.")
        expect(section).to_have_count(0)
        assert fleet.machines() == {}
    finally:
        team.close()
