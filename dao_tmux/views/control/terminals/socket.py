"""The WebSocket of one terminal: `?window=ID&typist=NAME`.

Each connection begins with the whole screen, and input is numbered for each typist. So a page that
reconnects loses and repeats nothing, either way.
"""

import asyncio
import json
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress

from pydantic import ValidationError
from starlette.websockets import WebSocket, WebSocketDisconnect, WebSocketState

from dao_core import limits
from dao_core.errors import DaoError
from dao_tmux.views.control.terminals.frames import FRAME, Entry, Keys, Paste, Resize, Shown
from dao_tmux.views.control.terminals.source import Away, Ended, Screen, Size, Source
from dao_tmux.views.control.terminals.target import TerminalTarget

REFUSED, GONE, BUSY, AWAY = 1008, 4404, 1013, 4503
"""These codes close a socket. The page shows the reason that comes with each."""

_REST_AFTER_SCREEN_S = 0.1
_REASON_BYTES = 123


class _Refusal(Exception):
    """The page sent what it may not."""


def terminal_socket(
    terminal_of: Callable[[str], TerminalTarget | None],
) -> Callable[[WebSocket], Awaitable[None]]:
    """The endpoint for a `WebSocketRoute`. `terminal_of` is called in a thread."""
    return _Terminals(terminal_of).serve


class _Terminals:
    def __init__(self, terminal_of: Callable[[str], TerminalTarget | None]) -> None:
        self._terminal_of = terminal_of
        self._places = asyncio.Semaphore(limits.MAX_OPEN_TERMINALS)

    async def serve(self, socket: WebSocket) -> None:
        await socket.accept("dao" if "dao" in socket.scope["subprotocols"] else None)
        if self._places.locked():
            reason = f"{limits.MAX_OPEN_TERMINALS} terminals are open. Close a page."
            return await _close(socket, BUSY, reason)
        try:
            async with self._places:
                await self._connect(socket)
        except Ended:
            await _close(socket, GONE, "This terminal is not running.")
        except Away as away:
            await _close(socket, AWAY, str(away))
        except DaoError as error:
            await _close(socket, GONE, str(error))
        except _Refusal as refusal:
            await _close(socket, REFUSED, str(refusal))
        except WebSocketDisconnect:
            pass

    async def _connect(self, socket: WebSocket) -> None:
        window = socket.query_params.get("window", "")
        if not (target := await asyncio.to_thread(self._terminal_of, window)):
            raise Ended
        typist = f"{window} {socket.query_params.get('typist') or secrets.token_hex(16)}"
        source = await target.open()
        try:
            await _Connection(socket, source, typist if target.takes_keys else None).run()
        finally:
            await source.close()


class _Connection:
    def __init__(self, socket: WebSocket, source: Source, typist: str | None) -> None:
        self._socket, self._source, self._typist = socket, source, typist
        self._unshown = 0
        self._has_shown = asyncio.Event()

    async def run(self) -> None:
        tasks = [asyncio.create_task(self._send_output()), asyncio.create_task(self._take_input())]
        try:
            await next(asyncio.as_completed(tasks))
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _send_output(self) -> None:
        while True:
            while self._unshown > limits.MAX_TERMINAL_BACKLOG_BYTES:
                self._has_shown.clear()
                await self._has_shown.wait()
            output, rest_s = await self._source.read(), 0.0
            if isinstance(output, Screen):
                await self._send(
                    type="screen",
                    program=output.program,
                    maxPasteBytes=limits.MAX_PASTE_BYTES,
                    **(output.size._asdict() if output.size else {}),
                )
                output, rest_s = output.drawing, _REST_AFTER_SCREEN_S
            self._unshown += len(output)
            await _send(self._socket, bytes=output)
            await asyncio.sleep(max(rest_s, len(output) / limits.MAX_TERMINAL_BYTES_PER_S))

    async def _take_input(self) -> None:
        while (message := await self._socket.receive())["type"] == "websocket.receive":
            text = message.get("text") or ""
            try:
                frame = FRAME.validate_json(text)
            except ValidationError as error:
                raise _Refusal(f"A frame was refused: {error.errors()[0]['msg']}.") from None
            match frame:
                case Shown():
                    self._unshown = max(0, self._unshown - frame.count)
                    self._has_shown.set()
                case Resize():
                    await self._source.resize(Size(frame.columns, frame.rows), in_use=frame.in_use)
                case Keys() | Paste():
                    await self._type(frame)
            await asyncio.sleep(
                max(
                    1 / limits.MAX_TERMINAL_FRAMES_PER_S,
                    len(text) / limits.MAX_TERMINAL_BYTES_PER_S,
                )
            )

    async def _type(self, entry: Entry) -> None:
        if not self._typist:
            raise _Refusal("This terminal takes no keys.")
        await self._source.enter(self._typist, entry)
        await self._send(type="typed", number=entry.number)

    async def _send(self, **frame: object) -> None:
        await _send(self._socket, text=json.dumps(frame))


async def _send(socket: WebSocket, **content: str | bytes) -> None:
    if socket.application_state is not WebSocketState.CONNECTED:
        raise WebSocketDisconnect
    await socket.send({"type": "websocket.send", **content})


async def _close(socket: WebSocket, code: int, reason: str) -> None:
    with suppress(WebSocketDisconnect, RuntimeError):  # The page may have closed it first.
        await socket.close(code, reason.encode()[:_REASON_BYTES].decode(errors="ignore"))
