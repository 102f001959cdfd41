"""What is known of each CLI's screens, as patterns. docs/swarm-agents.md names the versions."""

# ruff: noqa: RUF001

from dataclasses import dataclass


@dataclass(frozen=True)
class CliScreens:
    """Each is a regular expression in which ^ and $ match at every row. An empty one is unknown."""

    box: str = ""
    """The input box, with what it holds as group 1. Without one, the cursor's row is read."""
    prompt: str = r"[\s│┃]*\* |.{0,120}?(?:[>❯›»$#➜λ]|(?<!\d)%)[ \xa0]"
    """What stands before the typed text in the cursor's row."""
    working: str = ""
    """Shows around the box during a turn."""
    entry: str = ""
    """Begins an entry of the conversation. The next two are looked for in the last entry."""
    interrupted: str = ""
    failed: str = ""
    """Group 1 is the cause."""


UNKNOWN = CliScreens()
SCREENS: dict[str | None, CliScreens] = {
    "claude": CliScreens(
        box=r"^─{3}.*\n[❯!](.*\n(?:(?:  .*)?\n)*?)─{3}.*",
        working=r"esc to interrupt|^[·✢✳✶✻✽*] \w[^\n…]*…",
        entry=r"^[❯●⏺] ",
        interrupted=r"⎿\s+Interrupted",
        failed=r"^(?:[●⏺]|\s+⎿)\s+(API Error.*)",
    ),
    "codex": CliScreens(
        box=r"^─{3}.*\n[›!](.*\n(?:(?:  .*)?\n)*?)─{3}.*",
        working=r"^\S.*\(\d.* • esc to interrupt\)",
        entry=r"^[›•■] ",
        interrupted=r"^■ Conversation interrupted",
        failed=r"^■ (.+(?:\n.+)*)",
    ),
    "gemini": CliScreens(prompt=r"│? [>*! ] "),
    "opencode": CliScreens(prompt=r" *┃  "),
}

QUESTION = (
    r"(?i)(?:[\[(]y(?:es)?/no?\b[^\])]*[\])]|\bpass(?:word|phrase)\b[^:]*:"
    r"|\bpress (?:enter|return|any key)\b.{0,40})\W*$"
)
"""Any program asks for an answer with a last row like this."""
MENU = (
    r"(?im)^[\s│┃]*(?:[❯›>●] \d+[.)] \S|1[.)] (?:yes|allow)\b)"
    r"|\benter\b.{0,4}(?:confirm|select)\b|\besc to cancel[\s│┃]*$|allow once.+reject"
)
"""Any program offers a choice with rows like these, unless its prompt shows below them."""
