"""A phone that comes to a room which was last used on a larger screen."""

from contextlib import closing

from playwright.sync_api import expect

from tests.support.control import swarm_room  # noqa: F401
from tests.tmux.views.web.conftest import browser  # noqa: F401

PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True, "is_mobile": True}
KEPT = {"x": 0, "y": 0, "scale": 1}


def test_nothing_that_it_needs_is_out_of_sight(swarm_room, browser):  # noqa: F811
    ids = [w["id"] for w in swarm_room.room(lambda room: len(room["windows"]) == 3)["windows"]]
    row = {id: {"x": 900 * n, "y": 0, "width": 680, "height": 440} for n, id in enumerate(ids)}
    layout = {"windows": row, "view": KEPT}
    assert swarm_room.request("PUT", "/control/layout", layout)[0] < 300
    swarm_room.room(lambda room: room["layout"] == layout)
    with closing(browser.new_page(**PHONE, reduced_motion="reduce")) as page:
        page.goto(swarm_room.url)
        expect(page.locator(".window")).to_have_count(3, timeout=60_000)
        for window in page.locator(".window").all():
            expect(window).to_be_in_viewport(ratio=0.99)
            assert window.bounding_box()["width"] > PHONE["viewport"]["width"] / 2

        page.get_by_role("button", name="Panel").tap()
        page.locator("#panel").get_by_role("button", name="Add an agent").first.tap()
        submit = page.get_by_role("dialog").get_by_role("button", name="Add an agent")
        expect(submit).to_be_in_viewport(ratio=0.99)
    assert swarm_room.room()["layout"] == layout
