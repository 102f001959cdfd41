from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.support.project import ballot, votes

expect.set_options(timeout=60_000)

HOSTILE = """<script>window.ran = 1</script><img src=x onerror="window.ran = 1">
[click](javascript:window.ran=1) ![pixel](http://127.0.0.1:9/pixel.png) [local](/events)
\x1b[38;2;255;0;0mred\x1b[0m \x1b]8;;javascript:1\x07link\x1b]8;;\x07 \x1b]0;title\x07

| a |
|--:|
| b |
"""


def view(project, *arguments):
    return project.spawn("view", *arguments).stdout.readline().strip()


def after(name):
    return f"until [ -e {name} ]; do sleep 0.05; done"


def test_a_run_is_followed_from_the_list_through_a_reload_to_its_verdict(project, page):
    letter = "echo '<swarm-send to=\"critic\">Look again</swarm-send>'"
    first = f"echo opening; {after('more')}; echo further; {after('end')}; {votes('against')}"
    critic = f"if [ $DAO_ROUND = 1 ]; then {first}; else {votes('for')}; fi"
    project.configure(seats={"architect": f"{votes('for')}; {letter}", "critic": critic})
    page.goto(view(project))
    expect(page.get_by_text("Nothing yet")).to_be_visible()
    assert "token" not in page.url

    run = project.spawn("deliberate", "Cache the build")
    page.get_by_role("link", name="Cache the build").press("Enter")
    screen = page.locator("[data-seat=critic] .xterm-rows")
    expect(screen).to_have_text("opening")
    expect(page.locator("#head")).to_contain_text("1 of 2 seats answered")

    page.reload()
    expect(screen).to_have_text("opening")
    project.write("more", "")
    expect(screen).to_have_text("openingfurther")
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")  # It connects anew.
    page.locator("[data-seat=critic] textarea").press("Tab")
    expect(page.locator("[data-seat=critic] textarea")).not_to_be_focused()
    turn = page.locator("[id='run-1/round-1/critic/attempt-1']")
    turn.locator("summary").press("Enter")
    expect(turn.locator("pre")).to_be_visible()
    expect(screen).to_have_text("openingfurther")

    project.write("end", "")
    expect(page.locator("#verdict")).to_have_text("approved")
    expect(page.locator("#votes .moved .mark")).to_have_text(["for", "against"])
    expect(page.locator(".thread")).to_have_count(2)
    expect(page.locator(".turn")).to_have_count(4)
    expect(turn.locator(".prose")).to_contain_text("further")
    assert turn.locator("pre").text_content() == project.prompt("critic")
    expect(screen).not_to_contain_text("opening")
    assert run.wait() == 0


def test_a_page_outlives_its_server_and_follows_an_amendment(project, decide, browser):
    decide(lambda *turn: ballot("against"))
    server = project.spawn("view", 1)
    with browser.new_context() as tabs:  # Not `page`: a lost connection is logged as an error.
        page = tabs.new_page()
        page.goto(server.stdout.readline().strip())
        expect(page.locator("#connection")).to_have_text("Following")
        server.terminate()
        server.wait()
        project.dao("amend", 1, "--title", "Better", status=0)
        url = view(project, "--port", urlsplit(page.url).port)
        expect(page.locator("#connection")).to_contain_text("open the URL")
        tabs.request.get(url)
        expect(page).to_have_title("Better · dao")
        expect(page.locator(".tile")).to_have_count(0)


def test_a_hostile_reply_stays_text_on_the_page_and_in_the_report(project, decide, page):
    reply = ballot("for", HOSTILE, f'<swarm-send to="critic">{HOSTILE}</swarm-send>\n{HOSTILE}')
    decide(lambda *turn: reply, title="<b>Bold</b>", description=HOSTILE)
    project.dao("report", 1, "-o", "report.html", status=0)
    served, report = view(project, 1), (project.root / "report.html").as_uri()
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    for url in (report, served):
        page.goto(url)
        if url == served:
            page.locator("[data-seat=critic] textarea").press("PageUp")
            expect(page.locator("[data-seat=critic] .xterm-rows")).to_contain_text("red link")
        page.locator(".turn summary").first.click()
        expect(page.locator(".turn .prose").first).to_contain_text("<script>window.ran = 1")
        expect(page.locator("h1")).to_have_text("<b>Bold</b>")
        expect(page.locator("main img, main script, .prose a")).to_have_count(0)
        assert page.evaluate("window.ran") is None
        page.set_viewport_size({"width": 360, "height": 1600})
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.set_viewport_size({"width": 1280, "height": 1200})
    assert [url for url in asked if not url.startswith(served.split("/proposal")[0])] == [report]


