"""An agent's pane. tmux itself checks each write, so none reaches a pane whose agent has exited."""

import os
import secrets
import termios
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple

from dao_core.errors import HostError
from dao_core.swarm.sight import Screen
from dao_tmux.hosts.tmux_server import Command, Pane, TmuxServer, in_calls

_ALIVE = "#{==:#{pane_dead},0}"
_LINE_MODE = termios.ICANON | termios.ECHO

MARK_OPTION = "@dao-message"
"""tmux sets this to `ID pasted` or `ID sent` with the write, so it outlives a killed router."""

_Request = tuple[Sequence[Command], Future[str]]


def capture(pane: str, scrollback: int) -> Command:
    return ["capture-pane", "-pJ", "-S", str(-scrollback), "-t", pane]


def _has_mark(mark: str) -> str:
    return f"#{{==:#{{{MARK_OPTION}}},{mark}}}"


def _unformatted(path: Path) -> str:
    return str(path).replace("#", "##")


class TmuxBatcher:
    """Lets many threads share few tmux calls, each of which costs a process."""

    def __init__(self, server: TmuxServer) -> None:
        self._server = server
        self._requests: SimpleQueue[_Request] = SimpleQueue()
        self._end = f"dao-end-{secrets.token_hex(8)}"
        threading.Thread(target=self._serve, daemon=True).start()

    def submit(self, *commands: Command) -> Future[str]:
        """The commands run in one call, and the future holds what they print."""
        future: Future[str] = Future()
        self._requests.put(([*commands, ["display", "-p", self._end]], future))
        return future

    def _serve(self) -> None:
        waiting: list[_Request] = []
        while True:
            while not waiting or not self._requests.empty():
                waiting.append(self._requests.get())
            try:
                answer = self._server.call(next(in_calls(commands for commands, _ in waiting)))
            except HostError as error:
                for _, future in waiting:  # Any of them may have run.
                    future.set_exception(error)
                waiting.clear()
                continue
            *printed, _ = answer.stdout.decode(errors="replace").split(self._end + "\n")
            for text in printed:
                waiting.pop(0)[1].set_result(text)
            if waiting and (answer.status or not printed):  # tmux stops at the first that fails.
                waiting.pop(0)[1].set_exception(HostError(f"tmux: {answer.stderr}"))


class Glance(NamedTuple):
    mark: str
    screen: Screen

    @classmethod
    def parse(cls, printed: str) -> "Glance":
        first, _, styled = printed.partition("\n")
        if not first.startswith("1 "):
            raise HostError("its program has exited")
        _, x, y, width, mark = first.split(" ", 4)
        return cls(mark, Screen(styled, int(x), int(y), int(width)))


class Terminal:
    def __init__(self, calls: TmuxBatcher, pane: Pane, scrollback: int) -> None:
        self.pane = pane
        self._calls = calls
        self._scrollback = scrollback

    def mark_and_screen(self) -> tuple[str, str]:
        """Returns the mark and the screen, read at the same instant."""
        status = ["display", "-p", "-t", self.pane.id, f"{_ALIVE} #{{{MARK_OPTION}}}"]
        printed = self._calls.submit(status, capture(self.pane.id, self._scrollback)).result()
        first, _, screen = printed.partition("\n")
        if not first.startswith("1"):
            raise HostError("its program has exited")
        return first[2:], screen

    def screen(self) -> str:
        return self.mark_and_screen()[1]

    def glance(self) -> Future[str]:
        """Asks for what `Glance.parse` reads. Many panes can be asked before any is awaited."""
        facts = f"{_ALIVE} #{{cursor_x}} #{{cursor_y}} #{{pane_width}} #{{{MARK_OPTION}}}"
        pane = ["-t", self.pane.id]
        return self._calls.submit(["display", "-p", *pane, facts], ["capture-pane", "-pe", *pane])

    def reads_lines(self) -> bool:
        """Until a program takes the terminal over, the system echoes keys, which proves nothing."""
        flags = os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK
        with suppress(OSError, termios.error), open(os.open(self.pane.tty, flags), "rb", 0) as tty:
            return bool(termios.tcgetattr(tty)[3] & _LINE_MODE == _LINE_MODE)
        return False

    def press(self, keys: str) -> None:
        self._calls.submit(self._write("1", f"send-keys -t {self.pane.id} {keys}")).result()

    def paste(self, id: str, file: Path, *, bracketed: bool, in_pieces: bool = False) -> None:
        """With `in_pieces`, each newline of the file is typed as Ctrl-D in place of Enter.

        From 3.7, tmux spells out the control characters of a buffer, but not of its separator.
        """
        buffer = f"dao-{id}-{os.getpid()}"
        flags = "-p" * bracketed + r' -s "\004"' * in_pieces
        paste = f"paste-buffer {flags} -b {buffer} -t {self.pane.id}"
        is_new = f"#{{==:#{{m:{id} *,#{{{MARK_OPTION}}}}},0}}"
        self._calls.submit(
            ["load-buffer", "-b", buffer, _unformatted(file)],
            self._write(is_new, f"{paste} ; {self._set_mark(f'{id} pasted')}"),
            ["delete-buffer", "-b", buffer],
        ).result()

    def forget_paste(self) -> None:
        self._calls.submit(["set", "-pu", "-t", self.pane.id, MARK_OPTION]).result()

    def submit(self, id: str, id_file: Path) -> None:
        """Press Enter, unless that has been done or the agent has exited.

        tmux itself then writes the id to `id_file`, which outlives both the router and the pane.
        """
        buffer, pane = f"dao-{id}-{os.getpid()}", self.pane.id
        enter = f"send-keys -t {pane} Enter ; {self._set_mark(f'{id} sent')}"
        self._calls.submit(
            ["set-buffer", "-b", buffer, "none"],
            self._write(_has_mark(f"{id} pasted"), enter),
            ["if", "-F", "-t", pane, _has_mark(f"{id} sent"), f"set-buffer -b {buffer} {id}"],
            ["save-buffer", "-b", buffer, _unformatted(id_file)],
            ["delete-buffer", "-b", buffer],
        ).result()

    def _set_mark(self, value: str) -> str:
        return f"set -p -t {self.pane.id} {MARK_OPTION} '{value}'"

    def _write(self, condition: str, commands: str) -> Command:
        pane, pid = self.pane.id, self.pane.pid
        guard = f"#{{&&:#{{&&:{_ALIVE},#{{==:#{{pane_pid}},{pid}}}}},{condition}}}"
        # A pane that someone has scrolled back would take the keys for its copy mode.
        return ["if", "-F", "-t", pane, guard, f"copy-mode -q -t {pane} ; {commands}"]
