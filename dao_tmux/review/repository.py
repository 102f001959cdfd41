"""Asks git about a change, in ways that no user setting alters.

It may add objects to the repository, and never touches the index, the files or a branch.
"""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

from dao_core.errors import UsageError
from dao_core.limits import MAX_COMMIT_MESSAGE_CHARS, MAX_COMMIT_MESSAGES, MAX_CONFIG_BYTES
from dao_core.settings.files import read_user_stream
from dao_core.text import shorten
from dao_tmux.system.git import GitFailed, run_git

_SETTINGS = (
    "core.quotePath=false",
    "core.splitIndex=false",
    "core.safecrlf=false",
    "core.fsmonitor=false",
    "index.sparse=false",
    "diff.suppressBlankEmpty=false",
    "diff.indentHeuristic=true",
    "diff.renameLimit=1000",
)
LINK_MODE = "120000"
# With --text, no attribute can hide a file. What is binary is told from the content instead.
WHOLE_PATCH = ("-p", "--text", "--full-index", "--no-ext-diff", "--no-textconv", "--no-color")
OWN_ATTRIBUTES_ONLY = ("-c", f"core.attributesFile={os.devnull}")


@dataclass(frozen=True)
class Repository:
    top: Path

    @classmethod
    def around(cls, folder: Path) -> "Repository":
        if not shutil.which("git"):
            raise UsageError("git is not installed, or not on PATH. Install it, or give --diff.")
        try:
            top = run_git(folder, "rev-parse", "--show-toplevel")
        except GitFailed as error:
            raise UsageError(
                f"There is no git repository to review here ({error}). "
                "Run this inside one, or give --diff FILE."
            ) from error
        return cls(Path(os.fsdecode(top.removesuffix(b"\n"))).resolve())

    def ask(self, *arguments: str, index: Path | None = None, stdin: bytes = b"") -> bytes:
        words = ("--no-optional-locks", *arguments)
        return run_git(self.top, *words, settings=_SETTINGS, index=index, stdin=stdin)

    def listing(self, *arguments: str, index: Path | None = None, stdin: bytes = b"") -> list[str]:
        """The entries that a command prints under `-z`."""
        command, *rest = arguments
        said = self.ask(command, "-z", *rest, index=index, stdin=stdin)
        return os.fsdecode(said).split("\0")[:-1]

    def find(self, *arguments: str) -> str | None:
        """What a command prints, or None if git refuses it."""
        with suppress(GitFailed):
            return self.ask(*arguments).decode(errors="replace").strip()
        return None

    def commit_of(self, ref: str) -> str | None:
        return self._object_of(ref + "^{commit}")

    def tree_of(self, revision: str) -> str | None:
        return self._object_of(revision + "^{tree}")

    def _object_of(self, name: str) -> str | None:
        asked = ("rev-parse", "--verify", "-q", "--end-of-options", name)
        return None if "\0" in name else self.find(*asked)

    def branch(self) -> str | None:
        """None on a detached HEAD."""
        return self.branch_named(self.find("symbolic-ref", "-q", "HEAD") or "")

    def branch_named(self, ref: str) -> str | None:
        """The branch that `ref` means, without its remote: `main` for `origin/main`."""
        if not ref.startswith("refs/"):
            asked = ("--verify", "-q", "--symbolic-full-name", "--end-of-options", ref)
            ref = self.find("rev-parse", *asked) or ""
        found = re.fullmatch(r"refs/(?:heads|remotes/[^/]+)/(.+)", ref)
        return found[1] if found else None

    def messages(self, *revisions: str) -> list[str]:
        """Those of the latest commits, oldest first, each cut to a length that is worth reading."""
        asked = ("-z", "--no-show-signature", "--encoding=UTF-8", "--format=%B", "--reverse")
        text = self.ask("log", *asked, f"--max-count={MAX_COMMIT_MESSAGES}", *revisions, "--")
        messages = map(str.strip, text.decode(errors="replace").split("\0"))
        return [shorten(message, MAX_COMMIT_MESSAGE_CHARS) for message in messages if message]

    def index(self) -> Path:
        """For `git commit -a` or `git commit FILE`, a hook is given an index of its own."""
        if of_hook := os.environ.get("GIT_INDEX_FILE"):
            return self.top / of_hook
        return self.top / os.fsdecode(self.ask("rev-parse", "--git-path", "index")[:-1])

    def inside(self, path: Path) -> Path | None:
        """The path from the top of the repository, if it is below that."""
        return path.relative_to(self.top) if path.is_relative_to(self.top) else None

    def modes_changed(self, old: str, new: str) -> dict[str, str]:
        """Each file that differs between two trees, with the mode that it has in the new one."""
        fields = self.listing("diff-tree", "-r", "--ignore-submodules=none", old, new)
        pairs = zip(fields[::2], fields[1::2], strict=True)
        return {readable(name): entry.split()[1] for entry, name in pairs}

    def blob_at(self, tree: str, name: str, links_left: int = 8) -> str | None:
        """A link is followed inside that tree, never into the work tree."""
        if name.startswith(("/", "../")) or name in (".", "..") or "\0" in name:
            return None
        entry = os.fsdecode(self.ask("ls-tree", tree, "--", f":(literal){name}")).split()
        if entry[1:2] != ["blob"]:
            return None
        if entry[0] != LINK_MODE:
            return entry[2]
        link = os.fsdecode(self.ask("cat-file", "blob", entry[2]))
        target = os.path.normpath(os.path.join(os.path.dirname(name), link))
        return self.blob_at(tree, target, links_left - 1) if links_left else None

    def user_text(self, blob: str, name: str) -> str:
        """A file that a person wrote, held to the same rules as on the disk."""
        return read_user_stream(BytesIO(self.ask("cat-file", "blob", blob)), MAX_CONFIG_BYTES, name)

    def contents(self, blobs: Iterable[str], most_bytes: int) -> Iterator[tuple[str, bytes]]:
        """Each of these blobs that git has, unless it is larger than `most_bytes`."""
        if not (asked := "".join(f"{blob}\n" for blob in blobs)):
            return
        sizes = self.ask("cat-file", "--batch-check", stdin=asked.encode()).decode().splitlines()
        found = (line.split() for line in sizes if " blob " in line)
        small = "".join(f"{blob}\n" for blob, _, size in found if int(size) <= most_bytes)
        stream = BytesIO(self.ask("cat-file", "--batch", stdin=small.encode()))
        while header := stream.readline().decode().split():
            yield header[0], stream.read(int(header[2]) + 1)[:-1]


def readable(name: str) -> str:
    """A file's name as a diff spells it, with the bytes that are not UTF-8 escaped."""
    return os.fsencode(name).decode(errors="backslashreplace")


def nul_separated(names: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{name}\0" for name in names))
