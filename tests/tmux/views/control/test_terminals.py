"""The terminals' socket, served in this process, with real tmux behind it."""

import asyncio
import re
import socket
import threading
from contextlib import ExitStack

import pytest
import uvicorn
from starlette.routing import Router, WebSocketRoute
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from dao_core import limits
from dao_core.workspace import Workspace
from dao_tmux.hosts.tmux_server import TmuxServer
from dao_tmux.views.control.terminals.socket import terminal_socket
from dao_tmux.views.control.terminals.target import PaneTarget, TurnTarget
from dao_tmux.views.following import follow
from tests.support.project import votes, wait_until
from tests.support.terminals import TerminalClient, attached

RECORDER = "stty raw -echo; printf ready; exec cat > typed"


class Terminals:
    def __init__(self, project, stack):
        self.project, self._stack, self.targets = project, stack, {}
        self.tmux = TmuxServer(project.root, None)
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        self._port = listener.getsockname()[1]
        app = Router([WebSocketRoute("/", terminal_socket(self.targets.get))])
        server = uvicorn.Server(uvicorn.Config(app, lifespan="off", log_config=None))
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)

    def start(self, script, name="agent"):
        self.project.run("tmux", "new", "-d", "-s", name, "-x", 80, "-y", 24, "sh", "-c", script)
        (pane,) = (pane for pane in self.tmux.panes() if pane.session == name)
        self.targets[name] = PaneTarget(self.tmux, pane)

    def open(self, window="agent", typist=""):
        address = f"ws://127.0.0.1:{self._port}/?window={window}&typist={typist}"
        opened = connect(address, proxy=None, max_size=None, max_queue=None)
        return TerminalClient(self._stack.enter_context(opened))

    def ask(self, *command):
        return self.tmux.call([command]).stdout.decode().strip()

    def size(self):
        return self.ask("display", "-p", "-t", "agent", "#{pane_width}x#{pane_height}")

    def wait_for_screen(self, text):
        wait_until(lambda: text in self.ask("capture-pane", "-p", "-t", "agent"))

    def typed(self, ending):
        path = self.project.root / "typed"
        wait_until(lambda: path.exists() and path.read_bytes().endswith(ending))
        return path.read_bytes()


@pytest.fixture
def terminals(project, caplog):
    with ExitStack() as stack:
        yield Terminals(project, stack)
    assert [r.getMessage() for r in caplog.get_records("call") if r.levelname == "ERROR"] == []
    assert project.run("tmux", "list-clients").stdout == ""


def closing(client):
    with pytest.raises(ConnectionClosed) as closed:
        client.until(lambda: False)
    return closed.value.rcvd.code, closed.value.rcvd.reason


def test_keys_arrive_byte_for_byte_and_a_paste_cannot_leave_its_brackets(terminals):
    terminals.start(rf"printf '\033[?2004h'; {RECORDER}")
    client = terminals.open().until(b"ready")
    terminals.ask("copy-mode", "-t", "agent")
    keys = "é😀\x00\x03\x02d\x1b[A';#{pane_id}\r" + "k" * 4000
    client.enter(keys)
    client.enter('-~ $HOME "é"\\ ;\r\nb\x1b[201~\x00\n', "paste")
    client.enter("x" * limits.MAX_PASTE_BYTES, "paste")
    client.enter("end")
    pastes = ['-~ $HOME "é"\\ ;\rb[201~\r', "x" * limits.MAX_PASTE_BYTES]
    expected = keys + "".join(f"\x1b[200~{text}\x1b[201~" for text in pastes) + "end"
    assert terminals.typed(b"end") == expected.encode()
    assert terminals.ask("list-buffers") == ""


def test_input_that_is_sent_again_after_a_reconnect_is_typed_once(terminals):
    terminals.start(RECORDER)
    first = terminals.open(typist="page").until(b"ready")
    for number in range(20):
        first.enter(f"{number},")
    first.socket.socket.shutdown(socket.SHUT_RDWR)
    second = terminals.open(typist="page")
    for number in range(30):
        second.enter(f"{number},")
    second.settle()
    terminals.open(typist="another").enter("end")
    assert terminals.typed(b"end").decode() == "".join(f"{n}," for n in range(30)) + "end"


def test_a_key_for_a_tmux_client_that_has_left_is_typed_when_sent_again(terminals):
    class LeftUnnoticed(PaneTarget):
        async def open(self):
            source = await super().open()
            await source.close()
            source.read = asyncio.Event().wait
            return source

    terminals.start(RECORDER)
    terminals.wait_for_screen("ready")
    target = terminals.targets["agent"]
    terminals.targets["agent"] = LeftUnnoticed(target.server, target.pane)
    (first := terminals.open(typist="page")).enter("kept")
    assert closing(first)[0] == 4404
    terminals.targets["agent"] = target
    terminals.open(typist="page").enter("kept")
    assert terminals.typed(b"kept") == b"kept"


def test_a_pane_opens_every_time_though_the_last_page_is_still_leaving(terminals):
    terminals.start(RECORDER)
    for _ in range(25):
        terminals.open().until(b"ready").socket.close()
    assert terminals.open().until(b"ready").screens == 1


