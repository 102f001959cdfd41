"""Text from users and agents, as it was written, in HTML that can load nothing and run nothing.

Most of Markdown's marks are also code: `__init__.py`, `build/*`, a backslash, a line of a diff.
So only code, tables and links are drawn as such, and a heading keeps its `#`.
"""

import re
from functools import lru_cache

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from markupsafe import Markup

from dao_core.markdown import as_text, fenced
from dao_core.text import plain
from dao_core.turns.redaction import redactor

_MAX_PARSED_CHARS = 50_000


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("http://", "https://"))


def _restore_lines(state: StateCore) -> None:
    """The parser drops a paragraph's first indent, and a heading's marks."""
    lines = state.src.split("\n")
    for opening, content in zip(state.tokens, state.tokens[1:], strict=False):
        if opening.type in ("paragraph_open", "heading_open") and opening.map:
            content.content = "\n".join(lines[slice(*opening.map)])


_PARSER = _Parser("zero").enable(["fence", "backticks", "heading", "table", "link", "image"])
_PARSER.core.ruler.after("block", "restore_lines", _restore_lines)
_redact = redactor({})


def prose(text: str) -> Markup:
    if len(text) > _MAX_PARSED_CHARS:
        return Markup('<pre tabindex="0">{}</pre>').format(_redact(plain(text)))
    return _rendered(text)


@lru_cache(maxsize=2048)
def _rendered(text: str) -> Markup:
    tokens = _PARSER.parse(_redact(plain(text)))
    for token in tokens:
        _disarm(token)
    return Markup(_PARSER.renderer.render(tokens, _PARSER.options, {}))


def _disarm(token: Token) -> None:
    token.attrs.pop("style", None)
    if token.type == "image":
        token.type, token.content, token.children = "text", f"[image: {token.content}]", None
    elif token.type == "link_open":
        token.attrs.update(rel="noopener noreferrer nofollow", target="_blank")
    elif token.type in ("heading_open", "heading_close"):
        token.tag = f"h{min(6, int(token.tag[1]) + 3)}"  # Below the page's own.
    for child in token.children or ():
        _disarm(child)


def in_item(text: str, depth: int = 1) -> str:
    """Ends an item of a Markdown list. Several lines keep their breaks, in a block of code."""
    text = _redact(plain(text)).strip("\n")
    if "\n" not in text:
        return f" {as_text(text)}"
    return f"\n\n{fenced(text)}".replace("\n", "\n" + "  " * depth) + "\n"


def with_code(text: str) -> Markup:
    """Sets what is between backticks as code. All else stays as written, such as `__init__.py`."""
    parts = re.split(r"`([^`\n]+)`", plain(text))
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(part) if n % 2 else part for n, part in enumerate(parts))
