from playwright.sync_api import expect

from tests.support.lane_request import WRITE, gate, request_on, start
from tests.support.lanes_repo import Repo, request

expect.set_options(timeout=60_000)

HOSTILE = '<img src=x onerror="window.ran = 1"><script>window.ran = 1</script>'


def test_a_long_lane_id_leaves_a_phone_a_table_that_can_be_read(project, page):
    run = Repo(project).run(request("a", "x" * 60))
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(project.spawn("view", run.run_id).stdout.readline().strip())
    row = page.locator("#lanes tbody tr").last
    assert row.locator(".name").bounding_box()["width"] > 70
    reason = row.locator("td").last.bounding_box()
    assert reason["width"] > 100 and reason["x"] + reason["width"] <= 360
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_lane_run_is_followed_to_its_end_and_its_text_stays_text(project, page):
    request_on(project, "a", "b", objective=HOSTILE)
    spoil = f"echo '{HOSTILE}' | tee b.txt > '<img src=x>'"
    script = f"echo working; {gate(project)}; if [ $DAO_LANE = b ]; then {spoil}; else {WRITE}; fi"
    start(project, script)

    page.goto(project.spawn("lanes", "view").stdout.readline().strip())
    expect(page.locator("h1")).to_have_text(HOSTILE)
    expect(page.locator("[data-seat=b] .xterm-rows")).to_have_text("working")
    expect(page.locator("#head")).to_contain_text("2 running")
    project.write("../go", "")

    expect(page.locator("#verdict")).to_have_text("red")
    expect(page.locator("[data-seat=b] .byline")).to_contain_text("attempt 2, worker")
    cells = page.locator("#lanes tbody tr").nth(1).locator("th, td")
    expect(cells).to_contain_text(["b", "red", "1", "2", "changed outside its scope: <img src=x>"])
    expect(page.locator("#lanes .totals")).to_contain_text("there is one green branch")
    for turn in ("b/attempt-1/check-1", "b/attempt-2/worker-1"):
        page.locator(f"[id='{turn}'] summary").click()
        expect(page.locator(f"[id='{turn}']")).to_contain_text(f"found {HOSTILE}"[:20])
    assert page.locator("main img, main script").count() == 0
    assert page.evaluate("window.ran") is None

    page.locator(".wordmark").click()
    expect(page.locator("#all-lanes .rows b")).to_have_text(HOSTILE)
    expect(page.locator("#all-lanes .rows small")).to_contain_text("1 green, 1 red")
