"""Keeps the view of one run up to date as its log grows. It changes no record."""

import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from dao_core.errors import DaoError, UsageError
from dao_core.kinds import find_runs, kinds
from dao_core.record.events import Event
from dao_core.record.kind import Kind
from dao_core.reply.messages import strip_messages
from dao_core.text import decode
from dao_core.turns.live_output import Stream, TurnStream, file_within
from dao_core.turns.redaction import redactor
from dao_core.turns.requests import OutputRequests
from dao_core.turns.transcripts import read_transcript
from dao_core.view.blocks import Answer, Message, Messages, TurnView
from dao_core.view.model import Seat, View, ViewRequest
from dao_core.workspace import Workspace
from dao_tmux.views.screens import Screens

_PANES_CHECK_S = 0.5
_LAST_REPLY_CHARS = 8_000


def follow(workspace: Workspace, id: str | None, run: int | None = None) -> "Follower":
    """The run that `id` names. Without an id: one that is running, or else the latest."""
    kind, name = _default_run(workspace) if id is None else find_runs(workspace, id)[0]
    return Follower(workspace, kind, name, run)


def _default_run(workspace: Workspace) -> tuple[Kind[Any], str]:
    runs = [(kind, name) for kind in kinds() for name in kind.newest_first(workspace)]
    for kind, name in runs:
        if kind.journal(workspace, name).is_claimed() and kind.read(workspace, name):
            return kind, name
    # A swarm whose router has died is claimed by no process, and its agents still run.
    for kind, name in dict(reversed(runs)).items():
        with suppress(DaoError):
            if Follower(workspace, kind, name).view.state.tone == "running":
                return kind, name
    for kind, name in runs:
        if kind.read(workspace, name):
            return kind, name
    raise UsageError('There is no proposal yet. Start with `dao deliberate "TITLE"`.')


class Follower:
    view: View

    def __init__(
        self,
        workspace: Workspace,
        kind: Kind[Any],
        name: str,
        run: int | None = None,
        *,
        base: str = "",
    ) -> None:
        """`base` is the path below which the workspace's pages are served."""
        self.kind, self.run = kind, run
        self.path = f"{base}/{kind.name}/{kind.address(workspace, name)}"
        self.journal = kind.journal(workspace, name)
        self.journal.on_event = self._hear
        self.began: dict[str, float] = {}
        """When each turn was first heard of, by its folder."""
        self._screens = Screens()
        self._answers: dict[str, Message] = {}
        self._build(self._read())
        if run is not None and run not in self.view.runs:
            raise UsageError(f"{self.view.name} has no run {run}. Leave the run out.")

    @property
    def version(self) -> object:
        """Differs once there is something new to draw."""
        return self._built_from, self.view.seats

    def refresh(self) -> None:
        claimed = self._read()
        # A coordinator that is killed writes no event, and nor does a pane that dies.
        is_polled = self.view.panes_of or self.view.follows_other_logs
        due = is_polled and time.monotonic() - self._built_at > _PANES_CHECK_S
        if due or self._built_from != (self.journal.log.head, claimed):
            self._build(claimed)

    def file(self, turn: TurnView, name: str) -> Path | None:
        return file_within(self.journal.folder, self.journal.path(f"{turn.folder}/{name}"))

    def text(self, turn: TurnView, name: str) -> str | None:
        path = self.file(turn, name)
        return redactor({})(path.read_bytes().decode(errors="replace")) if path else None

    def prompt(self, turn: TurnView) -> str | None:
        return self.text(turn, "prompt.md") if turn.asked is None else turn.asked

    def reply(self, turn: TurnView) -> str | None:
        if not (path := self.file(turn, "output.md")):
            return None
        output = decode(path.read_bytes())
        return redactor({})(read_transcript(turn.format, output).text or output)

    def in_order(self, block: Messages, last: int | None = None) -> list[Message]:
        """The messages and the answers to the person, oldest first."""
        said: list[Message | Answer] = list(block.messages)
        for answer in reversed(block.answers):
            said.insert(answer.after, answer)
        recent = said[-last:] if last else said
        read = (self._as_message(each) if isinstance(each, Answer) else each for each in recent)
        return [message for message in read if message.body]

    def stream(self, turn: TurnView, name: Stream) -> TurnStream:
        recorded = self.journal.path(f"{turn.folder}/{name}")
        live = turn.live_folder / name if turn.live_folder else recorded
        return TurnStream(self.journal.workspace, live, turn.key, recorded)

    def catch_up(self, turns: Iterable[TurnView]) -> None:
        """For a view that looks only once: waits for the output of turns on other machines."""
        if self.journal.is_claimed():
            running = (turn for turn in turns if turn.ending is None)
            asked = [turn.key for turn in running if self.stream(turn, "output.md").ask()]
            OutputRequests(self.journal.workspace).wait_for(asked)

    def screen(self, seat: Seat) -> str:
        """The seat's own terminal, or its last reply once the terminal has gone."""
        config = self.view.panes_of
        screen = self._screens.of(config, self.journal.folder, seat.name) if config else None
        if screen is not None:
            return screen
        heading = f"== its terminal is on {seat.machine}" if seat.machine else "== no terminal"
        if not seat.turns:
            return heading
        reply = self.reply(seat.turns[-1]) or ""
        return f"{heading}; its last reply\n{reply[-_LAST_REPLY_CHARS:]}"

    def _as_message(self, answer: Answer) -> Message:
        turn = answer.turn
        if turn.folder not in self._answers:
            reply = self.reply(turn) or ""
            text = reply if answer.is_whole else strip_messages(reply)
            self._answers[turn.folder] = Message(
                turn.folder, turn.seat, answer.to, text, answer.when
            )
        return self._answers[turn.folder]

    def _read(self) -> bool:
        """Whether the run is claimed. Asked on both sides, so no first or last event is missed."""
        claimed = self.journal.is_claimed()
        self.journal.refresh()
        if not self.journal.log.head:
            raise self.kind.empty_log(self.journal.name)
        return claimed or self.journal.is_claimed()

    def _build(self, claimed: bool) -> None:
        self._built_from, self._built_at = (self.journal.log.head, claimed), time.monotonic()
        request = ViewRequest(claimed, self._screens.alive, self.run)
        self.view = self.kind.view(self.journal, request)

    def _hear(self, event: Event) -> None:
        if event.turn:
            folder = f"run-{event.run}/{event.turn}" if event.run else event.turn
            self.began.setdefault(folder, event.timestamp)
