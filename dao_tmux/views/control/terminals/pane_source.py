"""A tmux pane as a terminal. tmux holds the truth, so whoever falls behind is drawn afresh."""

import asyncio
import re
import secrets
from functools import cache

from dao_core.limits import MAX_SCROLLBACK_LINES, MAX_TERMINAL_BACKLOG_BYTES
from dao_tmux.hosts.tmux_server import Pane, TmuxServer
from dao_tmux.views.control.terminals.control_mode import ControlClient, quoted
from dao_tmux.views.control.terminals.frames import Entry, Keys
from dao_tmux.views.control.terminals.snapshot import screen_from, snapshot_commands, unescaped
from dao_tmux.views.control.terminals.source import Screen, Size
from dao_tmux.views.control.terminals.typists import Typists

_KEYS_PER_COMMAND = 512
_FLOOD_REST_S = 0.15
_FLOOD_LINES = 20
_CALM_BYTES = MAX_TERMINAL_BACKLOG_BYTES // 4
"""A flood is over once no more than this comes between two snapshots."""
_NOT_PASTED = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
"""With an escape, pasted text could end its own bracket and go on as keys."""
_TITLE, _IGNORED_STRING = b"\x1bk", b"\x1b^"
"""Under tmux, shells set a title in a way that xterm.js would print."""
_OUTDATES_SCREEN = {
    b"%pause",
    b"%layout-change",
    b"%window-close",
    b"%unlinked-window-close",
    b"%session-changed",
    b"%exit",
}
# A person's client is named after its terminal device. A page's has none.
_NO_PERSON = "#{==:#{m:*/dev/*,#{session_attached_list}#{window_active_clients_list}},0}"
_NO_ONE_ELSE = f"#{{&&:{_NO_PERSON},#{{==:#{{session_attached}},1}}}}"


@cache
def _shared_on(loop: asyncio.AbstractEventLoop) -> tuple[asyncio.Lock, Typists]:
    """tmux 3.3 can crash if one control client leaves while another connects, hence the lock."""
    return asyncio.Lock(), Typists()


class PaneSource:
    _client: ControlClient

    def __init__(self, pane: Pane) -> None:
        self._pane = pane.id
        self._attach_lock, self._typists = _shared_on(asyncio.get_running_loop())
        self._backlog = bytearray()
        self._is_outdated = True
        self._is_flooding = False
        self._has_news = asyncio.Event()
        self._wanted_size: Size | None = None

    @classmethod
    async def attach(cls, server: TmuxServer, pane: Pane) -> "PaneSource":
        source = cls(pane)
        async with source._attach_lock:
            source._client = await ControlClient.attach(server, pane.session, source._hear)
            await source._client.send(_flow(pane.id, "pause"))
        return source

    async def read(self) -> Screen | bytes:
        while not (self._is_outdated or self._is_flooding):
            # An escape at the very end waits for the byte that says what it begins.
            if output := bytes(self._backlog).removesuffix(b"\x1b"):
                del self._backlog[: len(output)]
                return output.replace(_TITLE, _IGNORED_STRING)
            self._has_news.clear()
            await self._has_news.wait()
        if self._is_flooding:
            await asyncio.sleep(_FLOOD_REST_S)
            self._is_flooding = len(self._backlog) > _CALM_BYTES
        # Scrollback costs a browser most, so in a flood it waits for the end.
        return await self._snapshot(_FLOOD_LINES if self._is_flooding else MAX_SCROLLBACK_LINES)

    async def enter(self, typist: str, entry: Entry) -> None:
        await self._typists.once(typist, entry.number, lambda: self._type(entry))

    async def resize(self, size: Size, *, in_use: bool) -> None:
        self._wanted_size = size
        await self._client.run(self._resize_if(_NO_PERSON if in_use else _NO_ONE_ELSE, size))

    async def close(self) -> None:
        async with self._attach_lock:
            await self._client.close()

    async def _type(self, entry: Entry) -> None:
        await (self._press(entry.data) if isinstance(entry, Keys) else self._paste(entry.data))

    async def _press(self, keys: bytes) -> None:
        starts = range(0, len(keys), _KEYS_PER_COMMAND)
        pieces = (keys[start : start + _KEYS_PER_COMMAND].hex(" ") for start in starts)
        sends = [f"send-keys -H -t {self._pane} {piece}" for piece in pieces]
        await self._client.run(self._if_alive(*sends))

    async def _paste(self, text: str) -> None:
        """tmux adds the brackets, since only it knows whether the program asked for them."""
        if text := _NOT_PASTED.sub("", text).replace("\r\n", "\n"):
            buffer = f"dao-paste-{secrets.token_hex(8)}"
            await self._client.run(
                f"set-buffer -b {buffer} -- {quoted(text)}",
                self._if_alive(f"paste-buffer -p -b {buffer} -t {self._pane}"),
                f"delete-buffer -b {buffer}",
            )

    async def _snapshot(self, scrollback: int) -> Screen:
        await self._client.run(_flow(self._pane, "pause"))
        self._backlog.clear()
        self._is_outdated = False
        # Output goes on from the very byte that the snapshot ends with.
        commands = [*snapshot_commands(self._pane, scrollback), _flow(self._pane, "continue")]
        return screen_from((await self._client.run(*commands))[:-1])

    def _if_alive(self, *commands: str) -> str:
        # A pane that someone has scrolled back would take the keys for its copy mode.
        run = " ; ".join([f"copy-mode -q -t {self._pane}", *commands])
        return f"if -F -t {self._pane} '#{{==:#{{pane_dead}},0}}' '{run}'"

    def _resize_if(self, condition: str, size: Size) -> str:
        """tmux ignores a client's `ignore-size` size while anyone is attached to any session.

        So the window is resized directly. That pins its size, which is undone at once.
        """
        pane, (columns, rows) = self._pane, size
        differs = f"#{{!=:#{{window_width}}x#{{window_height}},{columns}x{rows}}}"
        resize = f"resize-window -t {pane} -x {columns} -y {rows} ; set -wu -t {pane} window-size"
        return f"if -F -t {pane} '#{{&&:{condition},{differs}}}' '{resize}'"

    def _hear(self, notice: bytes) -> None:
        name, _, rest = notice.partition(b" ")
        if name == b"%extended-output":
            self._take(rest.partition(b" ")[0].decode(), rest.partition(b" : ")[2])
        elif name == b"%client-detached" and self._wanted_size:
            self._client.send(self._resize_if(_NO_ONE_ELSE, self._wanted_size))
        elif name in _OUTDATES_SCREEN:
            self._is_outdated = True
        self._has_news.set()

    def _take(self, pane: str, escaped: bytes) -> None:
        if pane != self._pane:  # The user has split the window.
            self._client.send(_flow(pane, "pause"))
        elif not self._is_outdated:
            self._backlog += unescaped(escaped)
            if len(self._backlog) > MAX_TERMINAL_BACKLOG_BYTES:
                self._is_outdated = self._is_flooding = True
                self._client.send(_flow(pane, "pause"))


def _flow(pane: str, state: str) -> str:
    """A pause stops only what this client is sent. The program runs on."""
    return f"refresh-client -A '{pane}:{state}'"
