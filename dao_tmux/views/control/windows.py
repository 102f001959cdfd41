"""One run as windows of the room. All of it comes from the view model, for any kind."""

import time
from typing import Any, NamedTuple

from dao_core.errors import DaoError
from dao_core.limits import MAX_ROOM_MESSAGES, MAX_SEAT_WINDOWS
from dao_core.record.kind import Kind
from dao_core.text import plain, shorten
from dao_core.view.actions import Action, dao_command
from dao_core.view.blocks import Message, Messages
from dao_core.view.model import Seat, View
from dao_core.view.text import Mark, unstyled
from dao_core.workspace import Workspace
from dao_tmux.swarm.instance import saved_instance
from dao_tmux.swarm.outposts import outpost_of
from dao_tmux.views.control.cluster_link import ClusterLink
from dao_tmux.views.control.terminals.target import (
    PaneTarget,
    RemoteTarget,
    TerminalTarget,
    TurnTarget,
)
from dao_tmux.views.following import Follower
from dao_tmux.views.screens import Screens
from dao_tmux.views.web.output import Output

Json = dict[str, Any]

SHOW_SEATS, HIDE_SEATS = "room.show-seats", "room.hide-seats"

_PREVIEW_LINES = 8
_SUMMARY_LINES = 40
_PREVIEW_CHARS = 160
_TAIL_CHARS = 4000
_MESSAGE_CHARS = 280
_PREVIEW_REST_S = 1.0
_ENDED_REST_S = 1.0
_REST_PER_WORK = 20


class _Tail(NamedTuple):
    output: Output
    text: str


