"""Helpers for printing. Whatever came from an agent or a user goes through `plain` first."""

import json
import os
import shutil
import textwrap
from collections.abc import Iterable
from contextlib import suppress

import click

from dao_core.text import plain, shorten
from dao_core.view.text import TERMINAL_COLOURS, Tone

_VOTE_TONES: dict[str, Tone] = {
    **dict.fromkeys(("for", "approved"), "good"),
    **dict.fromkeys(("against", "rejected"), "bad"),
    **dict.fromkeys(("abstain", "undecided"), "warning"),
    "absent": "absent",
}


def colour_of(text: str, tone: Tone | None = None) -> str | None:
    """A vote or a verdict has a tone of its own."""
    return TERMINAL_COLOURS.get(tone or _VOTE_TONES.get(text.strip().lower(), "waiting"))


def styled(text: str, tone: Tone | None = None, *, bold: bool = False) -> str:
    """Click drops the colour when the stream is not a terminal."""
    if os.environ.get("NO_COLOR"):
        return text
    return click.style(text, fg=colour_of(text, tone), bold=bold or None)


def one_line(text: str, limit: int = 200) -> str:
    return shorten(" ".join(plain(text[: limit * 20]).split()), limit)


def wrapped(text: str, indent: str = "  ") -> list[str]:
    """Fits text to the terminal. In a pipe a line stays whole, for grep."""
    width = shutil.get_terminal_size((0, 0)).columns
    if not (width and text):
        return [indent + text] * bool(text)
    return textwrap.wrap(
        text,
        min(width, 110),
        initial_indent=indent,
        subsequent_indent=indent and f"{indent}  ",
        break_on_hyphens=False,
    )


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def print_json(data: object, *, indent: int | None = 2) -> None:
    """ASCII only, so that no control character reaches a terminal, in any locale."""
    click.echo(json.dumps(data, indent=indent).replace("\x7f", "\\u007f"))


def note(text: str) -> None:
    """Print to stderr. This must never end a run, even when the terminal has gone."""
    with suppress(OSError):
        click.echo(plain(text), err=True)


def paragraphs(*sections: Iterable[str]) -> str:
    return "\n\n".join(filter(None, ("\n".join(section) for section in sections)))


def columns(rows: list[list[str]]) -> list[str]:
    """Aligned lines. Cells may be styled."""
    lengths = [[len(click.unstyle(cell)) for cell in row] for row in rows]
    widths = [max(column) for column in zip(*lengths, strict=True)]
    return [
        "  ".join(
            cell + " " * (width - length)
            for cell, width, length in zip(row, widths, row_lengths, strict=True)
        ).rstrip()
        for row, row_lengths in zip(rows, lengths, strict=True)
    ]


def note_unreached(machines: list[str], cluster_problem: str | None) -> None:
    """For the commands that clean."""
    if cluster_problem:
        note(f"No worker was cleaned. {cluster_problem}")
    for name in machines:
        note(f"The worker {name} was not reached. Clean again when it is back.")
