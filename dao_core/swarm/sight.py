"""Tells from a terminal's screen whether a draft or a dialog shows, and how the turn stands."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple
from unicodedata import combining, east_asian_width

from dao_core.swarm.cli_screens import MENU, QUESTION, CliScreens
from dao_core.text import plain

_STYLE = re.compile(r"\x1b\[([\d;:]*)m")
_CODE = re.compile(r"[345]8;5;\d+|[345]8;2;\d+;\d+;\d+|[\d:]+")
_COLOUR = re.compile(r"3[0-8](?:[;:].*)?|9[0-7]")
_GREY = re.compile(r"90|38;5;(?:8|24\d)")
_OPTION = re.compile(r"\W*\d+[.)] ")
_RULE = re.compile(r"^[─▔]{3,}$", re.MULTILINE)
_MARGIN = " \xa0│┃"
_DIALOG_ROWS = 14
_ROWS_ABOVE_BOX = 8


class Screen(NamedTuple):
    styled: str
    """The visible rows, with the escapes that set their colours."""
    cursor_x: int
    cursor_y: int
    width: int
    reads_lines: bool = False
    """Such a program erases nothing, so a menu that output follows has been answered."""


@dataclass(frozen=True)
class Sight:
    has_box: bool = False
    """A known CLI's input box shows, so the fields about its turn can be trusted."""
    draft: str = ""
    dialog: str = ""
    """What it asks."""
    before_cursor: str = ""
    has_prompt: bool = False
    is_working: bool = False
    is_interrupted: bool = False
    failure: str = ""
    conversation: str = ""
    """All above the box, which tells one ending from the next with the same words."""


class _Layers(NamedTuple):
    """Three texts of one shape. In the last two, spaces stand for what is left out."""

    text: str
    solid: str
    """Without dim text, such as a placeholder."""
    uncoloured: str


def read_screen(screen: Screen, known: CliScreens, usual_prompt: str = "") -> Sight:
    """`usual_prompt` stood before the cursor when the program became ready."""
    layers = _layers(screen.styled)
    boxes = list(re.finditer(known.box, layers.text, re.MULTILINE)) if known.box else []
    if boxes and not re.search(MENU, layers.text[boxes[-1].end() :]):
        return _read_box(layers, boxes[-1], known)
    return _read_cursor(layers, screen, known, usual_prompt)


def _read_box(layers: _Layers, box: re.Match[str], known: CliScreens) -> Sight:
    above, below = layers.text[: box.start()], layers.text[box.end() :]
    around = "\n".join([*above.rstrip().splitlines()[-_ROWS_ABOVE_BOX:], below])
    starts = [entry.start() for entry in re.finditer(known.entry, above, re.MULTILINE)]
    last_entry = above[starts[-1] :] if starts else ""
    is_interrupted = bool(re.search(known.interrupted, last_entry, re.MULTILINE))
    failure = None if is_interrupted else re.search(known.failed, last_entry, re.MULTILINE)
    return Sight(
        has_box=True,
        draft=layers.solid[box.start(1) : box.end(1)].strip(),
        has_prompt=True,
        is_working=bool(re.search(known.working, around, re.MULTILINE)),
        is_interrupted=is_interrupted,
        failure=" ".join(failure[1].split()) if failure else "",
        conversation=above[: starts[-1]] if starts else "",
    )


def _read_cursor(layers: _Layers, screen: Screen, known: CliScreens, usual_prompt: str) -> Sight:
    rows, y = layers.text.split("\n") + [""] * screen.cursor_y, screen.cursor_y
    start, cursor = sum(len(row) + 1 for row in rows[:y]), _index(rows[y], screen.cursor_x)
    end = start + len(rows[y])
    line = rows[y].ljust(cursor)[:cursor]
    solid = layers.solid[start:end].ljust(cursor)[:cursor]

    def prompt_length() -> int:
        if usual_prompt and line.startswith(usual_prompt):
            return len(usual_prompt)
        return found.end() if (found := re.match(known.prompt, line)) else 0

    top = y
    while line and not prompt_length() and top and _columns(rows[top - 1]) >= screen.width - 1:
        top -= 1  # The line has wrapped.
        line, solid = rows[top] + line, rows[top] + solid
    sight = Sight(before_cursor=line)
    asked = line if line.strip() or not y else rows[y - 1]
    is_usual = bool(usual_prompt) and line.startswith(usual_prompt)
    if not is_usual and re.search(QUESTION, asked):
        return replace(sight, dialog=_menu(rows, screen) or asked.strip(_MARGIN))
    if length := prompt_length():
        after_cursor = layers.uncoloured[start + cursor : end].partition("  ")[0]
        draft = (solid[length:] + after_cursor).strip(_MARGIN)
        sight = replace(sight, has_prompt=True, draft=draft)
        if not re.search(MENU, rows[y]):
            return sight
    menu = _menu(rows, screen)
    return Sight(dialog=menu, before_cursor=line) if menu else sight


def _menu(rows: list[str], screen: Screen) -> str:
    """Returns the question of the menu that is open, if one is."""
    last = [row for row in rows if row.strip(_MARGIN)][-_DIALOG_ROWS:]
    if len(last) < 2 or not re.search(MENU, shown := "\n".join(last)):
        return ""
    newest = last[-2:] if rows[screen.cursor_y].strip() else last[-1:]
    if screen.reads_lines and not any(map(_OPTION.match, newest)):
        return ""
    framed = (row.strip(_MARGIN) for row in _RULE.split(shown)[-1].splitlines())
    # A labelled row, such as an agent's reason, is a detail of the question above it.
    questions = [row for row in framed if row.endswith("?") and not re.match(r"\w+: ", row)]
    return questions[-1] if questions else "a menu is open"


def _layers(styled: str) -> _Layers:
    text, solid, uncoloured = [], [], []
    runs = list(_runs(styled))
    for index, (run, style) in enumerate(runs):
        # A CLI may draw its own cursor over the first letter of its placeholder.
        if style.is_inverse and len(run) == 1 and index + 1 < len(runs):
            style = runs[index + 1][1] if runs[index + 1][0][0].strip() else style
        blank = re.sub(".", " ", run)
        is_faint = style.is_dim or _GREY.fullmatch(style.colour)
        text.append(run)
        solid.append(blank if is_faint else run)
        uncoloured.append(blank if is_faint or style.colour else run)
    return _Layers("".join(text), "".join(solid), "".join(uncoloured))


class _Style(NamedTuple):
    is_dim: bool = False
    is_inverse: bool = False
    colour: str = ""


def _runs(styled: str) -> Iterator[tuple[str, _Style]]:
    style, parts = _Style(), _STYLE.split(styled)
    for codes, run in zip(["0", *parts[1::2]], parts[::2], strict=True):
        for code in _CODE.findall(codes or "0"):
            if code == "0":
                style = _Style()
            elif code in ("2", "22"):
                style = style._replace(is_dim=code == "2")
            elif code in ("7", "27"):
                style = style._replace(is_inverse=code == "7")
            elif code == "39" or _COLOUR.fullmatch(code):
                style = style._replace(colour="" if code == "39" else code)
        if shown := plain(run):
            yield shown, style


def _columns(text: str) -> int:
    return sum(0 if combining(c) else 1 + (east_asian_width(c) in "WF") for c in text)


def _index(row: str, column: int) -> int:
    """Where in the row's text this column is, given that some letters take two."""
    ends = accumulate(map(_columns, row.ljust(column)))
    return sum(end <= column for end in ends)
