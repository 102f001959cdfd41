"""Tells source files from tests, prose and data, and code from comments.

Pygments knows the languages, but lexing whole files would take longer than all else together.
So each language's lexer is asked once which forms of comment it has, and one pattern finds those.
"""

import re
from functools import cache
from posixpath import basename, splitext
from typing import Literal

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class, get_all_lexers

from dao_core.review.paths import is_test

Role = Literal["source", "test", "prose", "other"]

_PROSE = re.compile(
    r"""(?:^|/) (?:docs?|documentation|examples?|man|changelog\.d|\.changeset) /
    | (?:^|/) [^./]+ $ | \. (?:md|rst|txt|adoc|\d) $""",
    re.IGNORECASE | re.VERBOSE,
)
_NOT_OUR_CODE = re.compile(r"(?:^|/)(?:\.|(?:vendor|node_modules|third_party)/)|\.min\.\w+$")
_NO_PROGRAMS = {"markup", "data", "configs", "special", "textfmts", "html", "css", "diff", "make"}
"""Modules of `pygments.lexers`."""

_LINE_COMMENTS = ("#", "//", "--", ";", "%", "!")
_BLOCK_COMMENTS = (("/*", "*/"), ("(*", "*)"), ("{-", "-}"), ("--[[", "]]"), ("=begin", "=end"))
_DOCSTRING_QUOTES = ('"""', "'''", 'r"""', "r'''")
_SHORT_STRING = r""""(?:[^"\\\n]|\\.){0,999}"|'(?:[^'\\\n]|\\.){0,999}'|\\."""
_BEFORE_A_DOCSTRING = re.compile(r"(?:\A|[^\s(\[{,=+\\]\s*\n)\s*\Z")
RUNS_ON = "\0"
"""Ends a line whose comment goes on in the next. A file that holds it is no source file."""


@cache
def role_of(path: str) -> Role:
    if is_test(path):
        return "test"
    if _PROSE.search(path):
        return "prose"
    is_source = not _NOT_OUR_CODE.search(path) and _lexer_for(suffix_of(path))
    return "source" if is_source else "other"


def suffix_of(path: str) -> str:
    return splitext(basename(path))[1]


def without_comments(path: str, text: str) -> str:
    """Docstrings go too, and every line keeps its number."""

    def hide(found: re.Match[str]) -> str:
        start, whole = found.start(), found[0]
        if whole.startswith(_DOCSTRING_QUOTES):
            if not _BEFORE_A_DOCSTRING.search(text[max(start - 80, 0) : start]):
                return whole
        elif whole[0] in "\"'`\\":
            return whole
        return f"{RUNS_ON}\n" * whole.count("\n")

    return _comments_and_strings(suffix_of(path)).sub(hide, text)


@cache
def _languages() -> dict[str, list[str]]:
    """The names of the languages that use each suffix."""
    names: dict[str, list[str]] = {}
    for name, _, patterns, _ in get_all_lexers(plugins=False):
        for pattern in patterns:
            names.setdefault(pattern.removeprefix("*"), []).append(name)
    return names


@cache
def _lexer_for(suffix: str) -> type[Lexer] | None:
    """None unless the suffix is that of a programming language."""
    lexers = filter(None, map(find_lexer_class, _languages().get(suffix, ())))
    best = max(lexers, key=lambda each: (suffix[1:] in each.aliases, each.priority), default=None)
    return None if not best or best.__module__.rpartition(".")[2] in _NO_PROGRAMS else best


@cache
def _comments_and_strings(suffix: str) -> re.Pattern[str]:
    """Strings are matched too, so that what looks like a comment inside one is passed over."""
    language = _lexer_for(suffix)
    assert language, "only source files are read"
    lexer = language(startinline=True)  # Without it, PHP is taken for the page around it.

    def reads_as(kind: str, sample: str) -> bool:
        tokens = [str(token) for token, text in lexer.get_tokens(sample) if "word" in text]
        return all(kind in token and "Preproc" not in token for token in tokens)

    forms = [
        f"{re.escape(start)}.*?{re.escape(end)}"
        for start, end in _BLOCK_COMMENTS
        if reads_as("Comment", f"{start}\nword\n{end}\n")
    ]
    # A mark that follows other text directly, as in the shell's `$#`, starts no comment.
    forms += (
        rf"{re.escape(mark)}(?<![^\s;,)}}]{re.escape(mark)})[^\r\n]*"
        for mark in _LINE_COMMENTS
        if reads_as("Comment", f"{mark} word\n")
    )
    forms += (
        f"{quote}.*?{quote[-3:]}"
        for quote in (*_DOCSTRING_QUOTES, "`")
        if reads_as("String", f"x = {quote}\nword\n{quote[-3:]}\n")
    )
    return re.compile("|".join([*forms, _SHORT_STRING]), re.DOTALL)