def test_each_connection_in_the_middle_of_output_has_every_line_once(terminals):
    terminals.start('i=0; while :; do i=$((i+1)); echo "<$i>"; sleep 0.01; done')
    for _ in range(4):
        client = terminals.open().until(b"<1>")
        drawn = client.output.count(b">")
        client.until(b"<%d>" % (drawn + 10)).socket.close()
        lines = [int(number) for number in re.findall(rb"<(\d+)>", client.output)]
        assert lines == list(range(1, len(lines) + 1))


def test_a_full_screen_program_is_joined_with_its_modes_and_what_it_covers(terminals):
    draw = r"\033[?1049h\033[?1h\033[?25l\033[?1002h\033[2;20r\033[31mfull\033[5;7H\033[3"
    terminals.start(
        rf"seq 100; printf '{draw}'; stty -echo; read a; printf '2m\033kt\033\\go'; cat"
    )
    terminals.wait_for_screen("full")
    client = terminals.open().until(b"full")
    covered, shown = client.output.split(b"\x1b[?1049h")
    text = re.sub(rb"\x1b(\)0|[78]|\[[\d;]*\w)|\x0f", b"", covered)
    assert text.split() == [b"%d" % number for number in range(1, 101)]
    assert b"\x1b[31mfull" in shown
    assert shown.endswith(b"\x1b[2;20r\x1b[?25l\x1b[?7h\x1b[?1h\x1b[?1002h\x1b[5;7H\x1b[3")
    client.enter("\r")
    assert client.until(b"go").output.endswith(b"\x1b[32m\x1b^t\x1b\\go")


def test_a_page_sizes_a_pane_only_while_no_person_is_attached(terminals, project):
    def resize(client, columns, **fields):
        client.send("resize", columns=columns, rows=20, **fields)
        client.settle()
        return terminals.size()

    terminals.start(RECORDER)
    terminals.start("cat", "elsewhere")
    page = terminals.open().until(b"ready")
    assert terminals.size() == "80x24"
    with attached("elsewhere", project.env):
        wait_until(lambda: "elsewhere" in terminals.ask("list-clients"))
        assert resize(page, 60) == "60x20"
    page.until(lambda: page.screen["columns"] == 60)

    phone = terminals.open()
    assert resize(phone, 40) == "60x20"
    assert resize(phone, 40, inUse=True) == "40x20"
    phone.socket.close()
    wait_until(lambda: terminals.size() == "60x20")

    with attached("agent", project.env, 100, 30):
        page.until(lambda: (page.screen["columns"], page.screen["rows"]) == (100, 29))
        late = terminals.open()
        assert resize(late, 50, inUse=True) == "100x29"
        late.socket.close()
    page.until(lambda: page.screen["columns"] == 60)


def test_a_page_that_falls_behind_holds_nothing_up_and_is_drawn_afresh(terminals, project):
    terminals.start("read a; seq 400000; echo done; touch over; cat")
    client = terminals.open().until(b"\x1b[")
    client.enter("\r")
    wait_until((project.root / "over").exists)
    client.until(lambda: b"399001" in client.output and b"done" in client.output)
    assert client.screens > 1
    lines = [int(number) for number in re.findall(rb"(\d{6})\r", client.output)]
    assert len(lines) > 1000 and lines[-1000:] == list(range(399_001, 400_001))


def test_bad_frames_and_gone_panes_close_the_socket_with_the_cause(terminals):
    terminals.start(RECORDER)
    for type, fields, cause in [
        ("paste", {"number": 1, "data": "é" * (limits.MAX_PASTE_BYTES // 2 + 1)}, "262,144 bytes"),
        ("keys", {"number": 1, "data": "k" * (limits.MAX_KEYS_BYTES + 1)}, "4096"),
        ("resize", {"columns": 501, "rows": 20}, "500"),
        ("shout", {}, "shout"),
    ]:
        (client := terminals.open()).send(type, **fields)
        code, reason = closing(client)
        assert code == 1008 and cause in reason
    client = terminals.open().until(b"ready")
    client.enter("only")
    assert terminals.typed(b"only") == b"only"

    terminals.start("cat", "other")
    terminals.ask("kill-session", "-t", "agent")
    for gone in (client, terminals.open(), terminals.open("unknown")):
        assert closing(gone) == (4404, "This terminal is not running.")


def test_a_dead_pane_shows_its_last_screen_and_drops_input(terminals):
    terminals.start("read a; echo last words")
    terminals.ask("set", "-p", "-t", "agent", "remain-on-exit", "on")
    terminals.ask("send-keys", "-t", "agent", "Enter")
    wait_until(lambda: terminals.tmux.panes()[0].dead)
    client = terminals.open().until(b"last words")
    client.enter("text", "paste")
    client.settle()
    assert terminals.tmux.panes()[0].dead


def test_a_seat_shows_its_output_with_keys_hidden_and_takes_none(terminals, project):
    project.host = "process"
    project.configure(seats={"critic": f"echo sk-{'a' * 20} >&2; {votes('for')}"})
    project.dao("deliberate", "A proposal")
    terminals.targets["seat"] = TurnTarget(follow(Workspace(project.root), "1"), "critic")
    for type in ("keys", "paste"):
        client = terminals.open("seat").until(b"It was weighed.")
        assert b"[hidden]" in client.output and b"sk-" not in client.output
        client.enter("y", type)
        assert closing(client) == (1008, "This terminal takes no keys.")
