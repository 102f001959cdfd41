"""Each file of screens/ is a real CLI's: the cursor's place, then `tmux capture-pane -e`."""

# ruff: noqa: RUF001

from pathlib import Path

import pytest

from dao_core.swarm.cli_screens import SCREENS, UNKNOWN
from dao_core.swarm.sight import Screen, read_screen

DRAFT = {"draft": "half a sentence"}
ERROR = '{"error": {"type": "server_error", "code": "server_error", "message": "made-up fault"}}'
RECORDED = {
    **{f"{cli}-idle": {} for cli in SCREENS},
    **{f"{cli}-draft": DRAFT for cli in SCREENS},
    "claude-working": {"is_working": True},
    "claude-esc": {"draft": "HANGclaude"},
    "claude-dialog": {"dialog": "Do you want to proceed?"},
    "claude-denied": {"is_interrupted": True},
    "claude-menu": {"dialog": "a menu is open"},
    "codex-working": {"is_working": True},
    "codex-esc": {"is_interrupted": True},
    "codex-fail": {"failure": ERROR},
    "codex-dialog": {"dialog": "Would you like to run the following command?"},
    "codex-denied": {"is_interrupted": True},
    "codex-menu": {"dialog": "a menu is open"},
}


def recorded(name):
    text = (Path(__file__).with_name("screens") / f"{name}.txt").read_text("utf-8")
    first, _, styled = text.partition("\n")
    return Screen(styled, *map(int, first.split()[:2]), 160)


def findings(sight):
    names = ("draft", "dialog", "is_working", "is_interrupted", "failure")
    return {name: getattr(sight, name) for name in names if getattr(sight, name)}


@pytest.mark.parametrize("name", RECORDED)
def test_a_real_screen_is_read(name):
    assert findings(read_screen(recorded(name), SCREENS[name.split("-")[0]])) == RECORDED[name]


@pytest.mark.parametrize("name", RECORDED)
def test_drafts_and_dialogs_are_seen_without_knowing_the_cli(name):
    if not name.startswith("opencode"):  # It has no prompt sign.
        seen = findings(read_screen(recorded(name), UNKNOWN))
        assert seen == {k: v for k, v in RECORDED[name].items() if k in ("draft", "dialog")}


def test_a_reply_that_quotes_a_dialog_is_no_dialog():
    screen = recorded("claude-idle")
    quoted = screen.styled.replace("Noted.", "It asks: proceed?\n  ❯ 1. Yes\n    2. No")

    assert findings(read_screen(screen._replace(styled=quoted), SCREENS["claude"])) == {}


@pytest.mark.parametrize(
    ("shown", "column", "usual", "expected"),
    [
        ("me@box:~$", 10, "", {}),
        ("me@box:~/src$ ls >", 19, "me@box:~$ ", {"draft": "ls >"}),
        ("You: hello", 10, "You: ", {"draft": "hello"}),
        ("a > b >", 8, "a > b > ", {}),
        ("> \x1b[2mTry something\x1b[0m", 2, "", {}),
        ("> \x1b[7mT\x1b[0;2mry something", 2, "", {}),
        ("> \x1b[38;2;2;2;2mtyped", 7, "", {"draft": "typed"}),
        ("> home was pressed", 2, "", {"draft": "home was pressed"}),
        ("> 日本      12:00", 6, "", {"draft": "日本"}),
        ("$ " + "x" * 38 + "\nyz", 2, "", {"draft": "x" * 38 + "yz"}),
        ("Fetched 50% of it", 17, "", {}),
        ("Overwrite it? [y/N]", 20, "> ", {"dialog": "Overwrite it? [y/N]"}),
        ("Allow this? (y/n)\n", 0, "> ", {"dialog": "Allow this? (y/n)"}),
        ("Password:", 10, "$ ", {"dialog": "Password:"}),
        ("Allow this? (y/n) y\n>", 2, "> ", {}),
        ("Go on?\n1. Yes\n2. No\n>", 2, "> ", {}),
    ],
)
def test_an_unknown_program_is_read_at_its_cursor(shown, column, usual, expected):
    screen = Screen(shown, column, shown.count("\n"), 40)

    assert findings(read_screen(screen, UNKNOWN, usual)) == expected


@pytest.mark.parametrize(("below", "dialog"), [("", "Go on?"), ("Done.\n", "")])
def test_a_line_readers_menu_is_open_until_output_follows(below, dialog):
    shown = f"Go on?\n1. Yes\n2. No\n{below}"
    screen = Screen(shown, 0, shown.count("\n"), 40, reads_lines=True)

    assert read_screen(screen, UNKNOWN).dialog == dialog