def test_many_seats_are_paged_and_a_huge_reply_is_not_loaded_unasked(project, decide, page):
    huge = "A line of analysis.\n" * 20_000 + ballot("for", "The very end.")
    seats = [f"s{n}" for n in range(10)]
    decide(lambda seat, *turn: huge if seat == "s9" else ballot("for"), seats=seats)
    page.goto(view(project, 1))
    expect(page.locator(".tile")).to_have_count(9)
    assert "A line of analysis" not in page.content()
    page.get_by_role("button", name="Next seats").click()
    expect(page.locator(".tile")).to_have_count(1)
    page.locator("[data-seat=s9]").scroll_into_view_if_needed()
    expect(page.locator("[data-seat=s9] .xterm-rows")).to_contain_text("The very end.")


def test_a_phone_shows_seven_seats_and_three_people_and_text_as_written(project, decide, page):
    code, names = (
        "pkg/__init__.py, build/* and dist/*, \\d+\\.\\d+\n- old\n+ new",
        ["ann", "bo", "cy"],
    )
    decide(lambda *turn: ballot("for", code), seats="abcdefg")
    people = [{"id": name, "weight": 1} for name in names]
    project.configure("true", seats={seat: {} for seat in "abcdefg"}, people=people)
    for name in names:
        project.dao("vote", 1, "--position", "for", "--reasoning", "Fine.", "--by", name, status=0)
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(view(project, 1))
    expect(page.locator(".votes .name")).to_have_text([*"abcdefg", *names])
    fits = "e => e.scrollHeight <= e.clientHeight && e.scrollWidth <= e.clientWidth"
    assert page.locator("#votes-scroll").evaluate(fits)
    assert page.locator("#ballots .prose").first.inner_text().strip() == code


def test_a_phone_shows_every_final_vote_and_leads_to_what_is_cut(project, decide, browser):
    options = [f"Keep the cache in the database, {how}" for how in ("in one table", "by tenant")]
    lines = "".join(f"Line {n}.\n" for n in range(400))

    def script(seat, round, *turn):
        first, second = options[:: 1 if round > 1 or seat < "s3" else -1]
        return f"## Ranking\n1. {first}\n2. {second}\n\n## Reasoning\n{lines}The very end."

    decide(script, seats=["a-seat-" * 8 + "long", *(f"s{n}" for n in range(9))], options=options)
    with browser.new_context(viewport={"width": 360, "height": 740}, has_touch=True) as phone:
        page = phone.new_page()
        page.goto(view(project, 1))
        assert page.locator("#votes-scroll").evaluate("e => e.scrollHeight <= e.clientHeight")
        finals = page.locator(".votes td:first-of-type .mark")
        expect(finals).to_have_text([f"1. {options[0]}"] * 10)
        assert finals.last.evaluate("e => e.getBoundingClientRect().right") < 360
        assert 70 < page.locator(".votes .name").first.bounding_box()["width"] < 120

        tile = page.locator("[data-seat=s1] .screen")
        tile.evaluate("e => e.scrollIntoView({block: 'center'})")
        expect(tile).to_contain_text("The very end.")
        top, touch = page.evaluate("scrollY"), phone.new_cdp_session(page)
        y = tile.bounding_box()["y"]
        for step, down in (("Start", 20), ("Move", 60), ("Move", 100), ("Move", 160), ("End", 0)):
            points = [{"x": 150, "y": y + down}] if down else []
            touch.send("Input.dispatchTouchEvent", {"type": f"touch{step}", "touchPoints": points})
        expect(tile).not_to_contain_text("The very end.")
        assert page.evaluate("scrollY") == top

        expect(page.locator("#ballots")).not_to_contain_text("The very end.")
        page.get_by_role("link", name="Show all").first.click()
        expect(page.locator("#ballots")).to_contain_text("The very end.")
