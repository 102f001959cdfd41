"""What a person can do to a run, as plain data. The control room offers it; a page names it."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from pydantic.alias_generators import to_camel


class Field(NamedTuple):
    """One thing that an action asks for."""

    name: str
    label: str
    type: Literal["text", "lines", "choice", "flag"] = "text"
    choices: Sequence[str] = ()
    """A choice allows only these. For text they are suggestions."""
    value: str | bool = ""
    required: bool = False
    labels: Mapping[str, str] = {}
    """What to show for a choice, where its value says too little."""
    from_inventory: Literal["machines", "agents", "models", "efforts"] | None = None
    """It names a machine or an agent CLI there, or gets its suggestions from that CLI."""


class Action(NamedTuple):
    name: str
    label: str
    command: str
    """What to type instead. Words in capitals stand for the fields."""
    arguments: Mapping[str, str] = {}
    """They say what it acts on, and go back with the fields' values."""
    fields: Sequence[Field] = ()
    is_grave: bool = False
    """Whether it ends or changes something for good, so that the person must confirm it."""

    def to_dict(self) -> dict[str, object]:
        """As the control room's page gets it."""
        return {
            "name": self.name,
            "label": self.label,
            "command": self.command,
            "arguments": dict(self.arguments),
            "fields": [
                {to_camel(key): value for key, value in field._asdict().items()}
                for field in self.fields
            ],
            "isGrave": self.is_grave,
        }


def dao_command(*words: object) -> str:
    """Quoted for a shell, since names come from users and agents."""
    return shlex.join(["dao", *map(str, words)])
