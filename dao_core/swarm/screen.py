"""Reads a terminal's text, whatever borders, margins and wrapping its program draws."""

import re
from collections.abc import Iterable, Sequence
from textwrap import dedent

# Claude Code's `[Pasted text #1 +9 lines]`, Codex's `[Pasted Content 2000 chars]`, and their like.
_CHIP = re.compile(r"\[Pasted\s[^\[\]]{1,200}\]")
_NOT_LETTERS = re.compile(r"[\W_]+")
_BORDER = re.compile(r"^\s*[│┃║▌▎]|[│┃║▐█]\s*$")
_BULLET = re.compile(r"^(\s{0,3})[●⏺•✦](?= )")
_RULE = re.compile(r"\s*[\u2500-\u259f][\s\u2500-\u259f]*")
_OPENS = re.compile(r"( *)<swarm-(?:send|broadcast)\b", re.IGNORECASE)
_CLOSES = re.compile(r"</swarm-(?:send|broadcast)>", re.IGNORECASE)
_SAMPLE_LETTERS = 40
_MIN_LINE_LETTERS = 10


def letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text)


def shows_paste(before: str, screen: str, text: str) -> bool:
    """Looks for one more chip or tail than before, since the head of a paste scrolls away."""
    chips, earlier_chips = _CHIP.findall(screen), _CHIP.findall(before)
    if len(chips) > len(earlier_chips) or set(chips) - set(earlier_chips):
        return True
    # A program that answers each line as it comes shows only the last one whole.
    ending = _ending(text)
    if len(ending) >= _MIN_LINE_LETTERS and _ends_with(screen, ending) > _ends_with(before, ending):
        return True
    now, then, tail = letters(screen), letters(before), letters(text)[-_SAMPLE_LETTERS:]
    if not tail:
        return screen.count(text[-1:]) > before.count(text[-1:])
    return now.count(tail) > then.count(tail)


def follows_paste(before: str, screen: str, text: str, token: str) -> bool:
    """A token that is typed after a paste stands behind it, unless the paste was lost."""
    ahead = letters(screen).rpartition(token)[0].removesuffix(token)
    if (tail := letters(text)[-_SAMPLE_LETTERS:]) and ahead.endswith(tail):
        return True
    line = next((line for line in reversed(screen.splitlines()) if token in line), "")
    margin = line.partition(token)[0]
    is_prompt = any(letters(old).startswith(letters(margin)) for old in ["", *before.splitlines()])
    return bool(_CHIP.search(margin)) or _ends_with(margin, _ending(text)) or not is_prompt


def _ending(text: str) -> str:
    return "".join(text.rpartition("\n")[2].split())[-_SAMPLE_LETTERS:]


def _ends_with(shown: str, ending: str) -> bool:
    return "".join(shown.split()).endswith(ending)


def shows_prompt(screen: str, pattern: str) -> bool:
    """Looks at the last line that has text, with and without the blanks that end it."""
    line = next((line for line in reversed(screen.splitlines()) if line.strip()), "")
    return any(re.search(pattern, text) for text in (line, line.rstrip()))


def new_reply(before: str, screen: str, typed: Iterable[str]) -> str:
    """Returns what the agent wrote since `before`, without the echo of what was typed."""
    lines = _added(_lines(before), _lines(screen))
    for text in typed:
        lines = _without_echo(lines, letters(text))
    lines = [line for line in lines if letters(_CHIP.sub("", line)) or not _CHIP.search(line)]
    return dedent("\n".join(_with_blocks_at_margin(lines))).strip("\n")


def _lines(screen: str) -> list[str]:
    lines = (_BULLET.sub(r"\1 ", _BORDER.sub("", line)).rstrip() for line in screen.splitlines())
    return "\n".join(line for line in lines if not _RULE.fullmatch(line)).rstrip().splitlines()


def _added(old: list[str], new: list[str]) -> list[str]:
    footer = _shared(old[::-1], new[::-1])
    for _ in ("a header that stays put", "what has scrolled"):
        kept, end = max(
            ((_shared(old[start:], new), -start) for start in range(len(old))), default=(0, 0)
        )
        if not any(map(letters, new[:kept])):
            break
        old, new = old[kept - end :], new[kept:]
    return new[: max(0, len(new) - min(footer, len(old)))]


def _shared(one: Sequence[str], other: Sequence[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))


def _without_echo(lines: list[str], typed: str) -> list[str]:
    """Only a run of lines is an echo: a reply may well repeat a line of its prompt."""
    shown = "".join(map(letters, lines))
    spans = [found.span() for found in re.finditer(re.escape(typed), shown)] if typed else []
    if len(typed) < _SAMPLE_LETTERS:
        spans = spans[:1]
    elif not spans:  # It was cut short, or its head has scrolled away.
        head, tail = shown.find(typed[:_SAMPLE_LETTERS]), shown.find(typed[-_SAMPLE_LETTERS:])
        if tail >= 0:
            spans = [(head if 0 <= head <= tail else 0, tail + _SAMPLE_LETTERS)]
        elif head >= 0:
            spans = [(head, head + _shared(shown[head:], typed))]
    kept, start = [], 0
    for line in lines:
        end = start + len(letters(line))
        if not any(start < last and first < end for first, last in spans):
            kept.append(line)
        start = end
    return kept


def _with_blocks_at_margin(lines: list[str]) -> Iterable[str]:
    """The parser takes an indented block for a sample, and a terminal indents everything."""
    margin = ""
    for line in lines:
        if opening := _OPENS.match(line):
            margin = opening[1]
        yield line.removeprefix(margin)
        if _CLOSES.search(line):
            margin = ""
