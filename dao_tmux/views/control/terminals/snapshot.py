"""Turns what tmux holds of a pane into the bytes that bring a new terminal to the same state."""

from dao_tmux.views.control.terminals.control_mode import Printed
from dao_tmux.views.control.terminals.source import Ended, Screen, Size

_MODES = {
    "cursor_flag": ("\x1b[?25l", "\x1b[?25h"),
    "wrap_flag": ("\x1b[?7l", "\x1b[?7h"),
    "insert_flag": ("", "\x1b[4h"),
    "keypad_cursor_flag": ("", "\x1b[?1h"),
    "keypad_flag": ("", "\x1b="),
    "origin_flag": ("", "\x1b[?6h"),
    "mouse_standard_flag": ("", "\x1b[?1000h"),
    "mouse_button_flag": ("", "\x1b[?1002h"),
    "mouse_all_flag": ("", "\x1b[?1003h"),
    "mouse_sgr_flag": ("", "\x1b[?1006h"),
}
"""For each of tmux's flags, what to write when it is off and when it is on."""
_FIELDS = (
    *("pane_pid", "pane_width", "pane_height", "history_size", "cursor_x", "cursor_y"),
    *("alternate_on", "alternate_saved_x", "alternate_saved_y"),
    *("scroll_region_upper", "scroll_region_lower", *_MODES),
)
_LINE_DRAWING = b"\x1b)0"
"""A capture shifts to the second character set for boxes."""
_PLAIN = b"\x1b[m\x0f"
_NEW_LINE = b"\r\n\x1b7\x1b[m\x1b[K\x1b8"
"""A line that scrolls in takes the background colour in force, so it is wiped."""


def unescaped(text: bytes) -> bytes:
    """tmux writes control characters and the backslash in octal."""
    return text.decode("unicode_escape").encode("latin-1")


def snapshot_commands(pane: str, scrollback: int) -> list[str]:
    capture = f"capture-pane -epJ -t {pane}"
    history = f"{capture} -S -{scrollback}"
    fields = ",".join(f"#{{{name}}}" for name in _FIELDS)
    return [
        f"capture-pane -pPC -t {pane}",  # This is an escape sequence that has only begun.
        f"display -p -t {pane} '{fields}'",
        f"if -F -t {pane} '#{{alternate_on}}' '{history} -E -1 ; {capture} -a ; {capture}' "
        f"'{history}'",
    ]


def screen_from(printed: list[Printed]) -> Screen:
    """`printed` is the answer to `snapshot_commands`."""
    begun, (values,), _, *captures = printed
    pane = {name: int(value or 0) for name, value in zip(_FIELDS, values.split(b","), strict=True)}
    if not pane["pane_width"]:
        raise Ended
    if pane["alternate_on"]:
        history, covered, shown = captures
        # With no history, tmux gives the first line of the screen for it.
        drawing = (_text(history) + b"\r\n" if pane["history_size"] else b"") + _text(covered)
        drawing += _move(pane["alternate_saved_x"], pane["alternate_saved_y"])
        drawing += b"\x1b[?1049h\x1b[H" + _text(shown)
    else:
        drawing = _text(captures[0])
    top, bottom = pane["scroll_region_upper"], pane["scroll_region_lower"]
    modes = "".join(choices[pane[flag]] for flag, choices in _MODES.items())
    drawing += f"\x1b[{top + 1};{bottom + 1}r{modes}".encode()
    drawing += _move(pane["cursor_x"], pane["cursor_y"] - top * pane["origin_flag"])
    return Screen(
        _LINE_DRAWING + drawing + unescaped(b"".join(begun)),
        Size(pane["pane_width"], pane["pane_height"]),
        program=str(pane["pane_pid"]),
    )


def _text(lines: Printed) -> bytes:
    return _NEW_LINE.join(lines) + _PLAIN


def _move(column: int, row: int) -> bytes:
    return f"\x1b[{row + 1};{column + 1}H".encode()
