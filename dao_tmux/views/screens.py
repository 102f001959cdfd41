"""Copies of a swarm's terminals. No client attaches, so no pane is resized or given a key."""

import re
import secrets
import time
from pathlib import Path

from dao_core.text import plain
from dao_core.turns.redaction import redactor
from dao_tmux.hosts.tmux_server import Pane, TmuxServer, in_calls
from dao_tmux.swarm.instance import SwarmInstance, saved_instance

_FRESH_S = 0.15
_SCROLLBACK = 200
_WIDE_GAP = re.compile(r" {24,}")
_LONG_RULE = re.compile(r"(([\u2500-\u259f])\2{23})\2+")
_TRAILING_SPACE = re.compile(r" +((?:\x1b\[[0-9;:]*m *)*)$")


class Screens:
    def __init__(self) -> None:
        self._instance: SwarmInstance | None = None
        self._panes: dict[str, Pane] = {}
        self._copies: dict[str, tuple[Pane, float, str]] = {}
        self._listed = self._copied = float("-inf")

    def alive(self, config: Path, record: Path) -> set[str]:
        """The agents whose panes live, given the swarm's file and its folder in the record."""
        # Read anew: the file may be up on another server by now, or under another name.
        instance = saved_instance(config)
        self._instance = instance if instance and instance.journal.folder == record else None
        self._panes = self._instance.panes() if self._instance else {}
        self._listed = time.monotonic()
        return {name for name, pane in self._panes.items() if not pane.dead}

    def live_pane(self, config: Path, record: Path, agent: str) -> tuple[TmuxServer, Pane] | None:
        is_alive = agent in self.alive(config, record)
        return (self._instance.server, self._panes[agent]) if is_alive and self._instance else None

    def of(self, config: Path, record: Path, agent: str) -> str | None:
        """The agent's screen, with colours, or None if it has no pane."""
        if time.monotonic() - self._listed > _FRESH_S:
            self.alive(config, record)
        panes = self._panes
        if self._instance and self._copied != self._listed:
            self._copied = self._listed
            self._copies = {name: copy for name, copy in self._copies.items() if name in panes}
            self._copy(self._instance, [name for name in panes if self._is_stale(name)])
        return self._copies[agent][2] if agent in panes and agent in self._copies else None

    def _is_stale(self, agent: str) -> bool:
        pane, copy = self._panes[agent], self._copies.get(agent)
        # tmux counts activity in whole seconds, so more may have come in the same one.
        return not copy or copy[0] != pane or copy[1] < pane.active_at + 1

    def _copy(self, instance: SwarmInstance, agents: list[str]) -> None:
        now, end = time.time(), f"dao-end-{secrets.token_hex(8)}"
        capture = ["capture-pane", "-epJ", "-S", str(-_SCROLLBACK), "-t"]
        groups = [[[*capture, self._panes[name].id], ["display", "-p", end]] for name in agents]
        screens: list[str] = []
        for batch in in_calls(groups):
            answer = instance.server.call(batch)
            screens += answer.stdout.decode(errors="replace").split(f"{end}\n")[:-1]
            if answer.status:  # A pane has just gone. The others are copied next time.
                break
        for name, screen in zip(agents, screens, strict=False):
            self._copies[name] = self._panes[name], now, redactor({})(narrowed(screen))


def narrowed(screen: str) -> str:
    """Without the rules, gaps and blank lines that fill a pane, which is larger than a tile."""
    lines: list[str] = []
    for line in _LONG_RULE.sub(r"\1", _WIDE_GAP.sub("  ", screen)).split("\n"):
        lines.append(_TRAILING_SPACE.sub(lambda end: end[1].replace(" ", ""), line))
        if len(lines) > 1 and not plain(lines[-2] + lines[-1]):
            lines[-2:] = [lines[-2] + lines[-1]]  # Its colours may hold for later lines.
    return "\n".join(lines[:-1] if not plain(lines[-1]) else lines)
