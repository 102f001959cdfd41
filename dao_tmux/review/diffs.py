"""Makes the text of a diff, from two trees or a user's file, and finds what it does not show."""

import codecs
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, NamedTuple

from dao_core.errors import HostError, UsageError, file_errors_as
from dao_core.limits import MAX_GIVEN_DIFF_BYTES, MAX_PROPOSAL_BYTES, MIB
from dao_core.review.diff import ChangedFile, changed_files
from dao_core.review.exclusions import Exclusions
from dao_core.review.unseen import is_media, is_pointer
from dao_tmux.review.paths import Paths
from dao_tmux.review.repository import WHOLE_PATCH, Repository, nul_separated

_FILE_START = b"diff --git "
_NEW_BLOB = re.compile(r"^index \w+\.\.([0-9a-f]{40,64})\b", re.MULTILINE)
_EXECUTABLE = re.compile(r"^(index \S+|new (file )?mode) 100755$", re.MULTILINE)
_MOST_BYTES_WITH_NUL = MIB
_MOST_BYTES_OF_MEDIA = 32 * MIB
"""A larger file is not loaded for the sake of its first bytes."""


class _Section(NamedTuple):
    """One file's part of a diff. If that holds a NUL, `text` is only its header."""

    text: str
    in_full: str | None = None
    """Set for text with a NUL in it, which a seat can read all the same."""


def diff_between(
    repository: Repository, old: str, new: str, paths: Paths | None, exclusions: Exclusions | None
) -> tuple[str, Counter[str]]:
    """The diff, and how many bytes were cut from each excluded file's part of it.

    It goes through a file, so that little more than the limit is ever in memory.
    """
    cut_bytes = Counter[str]()
    with file_errors_as(HostError, "read the diff"), TemporaryDirectory() as folder:
        output = Path(folder, "diff")
        flags = (*WHOLE_PATCH, "-M", "--ignore-submodules=none", f"--output={output}")
        (paths or repository).ask("diff-tree", "-r", *flags, old, new)
        sections, size = [], 0
        with output.open("rb") as stream:
            for section in _sections(_lines(stream, exclusions, cut_bytes)):
                sections.append(section)
                require_size(size := size + len(section.in_full or section.text))
    headers = [changed_files(section.text)[0] for section in sections if section.in_full]
    media = media_among(headers, repository)
    binary = {file.text for file in headers if file.name in media}
    texts = (s.in_full if s.in_full and s.text not in binary else s.text for s in sections)
    return "".join(texts), cut_bytes


def media_among(files: Sequence[ChangedFile], repository: Repository | None) -> set[str]:
    """The images, archives and the like. Where git has a file's content, that must agree."""
    named = [file for file in files if is_media(file.name)]
    blobs = [(file.name, _new_blob(file)) for file in named if file.binary]
    asked = {blob for _, blob in blobs if blob}
    found = repository.contents(asked, _MOST_BYTES_OF_MEDIA) if repository else ()
    starts = {blob: content[:512] for blob, content in found}
    false = {name for name, blob in blobs if not is_media(name, starts.get(blob))}
    # A file system without modes marks every image executable, and then its content decides.
    false |= {f.name for f in named if _EXECUTABLE.search(f.text) and _new_blob(f) not in starts}
    return {file.name for file in named} - false


def filtered_among(files: Sequence[ChangedFile], repository: Repository) -> set[str]:
    """The files that a filter, such as one that decrypts, turns into other text at checkout."""
    if not repository.find("config", "--get-regexp", r"^filter\..*\.(smudge|process)$"):
        return set()
    blobs = {f.name: _new_blob(f) for f in files if f.hunks and not (f.deleted or is_pointer(f))}
    fields = repository.listing("check-attr", "--stdin", "filter", stdin=nul_separated(blobs))
    drivers = zip(fields[::3], fields[2::3], strict=True)

    def is_rewritten(name: str) -> bool:
        stored = repository.find("cat-file", "blob", blobs[name])
        checked_out = repository.find("cat-file", "--filters", f"--path={name}", blobs[name])
        return (stored or "").splitlines() != (checked_out or "").splitlines()

    return {
        n for n, driver in drivers if driver not in ("unspecified", "unset") and is_rewritten(n)
    }


def read_diff(stream: BinaryIO) -> str:
    """The files in a diff may have any encoding, so bytes that are not UTF-8 are kept."""
    raw = stream.read(MAX_GIVEN_DIFF_BYTES + 1)
    require_size(len(raw), MAX_GIVEN_DIFF_BYTES)
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return raw.decode("utf-16", errors="replace")
    return raw.decode("utf-8-sig", errors="surrogateescape")


def require_size(size: int, most_bytes: int = MAX_PROPOSAL_BYTES) -> None:
    """`most_bytes` is more for a text whose excluded files are yet to be taken out."""
    if size > most_bytes:
        raise UsageError(
            f"The diff is too large: the limit is {MAX_PROPOSAL_BYTES // MIB} MiB, and none is "
            "ever cut. Name the paths to review, or list generated files under review.exclude."
        )


def _new_blob(file: ChangedFile) -> str:
    found = _NEW_BLOB.search(file.text)
    return found[1] if found else ""


def _lines(
    stream: BinaryIO, exclusions: Exclusions | None, cut_bytes: Counter[str]
) -> Iterator[tuple[bytes, bool]]:
    """Each line, a long one in pieces, and whether it starts a file. Excluded hunks are counted."""
    header, excluded, at_line_start = b"", None, True
    while piece := stream.readline(MIB):
        starts_file = at_line_start and piece.startswith(_FILE_START)
        at_line_start = piece.endswith(b"\n")
        if starts_file:
            header, excluded = piece, None
        elif header and piece.startswith(b"@@ "):
            [file], header = changed_files(header.decode(errors="backslashreplace")), b""
            excluded = file.name if exclusions and exclusions.covers(file) else None
        elif header:
            header += piece
        if excluded:
            cut_bytes[excluded] += len(piece)
        else:
            yield piece, starts_file


def _sections(lines: Iterable[tuple[bytes, bool]]) -> Iterator[_Section]:
    section, has_nul = bytearray(), False
    for piece, starts_file in lines:
        if starts_file:
            yield _section(section, has_nul)
            section, has_nul = bytearray(), False
        has_nul = has_nul or b"\0" in piece
        if not has_nul:
            require_size(len(section) + len(piece))
        if not has_nul or len(section) <= _MOST_BYTES_WITH_NUL:
            section += piece
    yield _section(section, has_nul)


def _section(raw: bytearray, has_nul: bool) -> _Section:
    if not has_nul:
        return _Section(raw.decode(errors="backslashreplace"))
    names = re.search(rb"^--- (.*?)\t?\n\+\+\+ (.*?)\t?\n", raw, re.MULTILINE)
    assert names
    header = raw[: names.start()] + b"Binary files %b and %b differ\n" % names.groups()
    text = header.decode(errors="backslashreplace")
    if len(raw) > _MOST_BYTES_WITH_NUL or names[2] == b"/dev/null":
        return _Section(text)
    try:
        return _Section(text, raw.decode().replace("\0", "\N{SYMBOL FOR NULL}"))
    except UnicodeDecodeError:
        return _Section(text)
