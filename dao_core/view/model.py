"""A run as it stands, as plain data. A kind builds it, and no view knows any kind."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from dao_core.view.actions import Action
from dao_core.view.blocks import Block, Template, TurnView
from dao_core.view.text import Mark, Text

LivePanes = Callable[[Path, Path], Collection[str]]
"""Asks tmux which agents are alive, given a swarm's file and its folder in the record."""


class ViewRequest(NamedTuple):
    """What a view depends on besides the log."""

    claimed: bool
    """Whether a process was working on the run while the log was read."""
    live_panes: LivePanes
    run: int | None = None
    """One of `View.runs`, in place of the current one."""


class Seat(NamedTuple):
    """A council's seat, a lane or a swarm's agent. Each has a tile."""

    name: str
    mark: Mark
    turns: Sequence[TurnView] = ()
    """Its tile shows these turns."""
    note: str = ""
    """By default the heading of its main turn."""
    status: str = ""
    """For a terminal, which has no room for a note and a mark. By default the mark's label."""
    last_line: str = ""
    """Follows its turns in a terminal's tile, to say how it ended."""
    since: float | None = None
    """When it came into the state that its mark names, in epoch seconds."""
    cause: str = ""
    needs_you: bool = False
    actions: Sequence[Action] = ()
    """What a person can do to it now."""
    machine: str = ""
    """The other machine on which its terminal is."""

    @property
    def main_turn(self) -> TurnView | None:
        """The latest turn, except that an ended check says less than the work before it."""
        telling = [turn for turn in self.turns if not (turn.is_check and turn.ending)]
        return next(reversed(telling or self.turns), None)


class Section(NamedTuple):
    id: str
    heading: str
    blocks: Sequence[Block]


OUTPUT = Section("output", "Output", [Template("terminals", {})])
TIMELINE = Section("timeline", "Timeline", [Template("timeline", {})])


class View(NamedTuple):
    name: str
    """It gives the kind and the id, as in "Proposal 1"."""
    title: str
    state: Mark
    finished: bool
    """Whether `dao logs -f` may stop."""
    summary: Text = ""
    about: Sequence[Text] = ()
    """The line above the title. By default the name."""
    tags: Sequence[str] = ()
    notices: Sequence[Text] = ()
    progress: Sequence[str] = ()
    """What follows the name in a terminal's status line. By default the state and the title."""
    member: str = "seat"
    """This is the kind's own word for a seat."""
    seats: Sequence[Seat] = ()
    turns: Sequence[TurnView] = ()
    """The turns are in the order in which they began."""
    sections: Sequence[Section] = ()
    """A section with no blocks is left out."""
    runs: Sequence[int] = ()
    current_run: int | None = None
    panes_of: Path | None = None
    """A swarm's file. Tiles then show the seats' own terminals, in place of their turns."""
    follows_other_logs: bool = False
    """It can change while the run's own log does not, so it is built again every moment."""
    row_notes: Sequence[str] = ()
    """The front page puts these beside the title."""
    search_texts: Sequence[str] = ()
    """What a search looks at besides the name and the title."""
    actions: Sequence[Action] = ()
    """What a person can do to the whole run now."""

    @property
    def members(self) -> list[str]:
        """The seats, and whoever took a turn and has left since."""
        return list(dict.fromkeys([*(s.name for s in self.seats), *(t.seat for t in self.turns)]))

    @property
    def status_line(self) -> str:
        return " | ".join([self.name, *(self.progress or (self.state.label, self.title))])


class Row(NamedTuple):
    """A run on the front page."""

    name: str
    title: str
    state: Mark
    notes: Sequence[str]
    began: str
    """The time of its first event, in ISO 8601."""