class RunWindows:
    def __init__(self, workspace: Workspace, workspace_id: str, kind: Kind[Any], name: str) -> None:
        self.id = f"{workspace_id}/{kind.name}/{name}"
        self.workspace, self.kind, self.name = workspace, kind, name
        self.follower: Follower | None = None
        self.windows: list[Json] = []
        self.messages: list[Json] = []
        self.seats: dict[str, Seat] = {}
        """Those that have a window, by its id."""
        self.is_opened = False
        """Whether the person asked for its seats. It then stays in the room, however old."""
        self.shows_seats = False
        self._workspace_id = workspace_id
        self._tails: dict[str, _Tail] = {}
        self._first_seen: dict[str, float] = {}
        self._drawn: object = None
        self._due = self._previews_due = 0.0

    @property
    def is_live(self) -> bool:
        return self.follower is not None and self.follower.view.state.tone == "running"

    def refresh(self, *, hurry: bool) -> None:
        if time.monotonic() < self._due and not hurry:
            return
        began = time.thread_time()
        try:
            self._follow(hurry)
        except Exception as error:  # No log, however odd, may take the other windows down.
            # It is read from its start next time, since it may have been restored by then.
            self.follower, self._drawn, self.seats, self.messages = None, None, {}, []
            self.windows, self.is_opened = [self._unreadable(error)], False
        rest_s = (time.thread_time() - began) * _REST_PER_WORK
        self._due = time.monotonic() + max(rest_s, 0 if self.is_live else _ENDED_REST_S)

    def terminal_of(self, window_id: str, link: ClusterLink) -> TerminalTarget | None:
        """It changes nothing here, so it may be called while another thread refreshes."""
        follower, seat = self.follower, self.seats.get(window_id)
        if not follower or not seat:
            return None
        if not (config := follower.view.panes_of):
            return TurnTarget(follower, seat.name)
        if seat.machine:
            instance = saved_instance(config)
            if not instance or instance.journal.folder != follower.journal.folder:
                return None
            outpost = outpost_of(instance, seat.name)
            return RemoteTarget(link, outpost) if outpost else None
        pane = Screens().live_pane(config, follower.journal.folder, seat.name)
        return PaneTarget(*pane) if pane else None

    def _follow(self, hurry: bool) -> None:
        if self.follower:
            self.follower.refresh()
        else:
            base = f"/w/{self._workspace_id}"
            self.follower = Follower(self.workspace, self.kind, self.name, base=base)
        follower, view = self.follower, self.follower.view
        # Seats stay when their run ends, or they would vanish under the eyes of their reader.
        self.shows_seats |= self.is_live or view.panes_of is not None
        version = follower.version, view.state, view.actions, self.shows_seats
        previews_are_due = self.is_live and time.monotonic() >= self._previews_due
        if hurry or previews_are_due or version != self._drawn:
            self._drawn, self._previews_due = version, time.monotonic() + _PREVIEW_REST_S
            shown = view.seats[:MAX_SEAT_WINDOWS] if self.shows_seats else ()
            self.seats = {f"{self.id}/{seat.name}": seat for seat in shown}
            self.windows = [
                self._run(follower),
                *(self._seat(follower, id, seat) for id, seat in self.seats.items()),
            ]
            self.messages = self._messages(follower) if self.seats else []

    def _window(self, id: str, kind: str, title: str, note: str, mark: Mark) -> Json:
        return {
            "id": id,
            "workspace": self._workspace_id,
            "group": self.id,
            "kind": kind,
            "title": plain(shorten(title, _PREVIEW_CHARS)),
            "note": plain(note),
            "machine": "",
            "state": {"label": plain(mark.label), "tone": mark.tone, "since": None, "cause": ""},
            "needsYou": False,
            "terminal": None,
            "preview": [],
            "page": None,
            "actions": [],
        }

    def _unreadable(self, error: Exception) -> Json:
        problem = str(error) if isinstance(error, DaoError | OSError) else repr(error)
        title = f"{self.kind.noun.capitalize()} {self.name}"
        window = self._window(self.id, "run", title, "", Mark("bad", "unreadable"))
        window["state"]["cause"] = plain(problem)
        return window | {"preview": plain(problem).splitlines()}

    def _run(self, follower: Follower) -> Json:
        view = follower.view
        lines = [*map(unstyled, (view.summary, *view.notices))]
        if len(view.seats) > len(self.seats) > 0:
            lines.append(f"Only the first {len(self.seats)} of {len(view.seats)} have a window.")
        unshown = view.seats[len(self.seats) :]  # The others have windows that say how they stand.
        lines += (f"{seat.name}: {seat.status or seat.mark.label}" for seat in unshown)
        return self._window(self.id, "run", view.title, view.name, view.state) | {
            "preview": _summary(lines),
            "page": follower.path,
            "actions": [action.to_dict() for action in (*view.actions, *self._toggles(view))],
        }

    def _toggles(self, view: View) -> list[Action]:
        if self.is_live or view.panes_of or not view.seats:
            return []
        name, verb = (HIDE_SEATS, "Hide") if self.shows_seats else (SHOW_SEATS, "Show")
        command = dao_command("logs", self.name)
        return [Action(name, f"{verb} the {view.member}s", command, {"window": self.id})]

    def _seat(self, follower: Follower, id: str, seat: Seat) -> Json:
        is_agent, turn = follower.view.panes_of is not None, seat.main_turn
        note = seat.note or (turn.heading if turn else "")
        window = self._window(id, "agent" if is_agent else "seat", seat.name, note, seat.mark)
        began = follower.began.get(turn.folder) if turn and not turn.ending else None
        window["state"] |= {"since": seat.since or began, "cause": plain(seat.cause)}
        text = follower.screen(seat) if is_agent else self._output(follower, seat)
        return window | {
            "machine": plain(seat.machine),
            "needsYou": seat.needs_you,
            "terminal": {"takesKeys": is_agent} if is_agent or turn else None,
            "preview": _preview(text[-_TAIL_CHARS:].splitlines())[-_PREVIEW_LINES:],
            "page": follower.path,
            "actions": [action.to_dict() for action in seat.actions],
        }

    def _output(self, follower: Follower, seat: Seat) -> str:
        if not (turn := seat.main_turn):
            return ""
        tail = self._tails.get(seat.name)
        if not tail or tail.output.folder != turn.folder:
            tail = _Tail(Output(follower, turn), "")
        text = (tail.text + tail.output.read(ended=turn.ending is not None))[-_TAIL_CHARS:]
        self._tails[seat.name] = _Tail(tail.output, text)
        return text

    def _messages(self, follower: Follower) -> list[Json]:
        blocks = (block for section in follower.view.sections for block in section.blocks)
        talk = next((block for block in blocks if isinstance(block, Messages)), Messages([], {}))
        delivered = [m for m in talk.messages if m.to and m.status == "delivered"]
        latest = delivered[-MAX_ROOM_MESSAGES:]
        # A council's message has a round and no time. The log was written when it was sent.
        written_at = follower.journal.log.path.stat().st_mtime
        self._first_seen = {m.id: self._first_seen.get(m.id, written_at) for m in latest}
        return [self._message(message, talk) for message in latest]

    def _message(self, message: Message, talk: Messages) -> Json:
        def window_of(name: str | None) -> str | None:
            if talk.correspondents.get(name or "") == "person":
                return None
            id = f"{self.id}/{name}"
            return id if id in self.seats else self.id

        return {
            "id": f"{self.id}/{message.id}",
            "from": window_of(message.sender),
            "to": window_of(message.to),
            "text": plain(shorten(message.body, _MESSAGE_CHARS)),
            "time": message.time or self._first_seen[message.id],
        }


def _summary(lines: list[str]) -> list[str]:
    rest = len(lines) - _SUMMARY_LINES
    return _preview([*lines[:_SUMMARY_LINES], f"And {rest} more." if rest > 0 else ""])


def _preview(lines: list[str]) -> list[str]:
    return [shorten(text, _PREVIEW_CHARS) for line in lines if (text := plain(line).rstrip())]
