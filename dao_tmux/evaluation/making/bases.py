"""Gives each chosen change a base commit and a diff. It adds objects to git, and no ref."""

import os
from collections.abc import Iterator, Sequence

from dao_core.evaluation.cases import Case
from dao_core.evaluation.choosing import Choice
from dao_tmux.evaluation.making.git_history import patches
from dao_tmux.review.repository import Repository

_IMPORT = ("-c", "pack.compression=1", "fast-import", "--quiet", "--depth=0")
# fast-import builds on a branch. It writes none that has been reset to nothing.
_BRANCH = b"refs/dao/unwritten"
_COMMIT = b"commit %b\nmark :%d\ncommitter dao <dao@localhost> 946684800 +0000\ndata 5\nBase\n"


def cases_of(repository: Repository, choices: Sequence[Choice]) -> list[Case]:
    """The changed tree is always a real commit's, so its tests and docs agree with its code."""
    asked = "".join(f"{choice.leads_to}^{{tree}}\n" for choice in choices).encode()
    trees = repository.ask("cat-file", "--batch-check=%(objectname)", stdin=asked).split()
    numbered = enumerate(zip(choices, trees, strict=True), 1)
    commands = b"".join(part for mark, (c, tree) in numbered for part in _base(c, tree, mark))
    bases = repository.ask(*_IMPORT, stdin=commands).decode().split()
    # Each diff is asked for backwards, so that git prints it under the id of its base.
    pairs = (f"{base} {choice.leads_to}" for choice, base in zip(choices, bases, strict=True))
    diffs = patches(repository, pairs, "-R", "--src-prefix=b/", "--dst-prefix=a/")
    return [
        Case(
            id=choice.id,
            base=base,
            diff=diff,
            defects=choice.defects,
            leads_to=choice.leads_to,
            origin=choice.origin,
            note=choice.note,
        )
        for choice, (base, diff) in zip(choices, diffs, strict=True)
    ]


def _base(choice: Choice, tree: bytes, mark: int) -> Iterator[bytes]:
    yield _COMMIT % (_BRANCH, mark)
    yield b'M 040000 %b ""\n' % tree
    files = {file.path: file for file in choice.commit.sources}
    for change in choice.changes:
        file, text = files[change.path], change.base_text().encode()
        path = b'"%b"' % b"".join(b"\\%03o" % byte for byte in os.fsencode(file.path))
        if file.status == "A":
            yield b"D %b\n" % path
        else:
            yield b"M %b inline %b\ndata %d\n%b\n" % (file.mode.encode(), path, len(text), text)
    yield b"\nreset %b\n\nget-mark :%d\n" % (_BRANCH, mark)
