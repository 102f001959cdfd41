"""A tmux client in control mode, which takes commands and reports as lines of text."""

import asyncio
import secrets
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from dao_core.limits import MAX_SCREEN_BYTES
from dao_tmux.hosts.tmux_server import TmuxServer
from dao_tmux.system.programs import inherited_environment
from dao_tmux.views.control.terminals.source import Ended, Unsent

Printed = list[bytes]
"""The lines that one command printed."""

_EXIT_S = 2
_DRAINED = 'tmux "$@" | { cat; exec cat >/dev/null; }'
"""tmux keeps a client until its output is read, so that goes on even if this process is killed."""


def quoted(text: str) -> str:
    """One word of a tmux command, in which nothing is expanded."""
    return '"' + "".join(f"\\{byte:03o}" for byte in text.encode(errors="replace")) + '"'


class ControlClient:
    def __init__(
        self, process: asyncio.subprocess.Process, on_notice: Callable[[bytes], None]
    ) -> None:
        """`on_notice` gets each line that answers no command. The last is `%exit`."""
        assert process.stdin and process.stdout
        self._process, self._stdin, self._stdout = process, process.stdin, process.stdout
        self._on_notice = on_notice
        self._end = f"dao-end-{secrets.token_hex(8)}"
        self._waiting: deque[asyncio.Future[list[Printed] | None]] = deque()
        self._has_greeted = asyncio.Event()
        self._reading = asyncio.create_task(self._read())

    @classmethod
    async def attach(
        cls, server: TmuxServer, session: str, on_notice: Callable[[bytes], None]
    ) -> "ControlClient":
        """The client has no size, so it resizes nothing. It leaves when its input closes."""
        attach = ["attach", "-E", "-f", "ignore-size,pause-after=2", "-t", f"={session}"]
        process = await asyncio.create_subprocess_exec(
            *("/bin/sh", "-c", _DRAINED, "dao", *server.options, "-uNC", *attach),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
            cwd="/",
            env=inherited_environment(),
            start_new_session=True,
            limit=MAX_SCREEN_BYTES,
        )
        client = cls(process, on_notice)
        # A command that comes early can run before the attach, and fail for want of a client.
        await client._has_greeted.wait()
        return client

    def send(self, *commands: str) -> "asyncio.Future[list[Printed] | None]":
        """No output of a pane falls between the commands. The result is None if one failed."""
        answer = asyncio.get_running_loop().create_future()
        if self._has_left:
            answer.set_result(None)
        else:
            self._waiting.append(answer)
            self._stdin.write(f"{' ; '.join(commands)}\ndisplay -p {self._end}\n".encode())
        return answer

    async def run(self, *commands: str) -> list[Printed]:
        if self._has_left:
            raise Unsent
        if (printed := await self.send(*commands)) is None:
            raise Ended
        return printed

    async def close(self) -> None:
        self._stdin.close()
        with suppress(asyncio.TimeoutError):  # A tmux that hangs lets go once it runs again.
            await asyncio.wait_for(self._process.wait(), _EXIT_S)
        self._reading.cancel()

    @property
    def _has_left(self) -> bool:
        return self._reading.done() or self._stdin.is_closing()

    async def _read(self) -> None:
        printed: list[Printed] = []
        failed = False
        try:
            while True:
                line = await self._line()
                if not line.startswith(b"%begin "):
                    self._on_notice(line)
                    continue
                lines, succeeded = await self._block(line.removeprefix(b"%begin"))
                self._has_greeted.set()
                if lines == [self._end.encode()]:
                    self._answer(None if failed else printed)
                    printed, failed = [], False
                elif line.endswith(b" 1"):  # The rest answer the attach, or the user's hooks.
                    printed.append(lines)
                    failed |= not succeeded
        except Ended:
            self._on_notice(b"%exit")
        finally:
            self._has_greeted.set()
            while self._waiting:
                self._answer(None)

    def _answer(self, printed: list[Printed] | None) -> None:
        if not (answer := self._waiting.popleft()).cancelled():
            answer.set_result(printed)

    async def _block(self, stamp: bytes) -> tuple[Printed, bool]:
        """The end of what a command printed, and whether it succeeded."""
        lines: deque[bytes] = deque()
        size, endings = 0, (b"%end" + stamp, b"%error" + stamp)
        while (line := await self._line()) not in endings:
            lines.append(line)
            size += len(line)
            while size > MAX_SCREEN_BYTES:
                size -= len(lines.popleft())
        return list(lines), line == endings[0]

    async def _line(self) -> bytes:
        while True:
            with suppress(ValueError):  # The start of a line past the limit is dropped.
                if not (line := await self._stdout.readline()):
                    raise Ended
                return line.removesuffix(b"\n")
