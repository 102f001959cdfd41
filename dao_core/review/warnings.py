"""What the reader of a review should know about the change itself."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from dao_core.review.diff import ChangedFile
from dao_core.review.unseen import Unseen

AGENTS_READ = {
    *("agents.md", "agents.override.md", "agent.md", "claude.md", "claude.local.md", "gemini.md"),
    *("qwen.md", "copilot-instructions.md", "opencode.json", "opencode.jsonc", ".mcp.json"),
    *(".agents", ".claude", ".codex", ".cursor", ".gemini", ".opencode", ".qwen"),
    *(".cursorrules", ".windsurfrules", ".clinerules", ".aider.conf.yml"),
}
_FILES_NAMED = 20


def change_warnings(
    files: Sequence[ChangedFile], also_touched: Iterable[str], hidden: Iterable[Unseen]
) -> Iterator[str]:
    names = {name for file in files for name in (file.old_name, file.name)} | {*also_touched}
    parts = {name: set(name.casefold().split("/")) for name in names}
    if own := [name for name in names if ".dao" in parts[name]]:
        yield f"The change touches the council's own files: {listed(own)}."
    if read := [n for n in names if parts[n] & AGENTS_READ or n.endswith(".instructions.md")]:
        yield f"The change touches files that instruct agents: {listed(read)}."
    causes = {each.file: each.cause for each in hidden}
    if binary := [name for name in causes if causes[name] == "binary"]:
        yield f"The diff does not show what these binary files hold: {listed(binary)}."
    if elsewhere := [name for name in causes if causes[name] != "binary"]:
        yield f"The diff only points to what these hold: {listed(elsewhere)}."


def listed(names: Collection[str]) -> str:
    """Names the shallowest first, so that a crowd of record files cannot hide the config."""
    named = sorted(names, key=lambda name: (name.count("/"), name))[:_FILES_NAMED]
    more = len(names) - len(named)
    return ", ".join(named) + (f", and {more} more" if more else "")
