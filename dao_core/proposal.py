"""What a council decides on."""

import re
from unicodedata import normalize

from dao_core.errors import UsageError, suggest
from dao_core.limits import MAX_PROPOSAL_BYTES, MIB
from dao_core.model import Model, digest

DEFAULT_TYPE = "product-feature"
THRESHOLDS = {
    "product-feature": (60, 55),
    "technical-change": (60, 55),
    "security-change": (75, 70),
    "governance-change": (70, 66),
    "release-change": (50, 51),
}
"""Quorum and approval threshold, in percent, by type of proposal."""


class Draft(Model):
    """A proposal before it has an id."""

    title: str
    description: str = ""
    type: str = DEFAULT_TYPE
    proposed_by: str | None = None

    def identity(self) -> str:
        """Equal for the same title, text and type, however an editor spaced the lines."""
        lines = filter(None, map(str.rstrip, self.description.split("\n")))
        return digest(self.type, normalize("NFC", "\n".join([self.title, *lines])))[:32]


class Proposal(Draft):
    id: int
    created_at: str


def draft_proposal(title: str, description: str, type: str, by: str | None) -> Draft:
    """Check and tidy what a user gave. Raises `UsageError` with every problem."""
    problems = []
    kind = type.strip().lower()
    if kind not in THRESHOLDS:
        problems.append(f'Unknown proposal type "{type}". {suggest(kind, THRESHOLDS)}')
    if not title.strip():
        problems.append("The proposal has no title. Give one, or begin its file with one.")
    parts = (title, description, by or "")
    if any("\0" in part for part in parts):
        problems.append("The proposal holds a NUL character, which no prompt can. Remove it.")
    try:
        if max(len(part.encode()) for part in parts) > MAX_PROPOSAL_BYTES:
            limit = MAX_PROPOSAL_BYTES // MIB
            problems.append(f"The proposal is too large: the limit is {limit} MiB. Shorten it.")
    except UnicodeEncodeError:
        problems.append("The proposal is not valid UTF-8. Convert it, or check the locale.")
    if problems:
        raise UsageError(*problems)
    return Draft(
        title=" ".join(title.split()), description=_tidy(description), type=kind, proposed_by=by
    )


def split_title(document: str) -> tuple[str, str]:
    """A document's first line, less its heading marks, and the rest."""
    document = _tidy(document)
    front_matter = re.match(r"---\n.*?\n---\n\s*", document, re.DOTALL)
    head = front_matter[0] if front_matter else ""
    if named := re.search(r"^title:(.+)", head, re.MULTILINE | re.IGNORECASE):
        return named[1].strip(" \"'"), document
    first, _, rest = document[len(head) :].partition("\n")
    rest = re.sub(r"\A(=+|-+) *(\n|\Z)", "", rest)
    return re.sub(r"^#+\s+", "", first.strip()), head + rest


def _tidy(text: str) -> str:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").rstrip()
    first_word = len(text) - len(text.lstrip())
    return text[text.rfind("\n", 0, first_word) + 1 :]
