import json
from contextlib import contextmanager
from itertools import combinations

import pytest
from playwright.sync_api import expect

from tests.support.control import control, swarm_room  # noqa: F401
from tests.support.project import wait_until
from tests.tmux.views.web.conftest import browser  # noqa: F401

expect.set_options(timeout=60_000)

DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True, "is_mobile": True}
PLACES = """windows => Object.fromEntries(windows.map(w => [w.dataset.id,
    {x: w.offsetLeft, y: w.offsetTop, width: w.offsetWidth, height: w.offsetHeight}]))"""
PLACE_OF_WORD = """(rows, word) => {
    const spans = [...rows.querySelectorAll("span")];
    const text = spans.find(s => s.innerText.includes(word))?.firstChild;
    if (!text) return null;
    const range = document.createRange(), start = text.data.indexOf(word);
    range.setStart(text, start);
    range.setEnd(text, start + word.length);
    return range.getBoundingClientRect().toJSON();
}"""


@pytest.fixture
def tab(browser):  # noqa: F811
    @contextmanager
    def opened(**options):
        errors = []
        with browser.new_context(reduced_motion="reduce", **options) as context:
            page = context.new_page()
            page.on("console", lambda line: line.type == "error" and errors.append(line.text))
            page.on("pageerror", lambda error: errors.append(error))
            yield page
        assert errors == []

    return opened


def window(page, title):
    return page.locator(".window", has=page.get_by_role("heading", name=title, exact=True))


def places(page):
    return page.locator(".window").evaluate_all(PLACES)


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(page, start, right, down):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(start[0] + right, start[1] + down, steps=2)
    page.mouse.up()


def overlap(a, b):
    return all(
        a[start] < b[start] + b[size] and b[start] < a[start] + a[size]
        for start, size in (("x", "width"), ("y", "height"))
    )


def test_a_swarm_is_run_by_mouse_by_keyboard_and_by_touch(swarm_room, tab):  # noqa: F811
    with tab(**DESKTOP, permissions=["clipboard-read"]) as page:
        page.goto(swarm_room.url)
        by_keyboard(page, swarm_room.team)
        by_mouse(page, swarm_room)
        page.keyboard.press("Control+]")
        page.keyboard.press("Shift+ArrowDown")
        kept = places(page)
        page.goto("about:blank")  # It leaves before the pause after which a change is saved.
        swarm_room.room(lambda room: room["layout"]["windows"] == kept)
    with tab(**PHONE, color_scheme="dark") as page:
        page.goto(swarm_room.url)
        by_touch(page)
    assert swarm_room.room()["layout"]["windows"] == kept


def by_keyboard(page, team):
    lead, press = window(page, "lead"), page.keyboard.press
    expect(lead.locator(".label")).to_have_text("idle")
    assert "token" not in page.url
    press("]")
    press("]")
    expect(lead).to_be_focused()
    id = lead.get_attribute("data-id")
    before = places(page)[id]
    press("Shift+ArrowUp")
    press("Alt+Shift+ArrowLeft")
    assert places(page)[id] == before | {"y": before["y"] - 32, "width": before["width"] - 32}

    press("Enter")
    expect(lead.locator(".xterm-rows")).to_contain_text("A scripted agent")
    page.keyboard.type("n0-]m\n")  # Each is a key of the canvas too.
    assert team.prompts("lead", 1) == ["n0-]m"]
    expect(page.locator("#scale")).to_have_text("100%")
    press("Control+]")
    press("Tab")
    expect(lead.locator(".actions button").first).to_be_focused()
    for _ in range(3):
        press("-")
    expect(page.locator(".xterm")).to_have_count(0)
    expect(lead.locator(".preview")).to_contain_text("Noted.")
    expect(lead).to_be_focused()

    team.send("dev", "<b>Look</b> again", sender="lead")
    expect(page.locator(".arc p", has_text="Look")).to_have_text("lead → dev<b>Look</b> again")
    press("m")
    expect(page.locator("#messages li", has_text="Look")).to_be_visible()
    press("Escape")
    press("1")


def copied(page, window, word):
    """Drags across a word of the terminal, copies, and returns what the clipboard has."""
    box = window.locator(".xterm-rows").evaluate(PLACE_OF_WORD, word)
    if not box:
        return None
    drag(page, (box["left"], box["top"] + box["height"] / 2), box["width"], 0)
    # Ctrl+C would interrupt the agent if the selection were gone.
    page.evaluate("document.execCommand('copy')")
    return page.evaluate("navigator.clipboard.readText()")


