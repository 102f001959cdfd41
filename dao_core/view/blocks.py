"""What the sections of a view are made of. Each block has a template for HTML and for Markdown."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from dao_core.view.text import Mark, Text, Tone


class TurnView(NamedTuple):
    seat: str
    folder: str
    """Holds its prompt.md, output.md and stderr.log, within the journal's folder."""
    heading: str
    mark: Mark
    ending: str | None
    """It says what the turn came to, and is None until the record does."""
    round: int = 1
    note: str = ""
    format: str = "text"
    live_folder: Path | None = None
    key: str = ""
    """The live folder is this turn's for as long as its `key` file says so."""
    duration_ms: int | None = None
    cost_usd: float | None = None
    estimated_cost_usd: float | None = None
    asked: str | None = None
    """Stands in for prompt.md: a check's command, or the messages that an agent was given."""
    is_check: bool = False
    remarks: Sequence[Text] = ()
    error: str = ""
    """It says why the turn failed, if it did."""

    @property
    def is_running(self) -> bool:
        return self.ending is None and self.mark.tone == "running"


class Facts(NamedTuple):
    facts: Mapping[str, Text]


class Column(NamedTuple):
    heading: str
    numeric: bool = False
    minor: bool = False
    """A narrow screen leaves it out."""


class Table(NamedTuple):
    columns: Sequence[Column]
    rows: Sequence[Sequence[Text]]
    """The first cell names its row."""
    totals: Mapping[str, Text] | None = None


class Prose(NamedTuple):
    markdown: str


class Listing(NamedTuple):
    """What a program printed."""

    caption: str
    text: str


class Card(NamedTuple):
    title: str
    note: str
    items: Sequence[Text]
    footer: Text = ""


class Cards(NamedTuple):
    cards: Sequence[Card]


class Turns(NamedTuple):
    """With a title, a group that folds. Without one, a list that begins with the latest."""

    turns: Sequence[TurnView]
    title: str = ""
    note: str = ""
    mark: Mark | None = None
    facts: Mapping[str, Text] | None = None
    folded: bool = False


class Message(NamedTuple):
    id: str
    sender: str
    to: str | None
    body: str
    when: str
    """It is a round in a council, and a time in a swarm."""
    reply_to: str | None = None
    status: str = "delivered"
    reason: str = ""
    """It says why the message has not been delivered."""
    broadcast: bool = False
    time: float | None = None
    """When it was sent, in epoch seconds, if the kind knows."""


class Answer(NamedTuple):
    """A reply that is meant for the person. Its text is in the turn's files."""

    after: int
    """This many messages came before it."""
    to: str
    when: str
    turn: TurnView
    is_whole: bool = False
    """The messages in the reply stay in it. Otherwise they stand apart, and are not said twice."""


class Messages(NamedTuple):
    messages: Sequence[Message]
    correspondents: Mapping[str, Tone]
    open_ended: bool = False
    """The talk is the work itself: it is shown in order of time, and `dao watch` shows it too."""
    answers: Sequence[Answer] = ()


class Template(NamedTuple):
    """What no other block can draw. It names a pair of templates, .html and .md."""

    name: str
    values: Mapping[str, object]


Block = Facts | Table | Prose | Listing | Cards | Turns | Messages | Template
