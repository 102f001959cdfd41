"""A person acts on runs and templates through the page, and the record says so."""

import pytest
from playwright.sync_api import expect

from dao_core import get_proposal
from dao_core.swarm.events import TemplateProposed
from dao_core.workspace import Workspace
from dao_tmux import get_lanes, start_deliberation
from dao_tmux.swarm.templates import list_templates, propose
from tests.support.control import control, swarm_room  # noqa: F401
from tests.support.lanes_repo import Repo, by_lane, request
from tests.support.project import votes, wait_until
from tests.tmux.views.control.test_actions import by_a_person
from tests.tmux.views.control.test_canvas import PHONE, window
from tests.tmux.views.web.conftest import browser  # noqa: F401

expect.set_options(timeout=60_000)


@pytest.fixture
def visit(browser):  # noqa: F811
    """A refusal is logged to the console, so only the script's own errors count."""
    pages, errors = [], []

    def opened(room, **options):
        pages.append(page := browser.new_page(reduced_motion="reduce", **options))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(room.url)
        return page

    yield opened
    for page in pages:
        page.close()
    assert errors == []


def press(page, owner, label):
    """A window that is far away is a card with no buttons, so it is zoomed to first."""
    owner.focus()
    page.keyboard.press("1")
    owner.get_by_role("button", name=label, exact=True).click()
    return page.get_by_role("dialog")


def told(page, text):
    expect(page.locator(".toasts p").last).to_contain_text(text)
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_a_council_and_a_lane_run_are_acted_on_by_mouse(project, control, visit):  # noqa: F811
    repo, hold, mended = Repo(project), project.home / "hold", project.home / "mended"
    repo.sign_in()
    wait = f"[ ! -e {hold} ] || sleep 100"
    seat = f"{wait}; if [ $DAO_ROUND = 0 ]; then echo '<b>Because</b>'; else {votes('for')}; fi"
    project.configure(seats={"critic": seat}, people=[{"id": "Ann", "weight": 5}])
    project.commit()
    project.deliberate("Cache the build")
    worker = by_lane(b=f"{wait}; [ ! -e {mended} ] || {{ mkdir -p b; echo good > b/out; }}")
    run = repo.run(request("b"), worker).run_id
    page = visit(control())

    council = window(page, "Cache the build")
    dialog = press(page, council, "Vote")
    dialog.get_by_label("Why").fill("Too costly.\nAnd <slow>.")
    dialog.get_by_role("button", name="Vote").click()
    expect(dialog.get_by_label("Your vote")).to_have_attribute("aria-invalid", "true")
    dialog.get_by_label("Your vote").select_option("against")
    dialog.get_by_label("Your name").fill("Bob")
    page.keyboard.press("Enter")
    expect(dialog.get_by_label("Your name")).to_have_attribute("aria-invalid", "true")
    expect(dialog.get_by_label("Your vote")).to_have_attribute("aria-invalid", "false")
    expect(dialog.get_by_label("Why")).to_have_value("Too costly.\nAnd <slow>.")
    dialog.get_by_label("Your name").fill("Ann")
    page.keyboard.press("Enter")
    told(page, "Proposal 1 is rejected.")
    expect(council.locator(".label")).to_have_text("rejected")

    press(page, council, "Show the seats")
    told(page, "Shown.")
    press(page, window(page, "critic"), "Ask").get_by_label("Your question").fill("Why?")
    page.keyboard.press("Control+Enter")
    expect(dialog.locator("pre")).to_have_text("<b>Because</b>")
    page.keyboard.press("Escape")
    expect(window(page, "critic")).to_be_focused()

    hold.touch()
    start_deliberation(1, fresh=True, work_dir=project.root)
    wait_until(project.processes)
    press(page, council, "Cancel").get_by_role("button", name="Cancel").click()
    told(page, "Cancelled.")
    assert (get_proposal(1, work_dir=project.root).status, project.processes()) == ("open", [])
    asked = ["vote.cast", "question.asked", "question.ended", "run.cancelled"]
    assert by_a_person(project, 1) == asked

    lanes, lane = window(page, "Make all good"), window(page, "b")
    press(page, lanes, "Show the lanes")
    told(page, "Shown.")
    press(page, lane, "Retry").get_by_role("button", name="Retry").click()
    told(page, "b is being tried again.")
    press(page, lanes, "Cancel").get_by_role("button", name="Cancel").click()
    expect(lanes.locator(".label")).to_have_text("cancelled")
    expect(dialog).to_have_count(0)

    hold.rename(mended)
    press(page, lane, "Retry").get_by_label("What the worker").fill("Write <b>/out.")
    page.keyboard.press("Control+Enter")
    expect(dialog).to_have_count(0)
    press(page, lanes, "Merge").get_by_role("button", name="Merge").click()
    expect(page.get_by_text("Merged 1 lane into main.")).to_be_visible()
    assert project.read("b/out") == "good\n"
    assert get_lanes(run, work_dir=project.root).status == "finished"
    assert any("Write <b>/out." in p.read_text() for p in repo.record(run).rglob("prompt.md"))
    assert {"lane.reopened", "run.cancelled", "merge.finished"} <= set(by_a_person(project, run))


def test_templates_and_an_agent_are_handled_on_a_phone(project, swarm_room, visit):  # noqa: F811
    for name in ("good", "bad", "late"):
        asked = TemplateProposed(name=name, by="lead", agent="claude", prompt="Plan")
        propose(swarm_room.team.instance, asked)
    page = visit(swarm_room, **PHONE)
    dialog = page.get_by_role("dialog")

    def tap(name, within=page):
        within.get_by_role("button", name=name, exact=True).tap()

    tap("Panel (3 proposed)")
    tap("Accept: good")
    expect(dialog.get_by_label("First instruction")).to_have_value("Plan")
    dialog.get_by_label("First instruction").fill("Plan, then test")
    tap("Accept", dialog)
    told(page, "Accepted good.")
    tap("Decline: bad")
    tap("Decline", dialog)
    told(page, "Declined bad.")

    tap("Accept: late")
    dialog.get_by_label("Model").fill("opus")
    swarm_room.team.dao("templates", "decline", "late")
    expect(page.locator(".panel-toggle")).to_have_text("Panel")
    tap("Accept", dialog)
    expect(dialog.locator(".refusal", has_text="late")).to_be_visible()
    expect(dialog.get_by_label("Model")).to_have_value("opus")
    tap("Close", dialog)
    expect(page.get_by_role("list", name="Proposed templates")).to_have_count(0)
    expect(page.get_by_role("list", name="Templates")).to_contain_text("Plan, then test")
    kept = [(t.name, t.prompt) for t in list_templates(Workspace(project.root))]
    assert kept == [("good", "Plan, then test")]
    assert by_a_person(project, "team").count("template.decided") == 2

    tap("Send a message: dev")
    dialog.get_by_label("Message").fill("Hello")
    tap("Send a message", dialog)
    told(page, "dev gets it")
    assert "Hello" in swarm_room.team.prompts("dev", 1)[0]
    tap("Stop: dev")
    tap("Stop", dialog)
    told(page, "Ended dev.")
    tap("Start again: dev")
    tap("Start again", dialog)
    wait_until(lambda: swarm_room.team.instance.agent_state("dev").is_running)
    expect(dialog.locator("form")).to_have_count(0)