def by_mouse(page, room):
    lead = window(page, "lead")
    page.get_by_role("button", name="Zoom out").click()
    expect(page.locator("#scale")).to_have_text("80%")
    # A terminal that has just opened is drawn afresh at its new size, which drops a selection.
    wait_until(lambda: copied(page, lead, "Noted") == "Noted")

    id = lead.get_attribute("data-id")
    before = places(page)[id]
    drag(page, middle(lead.locator("h2")), 40, -80)
    drag(page, middle(lead.locator(".grip")), -80, 8)
    changes = {"x": 50, "y": -100, "width": -100, "height": 10}
    moved = {key: before[key] + change for key, change in changes.items()}
    assert places(page)[id] == moved

    x, y = middle(lead.locator("h2"))
    page.mouse.move(x, y)
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.keyboard.up("Control")
    expect(page.locator("#scale")).to_have_text("99%")
    assert middle(lead.locator("h2")) == pytest.approx((x, y), abs=1)
    page.mouse.wheel(30, 0)
    room.room(lambda room: room["layout"]["windows"].get(id) == moved)
    assert middle(lead.locator("h2")) == pytest.approx((x - 30, y), abs=1)


def by_touch(page):
    dev = window(page, "dev")
    page.get_by_role("button", name="Fit all").tap()
    expect(page.locator(".xterm")).to_have_count(0)
    dev.tap()
    expect(dev.locator(".xterm-rows")).to_contain_text("Noted.")
    expect(page.locator("#scale")).to_have_text("100%")
    assert dev.bounding_box()["width"] == 363
    assert page.evaluate("document.documentElement.scrollWidth") == 375

    fingers = page.context.new_cdp_session(page)
    for phase, apart in (
        ("touchStart", 100),
        ("touchMove", 70),
        ("touchMove", 40),
        ("touchEnd", 0),
    ):
        points = [{"x": 187 + side * apart, "y": 300, "id": side + 1} for side in (-1, 1) if apart]
        fingers.send("Input.dispatchTouchEvent", {"type": phase, "touchPoints": points})
    expect(page.locator("#scale")).to_have_text("40%")
    expect(page.locator(".xterm, .filling")).to_have_count(0)


def seat(group, name, *, waiting_since=None):
    label, cause = ("waiting", "Allow rm?") if waiting_since else ("idle", "")
    return {
        "id": f"{group}/{name}",
        "workspace": "w",
        "group": group,
        "kind": "seat",
        "title": name,
        "note": "",
        "state": {"label": label, "tone": "warning", "since": waiting_since, "cause": cause},
        "needsYou": bool(waiting_since),
        "terminal": None,
        "preview": [],
        "page": f"/{group}",
        "actions": [],
    }


def test_an_empty_room_fills_by_group_and_says_who_needs_you(control, tab):  # noqa: F811
    served = control()
    empty, sockets = served.room(), []
    with tab(**DESKTOP) as page:
        page.clock.set_fixed_time(10_000)
        page.route_web_socket(
            "**/control/room", lambda ws: (sockets.append(ws), ws.send(json.dumps(empty)))
        )
        page.goto(served.url)
        expect(page.get_by_text("dao swarm add")).to_be_visible()

        def show(windows):
            sockets[0].send(json.dumps(empty | {"windows": windows}))
            expect(page.locator(".window")).to_have_count(len(windows))
            return places(page)

        first = [seat(group, f"{group}{number}") for group in "abc" for number in range(5)]
        before = show(first)
        expect(page.get_by_text("dao swarm add")).to_be_hidden()
        late = [seat("a", "ann", waiting_since=9_880), seat("d", "bob", waiting_since=2_000)]
        after = show(first + late)
        assert before.items() <= after.items()
        assert not any(overlap(*pair) for pair in combinations(after.values(), 2))
        trays = [tray.bounding_box() for tray in page.locator(".group").all()]
        assert len(trays) == 4 and not any(overlap(*pair) for pair in combinations(trays, 2))

        expect(page).to_have_title("(2) bob and 1 more need you · dao")
        for name, waited in (("bob", "2h 13m"), ("ann", "2m")):
            page.keyboard.press("n")
            expect(window(page, name)).to_be_focused()
            expect(window(page, name)).to_be_in_viewport(ratio=1)
            expect(window(page, name).locator(".state")).to_have_text(f"waiting {waited}")
        expect(window(page, "ann").locator(".cause")).to_have_text("Allow rm?")
        expect(window(page, "ann").get_by_role("link")).to_have_attribute("href", "/a")

        show(first)
        expect(page).to_have_title("Control room · dao")
        expect(page.locator("#canvas")).to_be_focused()
        assert show(first + late[::-1]) == after

        # News that never pauses must not put off the saving of a move.
        window(page, "ann").press("Shift+ArrowDown")
        moved = places(page)
        assert moved != after
        wait_until(lambda: show(first + late) == served.room()["layout"]["windows"] == moved)
