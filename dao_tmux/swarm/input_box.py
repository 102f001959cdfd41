"""Types into one agent's terminal. Every step can be taken up again by another router."""

import re
import time
from collections.abc import Callable
from pathlib import Path

from dao_core.errors import HostError
from dao_core.swarm.config import Agent, Swarm
from dao_core.swarm.screen import follows_paste, letters, shows_paste
from dao_core.workspace import write_whole
from dao_tmux.swarm.lookout import Lookout

TOKEN = "zvxwzx"
"""It has no digit, y, n or q, any of which might answer a dialog."""
_ECHO_S = 2
_TAKEOVER_S = 3
_CLI_TAKEOVER_S = 15
_LINE_BYTES = 1000
"""In line mode the system drops what passes 1,024 bytes on macOS, and 4,096 on Linux."""


class DialogShows(Exception):
    """No key may be pressed until a person has answered it."""


class InputBox:
    def __init__(self, swarm: Swarm, agent: Agent, lookout: Lookout, folder: Path) -> None:
        self._swarm = swarm
        self._agent = agent
        self._lookout, self._terminal = lookout, lookout.terminal
        self._folder = folder
        self._old_tokens = 0
        """Tokens in the pane's history cannot be erased, so they are not counted."""

    def await_ready(self, started_at: float) -> None:
        """A CLI may drop keys while it starts, so it is ready once a token shows in its box."""
        agent = self._agent
        booted_at = started_at + agent.boot_delay_ms / 1000
        time.sleep(max(0, booted_at - time.time()))
        if not agent.ready_probe:
            return
        timeout_s = self._swarm.ready_timeout_ms / 1000
        give_up = time.monotonic() + timeout_s
        if agent.inject == "bracketed" and agent.takes_brief:
            is_cli = agent.cli and agent.cli in agent.command
            patience_s = min(timeout_s / 2, _CLI_TAKEOVER_S if is_cli else _TAKEOVER_S)
            _until(lambda: not self._terminal.reads_lines(), booted_at + patience_s - time.time())
        while not self._echo_token():
            self._backspace(1)  # The keys may be late rather than lost.
            if time.monotonic() > give_up:
                raise HostError(f"its input box echoed nothing in {timeout_s:g} s")
        self._erase_token()

    def paste(self, id: str, text: str) -> None:
        """Returns once the text is seen in the input box, or has been sent."""
        terminal, seen, file = self._terminal, self._folder / "before", self._folder / "prompt.md"
        mark, before = terminal.mark_and_screen()
        if mark == f"{id} sent":
            return
        if mark == f"{id} pasted":
            before = seen.read_text("utf-8")
        else:
            write_whole(seen, before.encode())
            write_whole(file, text.encode())
            if in_pieces := _has_long_line(text) and terminal.reads_lines():
                file = self._folder / "keys"
                write_whole(file, _short_pieces(text).encode())
            bracketed = self._agent.inject == "bracketed"
            terminal.paste(id, file, bracketed=bracketed, in_pieces=in_pieces)
        self._old_tokens = letters(before).count(TOKEN)
        if not _until(lambda: shows_paste(before, terminal.screen(), text), _ECHO_S):
            self._ask_after_paste(before, text)
        elif mark == f"{id} pasted" and TOKEN not in letters(text):
            self._erase_token()  # An earlier try may have left one.
        time.sleep(self._swarm.enter_delay_ms / 1000)
        self._refuse_dialog()

    def _refuse_dialog(self) -> None:
        if self._lookout.look().dialog:
            raise DialogShows

    def _ask_after_paste(self, before: str, text: str) -> None:
        """Keys arrive in order, so a token tells a paste that is late from one that was lost."""
        if self._terminal.reads_lines():
            return  # The system has kept it, though the program's output has broken up its echo.
        if not self._echo_token():
            raise HostError("could not confirm that the text arrived")
        screen = self._terminal.screen()
        self._erase_token()
        if not shows_paste(before, screen, text) and not follows_paste(before, screen, text, TOKEN):
            self._terminal.forget_paste()
            raise HostError("it dropped the text")

    def _tokens(self) -> int:
        return max(0, letters(self._terminal.screen()).count(TOKEN) - self._old_tokens)

    def _echo_token(self) -> bool:
        if not self._tokens():
            self._refuse_dialog()
            self._terminal.press(f"-l {TOKEN}")
        return _until(self._tokens, _ECHO_S)

    def _erase_token(self) -> None:
        for _ in range(3):
            if not (count := self._tokens()):
                return
            self._backspace(count)
            if _until(lambda: not self._tokens(), _ECHO_S * 2):
                return

    def _backspace(self, tokens: int) -> None:
        self._terminal.press(" ".join(["BSpace"] * len(TOKEN) * tokens))


def _has_long_line(text: str) -> bool:
    return any(len(line) > _LINE_BYTES for line in text.encode().splitlines())


def _short_pieces(text: str) -> str:
    """Enter ends each line, and a newline each piece of one, where Ctrl-D is to be typed.

    Within a line, Ctrl-D only hands what has been typed to the program.
    """
    piece = re.compile(f".{{{_LINE_BYTES // 4}}}(?=.)")
    return "\r".join(piece.sub("\\g<0>\n", line) for line in text.split("\n"))


def _until(condition: Callable[[], object], timeout_s: float) -> bool:
    give_up, pause_s = time.monotonic() + timeout_s, 0.01
    while not condition():
        if time.monotonic() > give_up:
            return False
        time.sleep(pause_s)
        pause_s = min(pause_s * 2, 0.25)
    return True
