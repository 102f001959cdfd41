"""The page of a review that findings decide."""

from playwright.sync_api import expect

from tests.support.reviewing import reports
from tests.support.shop import SHELL, change_shop
from tests.tmux.views.web.test_browser import after, view


def test_each_finding_stands_beside_its_lines_on_the_page_and_in_the_report(project, page):
    change_shop(project)
    worst, shell, *_ = project.json("review", status=1)["findings"]
    project.dao("dismiss", shell["id"], "--reason", "<b>Ours</b>", "--by", "Ann", status=0)
    assert "Ann dismissed" in project.dao("findings", status=0).stdout
    project.dao("report", 1, "-o", project.home / "report.html", status=0)
    page.set_viewport_size({"width": 360, "height": 800})
    for url in (view(project, 1), (project.home / "report.html").as_uri()):
        page.goto(url)
        expect(page.locator("#head .notice")).to_contain_text(["Ann dismissed"])
        expect(page.locator("#head")).to_contain_text("<b>Ours</b>")
        expect(page.locator("#tally, #votes")).to_have_count(0)
        first = page.locator(".account").first
        expect(first).to_have_id(worst["id"])
        expect(first.locator(".meant")).to_contain_text("* percent_off / 100")
        expect(first.locator(".listing-of .added")).to_contain_text("100 - percent_off")
        expect(page.locator(".pointer").first).to_have_attribute("href", f"#{worst['id']}")
        expect(first.locator(f".excerpt a[href='#at-{worst['id']}']")).to_be_visible()
        expect(page.locator(".pointer").first).to_have_id(f"at-{worst['id']}")
        refuted = page.get_by_text("never imported by pkg/__init__.py").first
        expect(refuted).to_be_hidden()
        page.get_by_text("Refuted (1)").click()
        expect(refuted).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_running_review_waits_only_for_the_seats_that_it_asked(project, page):
    (found := project.home / "found").write_text(reports(SHELL))
    (clean := project.home / "clean").write_text(reports())
    slow = f"[ $DAO_ROUND = 1 ] || {after(project.home / 'go')}; cat {clean}"
    finder = f"{after(project.home / 'find')}; cat {found}"
    project.configure(seats={"finder": finder, "slow": slow}, review={})
    project.commit()
    for name in ("a.py", "b.py", "c.py", "shop.py"):  # So many files are folded at first.
        project.write(name, "x = 1\n" * 20)
    page.goto(view(project))
    run = project.spawn("review", "--title", "Shop")
    page.get_by_role("link", name="Shop").click()
    expect(page.locator("#diff details:not([open])")).to_have_count(4)
    (project.home / "find").touch()
    expect(page.locator("#head")).to_contain_text("Examine: waiting for slow.")
    cells = ["reported 1 finding", "not asked", "found nothing", "thinking"]
    expect(page.locator("#seats .mark")).to_have_text(cells)
    expect(page.locator(".account")).to_contain_text("unsettled")
    expect(page.locator(".pointer")).to_be_visible()
    clock = page.locator("#timeline tr", has_text="still running")
    expect(clock).not_to_have_text(clock.text_content())
    assert project.json("status")["running"][0]["seats"] == ["slow"]
    (project.home / "go").touch()
    assert run.wait() == 3
    expect(page.locator("#head")).to_contain_text("To settle it: dao ")
