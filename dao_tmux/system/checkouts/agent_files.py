"""Keeps a change from configuring the agents that review it."""

import posixpath
import re
import unicodedata
from collections.abc import Callable, Iterable

from dao_core.review.warnings import AGENTS_READ
from dao_tmux.system.checkouts.repository import LINK, SUBMODULE, Clone, Entries, entries_of, git

_ALSO_READ = re.compile(
    r"""\.env.*
      | (?:agents?|claude|gemini|grok|qwen|context)(?:\.local|\.override)?\.md
      | \.grok | \.(?:claude|opencode)\.json | \.(?:gemini|rg)?ignore
    """,
    re.VERBOSE | re.DOTALL,
)
"""The names that configure an agent, beyond those that a review warns of."""
_PLAIN_FILE = "100644"
_MOST_LINKS = 40
"""Linux follows no more in one path."""


def configures_agent(name: str) -> bool:
    parts = _folded(name).split("/")
    return any(part in AGENTS_READ or _ALSO_READ.fullmatch(part) for part in parts)


def restore_agent_files(clone: Clone, *, everything: bool = False) -> Callable[[str], bool]:
    """Puts them as the base has them, and returns the test of which paths they are.

    A link that the change adds becomes a file that names its target, so it leads nowhere.
    """
    base, tree = entries_of(clone.source, clone.base), entries_of(clone.source, clone.tree)
    linked = _behind_links(clone, base)

    def is_kept(name: str) -> bool:
        folded = f"{_folded(name)}/"
        return everything or configures_agent(name) or folded.startswith(tuple(linked))

    changed = {name for name, _ in base.items() ^ tree.items()}
    kept = {name for name in changed if is_kept(name)}
    restored = {name: base[name] for name in kept & base.keys() if base[name][0] != SUBMODULE}
    for name in (changed - kept) & tree.keys():
        if tree[name][0] == LINK:
            restored[name] = (_PLAIN_FILE, tree[name][1])
    replaced = [name for name in {*kept, *restored} & tree.keys() if tree[name][0] != SUBMODULE]
    if replaced or restored:
        clone.replace(replaced, restored)
    return is_kept


def _behind_links(clone: Clone, base: Entries) -> set[str]:
    """What the base's agent files lead to, such as `docs/rules.md` behind `CLAUDE.md`."""
    links = {name: blob for name, (mode, blob) in base.items() if mode == LINK}

    def follow(steps: Iterable[str], at: str, followed: list[str]) -> str:
        for step in steps:
            at = posixpath.normpath(posixpath.join(at, step))
            if at in links and len(followed) < _MOST_LINKS:
                followed.append(at)
                target = git(clone.source, "cat-file", "blob", links[at])
                start = "/" if target.startswith("/") else posixpath.dirname(at)
                at = follow(target.split("/"), start, followed)
        return at

    reached: set[str] = set()
    waiting = set(filter(configures_agent, links))
    while waiting:
        followed: list[str] = []
        end = follow(waiting.pop().split("/"), "", followed)
        reached |= {*followed, end}
        waiting |= {name for name in links if name.startswith(f"{end}/")}
        waiting -= reached
    return {f"{_folded(name)}/" for name in reached}


def _folded(name: str) -> str:
    """Names that some file system takes for the same one come out the same."""
    return unicodedata.normalize("NFKC", name).casefold()
