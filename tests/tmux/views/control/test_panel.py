"""The panel and the dialog, at a phone's width and by keyboard alone."""

from playwright.sync_api import expect

from dao_core.swarm.events import TemplateProposed
from dao_tmux.swarm.templates import propose
from tests.support.control import swarm_room  # noqa: F401
from tests.support.lanes_repo import Repo, request
from tests.tmux.views.web.conftest import browser  # noqa: F401

PHONE = {"width": 360, "height": 740}


def test_the_panel_and_its_dialogs(project, swarm_room, browser):  # noqa: F811
    team, page, errors = swarm_room.team, browser.new_page(viewport=PHONE), []
    page.on("pageerror", lambda error: errors.append(error))
    page.set_default_timeout(30_000)
    panel, dialog, keys = page.locator(".panel-body"), page.get_by_role("dialog"), page.keyboard
    asked = TemplateProposed(name="tester", by="lead", agent="claude", prompt="<i>Test</i> it")
    propose(team.instance, asked)

    def press(name):
        """Tabs to a button of the panel, which must be within the keyboard's reach."""
        button = panel.get_by_role("button", name=name)
        expect(button).to_be_visible(timeout=30_000)
        for _ in range(80):
            if button.evaluate("button => button === document.activeElement"):
                keys.press("Enter")
                return button
            keys.press("Tab")
        raise AssertionError(f"Tab never comes to {name}")

    def fits(part):
        return part.evaluate(
            "e => e.scrollWidth <= e.clientWidth && e.getBoundingClientRect().right <= innerWidth"
        )

    page.goto(swarm_room.url)
    expect(page.locator(".panel-toggle")).to_have_text("Panel (1 proposed)", timeout=30_000)
    keys.press("p")
    expect(panel).to_contain_text("<i>Test</i> it")
    missing = panel.locator(".missing").filter(has_text="grok")
    expect(missing).to_contain_text("not installed", timeout=30_000)
    assert fits(panel)

    opener = press("Make a template")
    keys.type("not a name")
    keys.press("Tab")
    keys.type("claude")
    keys.press("Tab")
    model, name = dialog.get_by_label("Model"), dialog.get_by_label("Name")
    assert "opus" in model.evaluate("input => [...input.list.options].map(o => o.value)")
    keys.type("a-model-of-my-own\n")
    expect(name).to_have_attribute("aria-invalid", "true", timeout=30_000)
    expect(name).to_be_focused()
    expect(dialog.locator(".field").first).to_contain_text("letters, digits")
    expect(name).to_have_value("not a name")
    expect(model).to_have_value("a-model-of-my-own")
    assert fits(dialog)
    keys.press("Control+a")
    keys.type("mine\n")
    expect(panel).to_contain_text("claude · a-model-of-my-own", timeout=30_000)
    expect(opener).to_be_focused()

    press("Stop: dev")
    expect(dialog.get_by_role("button", name="Close")).to_be_focused()
    keys.press("Escape")
    expect(dialog).to_have_count(0)
    expect(panel).to_be_visible()
    assert team.instance.agent_state("dev").is_running

    Repo(project).run(request("a"), "mkdir -p a; echo '<b>good</b>' > a/out")
    press("Read the diff")
    expect(dialog.locator(".added").last).to_have_text("+<b>good</b>", timeout=30_000)
    assert fits(dialog)
    keys.press("Escape")
    keys.press("Escape")
    expect(panel).to_be_hidden()
    expect(page.locator(".panel-toggle")).to_be_focused()

    keys.press("Enter")
    press("dev idle")
    expect(panel).to_be_hidden()
    window = page.locator(".window").filter(has=page.get_by_role("heading", name="dev"))
    expect(window).to_be_in_viewport(ratio=0.9)

    page.goto(f"{swarm_room.origin}/swarm/team")
    page.get_by_text("What you can do").press("Enter")
    expect(page.locator("#commands")).to_contain_text("dao swarm send --to dev --queue MESSAGE")
    assert errors == []
