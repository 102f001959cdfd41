"""A terminal in the real control room: in Chromium, and when the server is killed."""

import re
from contextlib import closing
from urllib.parse import urlencode

import psutil
from playwright.sync_api import expect

from tests.support.control import swarm_room  # noqa: F401
from tests.support.project import wait_until
from tests.support.terminals import TerminalClient
from tests.tmux.views.web.conftest import browser  # noqa: F401

PROGRAM = r"""
stty raw -echo opost; seq 300
printf '\033[?2004h\033[38;2;255;128;0mamber\033[m\n'
head -c 1 > /dev/null
printf '\033[c\033[>c\033[6n\033]11;?\007\033]52;c;eA==\007'
printf '\033]8;;http://127.0.0.1:9\007link\033]8;;\007\n'
exec cat > typed
"""
NOTE_SOCKETS = """window.sockets = []; window.sent = [];
window.WebSocket = class extends WebSocket {
  constructor(...given) { super(...given); if (this.url.includes("terminal")) sockets.push(this); }
  send(frame) { sent.push(JSON.parse(frame)); super.send(frame); }
};"""
PASTE = """(field, text) => {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  field.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
}"""
PASTE_ONCE_CLOSED = f"""(field, text) => sockets.findLast(({{ url }}) => url.includes("lead"))
  .addEventListener("close", () => ({PASTE})(field, text))"""
TYPE_AND_CLOSE = """async (windowId) => {
  const { linkTerminal } = await import("/static/control/terminal-link.js");
  const link = linkTerminal(windowId, { onNotice() {} });
  link.press("echo ");
  link.paste("half");
  link.close();
}"""


def run_in_lead(room, script):
    pane = room.team.instance.panes()["lead"].id
    room.project.run("tmux", "respawn-pane", "-k", "-c", room.project.root, "-t", pane, script)
    return pane


def test_a_terminal_is_used_by_keyboard_and_by_touch(swarm_room, browser):  # noqa: F811
    project, errors = swarm_room.project, []
    pane = run_in_lead(swarm_room, PROGRAM)
    options = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
    with closing(browser.new_page(**options)) as page:
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda line: line.type == "error" and errors.append(line.text))
        page.add_init_script(NOTE_SOCKETS)
        page.goto(swarm_room.url)
        window = page.locator(".window", has=page.get_by_role("heading", name="lead"))
        rows, field = window.locator(".xterm-rows"), window.locator("textarea")

        def typed(ending):
            path = project.root / "typed"
            wait_until(lambda: path.exists() and path.read_text().endswith(ending))

        def pane_height():
            return int(project.run("tmux", "display", "-pt", pane, "#{pane_height}").stdout)

        window.press("Enter")
        expect(rows.get_by_text("amber")).to_have_css("color", "rgb(255, 128, 0)", timeout=60_000)
        wait_until(lambda: rows.locator("> div").count() == pane_height() != 48)
        page.keyboard.type("g")
        expect(rows).to_contain_text("link")
        assert window.locator("[class*=xterm-underline]").count() == 0
        page.keyboard.type("ab")
        typed("ab")
        entered = [frame["data"] for frame in page.evaluate("sent") if frame["type"] == "keys"]
        assert entered == ["g", "a", "b"]  # No query was answered.

        page.evaluate("sockets.forEach((socket) => socket.close())")
        page.keyboard.type("cd")
        page.keyboard.press("Escape")
        page.keyboard.press("Tab")
        page.keyboard.press("Control+c")
        field.evaluate(PASTE, "two words")
        for name in ("Esc", "Tab", "Up", "Ctrl"):
            window.get_by_role("button", name=name, exact=True).tap()
        page.keyboard.insert_text("a")  # A soft keyboard sends text, and no key.
        page.keyboard.insert_text("z")
        typed("abcd\x1b\t\x03\x1b[200~two words\x1b[201~\x1b\t\x1b[A\x01z")
        expect(rows).to_have_text(re.compile(r"299300amberlink\s*$"))
        field.evaluate(PASTE, "x" * 300_000)
        expect(window.get_by_role("status")).to_have_text(
            "Nothing was pasted: the limit is 256 KiB."
        )

        box, touch = rows.bounding_box(), page.context.new_cdp_session(page)
        for type, down in (("touchStart", 40), ("touchMove", 100), ("touchMove", 200)):
            point = {"x": box["x"] + 100, "y": box["y"] + down}
            touch.send("Input.dispatchTouchEvent", {"type": type, "touchPoints": [point]})
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        expect(rows).not_to_contain_text("amber")

        page.keyboard.press("Control+]")
        expect(window.locator(".terminal-frame")).to_be_focused()
        page.keyboard.press("Enter")
        expect(field).to_be_focused()

        field.evaluate(PASTE_ONCE_CLOSED, "on")
        project.run("tmux", "detach-client", "-s", "=lead")  # As `tmux attach -d` does.
        typed("z\x1b[200~on\x1b[201~")
        page.evaluate(TYPE_AND_CLOSE, swarm_room.window("lead")["id"])
        typed("on\x1b[201~echo \x1b[200~half\x1b[201~")
    wait_until(lambda: not project.run("tmux", "list-clients").stdout)
    assert errors == []


def test_a_server_that_is_killed_in_a_flood_leaves_nothing_running(swarm_room):  # noqa: F811
    run_in_lead(swarm_room, "yes flood")
    query = urlencode({"window": swarm_room.window("lead")["id"]})
    with swarm_room.socket(f"/control/terminal?{query}", max_queue=None) as socket:
        # A flood comes as one screen after another, and maybe never as the program's own bytes.
        client = TerminalClient(socket)
        client.until(lambda: client.screens > 1 and b"flood" in client.output)
        # The server's other children come and go, and `process_iter` skips those that have gone.
        (shell,) = (
            each
            for each in psutil.process_iter(["ppid", "cmdline"])
            if each.info["ppid"] == swarm_room.server.pid and "-uNC" in (each.info["cmdline"] or [])
        )
        started = [shell, *shell.children(recursive=True)]
        swarm_room.server.kill()
        swarm_room.server.wait()

    def is_running(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    wait_until(lambda: not any(map(is_running, started)))
    wait_until(lambda: not swarm_room.project.run("tmux", "list-clients").stdout)
    assert not swarm_room.team.instance.panes()["lead"].dead
