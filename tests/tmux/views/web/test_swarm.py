import re

from playwright.sync_api import expect

from tests.support.project import wait_until
from tests.tmux.swarm.test_children import tools
from tests.tmux.views.terminal.test_swarm import PANES

expect.set_options(timeout=60_000)

HOSTILE = '<img src=x onerror="window.ran = 1"><script>window.ran = 1</script>'


def url_of(project, *arguments):
    return project.spawn(*arguments).stdout.readline().strip()


def test_a_swarm_is_followed_as_it_grows_and_after_it_is_down(team, page):
    project, hold = team.project, team.file("dev", "hold")
    hold.touch()
    team.script("lead", f'<swarm-send to="dev">{HOSTILE}</swarm-send>')
    team.script("dev", '<swarm-send to="lead" reply-to="{id}">Built</swarm-send>')
    dev = {"can_talk_to": ["lead"], "env": {"TUI_HOLD": str(hold)}}
    team.configure({"lead": {"can_talk_to": ["dev"]}, "dev": dev}, max_reply_reminders=0)
    assert "never up" in team.dao("view", status=2).stderr
    team.up()
    panes = project.tmux(*PANES)

    page.goto(url_of(project, "view"))
    expect(page.locator("h1")).to_have_text("team")
    screen = page.locator("[data-seat=dev] .xterm-rows")
    expect(screen).to_contain_text("A scripted agent")
    page.locator("[data-seat=dev] textarea").press_sequentially("zzz")
    team.send("lead", "Plan it")
    expect(screen).to_contain_text("<script>")
    team.send("dev", f"Then {HOSTILE}")
    tools(team, "dev").set_status(HOSTILE)
    row = page.locator("#agents tbody tr").nth(1).locator("th, td")
    expect(row).to_have_text(["dev", re.compile(r"^busy since \d"), "1", "lead", HOSTILE])
    expect(page.locator("[data-seat=dev] .byline")).to_contain_text("1 queued")
    expect(page.locator("#queues li")).to_have_text(f"user: Then {HOSTILE}")
    expect(page.locator(".edge.lost")).to_have_text("user to dev: 1 message")
    assert project.tmux(*PANES) == panes
    assert "zzz" not in project.tmux("capture-pane", "-p", "-t", "=dev:")

    tools(team, "lead").spawn_agent("kid")
    expect(page.locator("[data-seat=kid] .xterm-rows")).to_contain_text("A scripted agent")
    expect(screen).to_contain_text("<script>")
    hold.unlink()
    wait_until(lambda: len(team.events("agent.replied")) == 4)
    expect(page.locator("#queues")).to_have_count(0)
    team.dao("down")
    expect(page.locator("#verdict")).to_have_text("down")

    page.goto(url_of(project, "swarm", "view"))
    expect(screen).to_contain_text("its last replyNoted.")
    expect(page.locator(".thread .prose")).to_contain_text(["Plan it", HOSTILE, "Built"])
    expect(page.locator(".graph text")).to_have_text(["user", "lead", "dev", "kid"])
    page.locator("[id='dev/turn-1'] summary").click()
    expect(page.locator("[id='dev/turn-1'] pre")).to_have_text(f"[from lead] {HOSTILE}")
    assert page.locator("main img, main script").count() == 0
    assert page.evaluate("window.ran") is None
    page.set_viewport_size({"width": 360, "height": 1600})
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    page.locator(".wordmark").click()
    expect(page.locator("#all-swarm .rows a")).to_contain_text("3 down · 4 messages")
    assert "/?token" in url_of(project, "view")
    assert "/swarm/team?token" in url_of(project, "view", "team")


def test_a_swarm_whose_tmux_server_has_gone_is_not_shown_as_running(team, page):
    team.up({"lead": {}})
    page.goto(url_of(team.project, "swarm", "view"))
    expect(page.locator("#verdict")).to_have_text("running")
    team.kill_router()
    expect(page.locator(".notice")).to_contain_text("No router is running")
    team.project.tmux("kill-server")
    expect(page.locator("#verdict")).to_have_text("down")
    expect(page.locator("[data-seat=lead] .byline")).to_contain_text("exited")
