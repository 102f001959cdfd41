"""What a council decides on."""

import re
from collections.abc import Sequence
from unicodedata import normalize

from pydantic import Field

from dao_core.council.rules.names import ProposalRef, number_of, parse_ref
from dao_core.errors import UsageError, suggest
from dao_core.limits import MAX_OPTIONS, MAX_PROPOSAL_BYTES, MIB
from dao_core.model import Model, digest, is_empty
from dao_core.review.exclusions import Excluded
from dao_core.review.surroundings import Surroundings
from dao_core.review.unseen import Unseen

DEFAULT_TYPE = "product-feature"
THRESHOLDS = {
    "product-feature": (60, 55),
    "technical-change": (60, 55),
    "security-change": (75, 70),
    "governance-change": (70, 66),
    "release-change": (50, 51),
}
"""Quorum and approval threshold, in percent, by type of proposal."""


_ASKED = {"change", "rules", "excluded", "config_file", "fail_on", "prove"}
"""A review with other values of these is another proposal."""


class Follows(Model):
    """Ties the review of a lane's work to the review whose findings that lane mends."""

    name: str
    """The proposal that it continues, though that is of another change."""
    commit: str
    """The lane's."""
    findings: tuple[str, ...]
    """Every seat is asked whether these are fixed, even if they do not block."""


class Review(Model):
    """The change that a proposal puts before the council."""

    diff: str
    tree: str | None = None
    """The git tree that is judged. Without one, the seats run in the folder as it is."""
    old_tree: str | None = None
    """The tree that the diff starts from."""
    repository: str = "."
    """The top of the checkout that the change is in, relative to the folder that holds `.dao/`."""
    base: str | None = None
    """The commit that the settings came from."""
    staged_settings: bool = False
    """The settings came from `tree`, because the work tree's were different."""
    unseen: tuple[Unseen, ...] = ()
    warnings: tuple[str, ...] = ()
    salt: str = ""
    """Makes it a proposal of its own, where the recorded one cannot be trusted."""
    change: str | None = Field(default=None, exclude_if=is_empty)
    """The same for every push of one change. Without it, no other proposal is continued."""
    carried: tuple[str, ...] = Field(default=(), exclude_if=is_empty)
    """The proposals' folders that the change adds to or edits. None of them is continued."""
    commits: tuple[str, ...] = Field(default=(), exclude_if=is_empty)
    """Their messages."""
    rules: dict[str, str] = Field(default_factory=dict, exclude_if=is_empty)
    """Each text of the team's rules, by the names of the files that hold it, joined by commas."""
    excluded: tuple[Excluded, ...] = Field(default=(), exclude_if=is_empty)
    """The changed files of which `diff` has the header alone."""
    config_file: str | None = Field(default=None, exclude_if=is_empty)
    """The settings came from this file, relative to the folder that holds `.dao/`."""
    surroundings: Surroundings | None = Field(default=None, exclude_if=is_empty)
    fail_on: str | None = Field(default=None, exclude_if=is_empty)
    prove: bool = Field(default=False, exclude_if=is_empty)
    """This and `fail_on` are what was asked for beyond the config."""
    withheld: tuple[str, ...] = Field(default=(), exclude_if=is_empty)
    """The variables that none of its turns inherits, whichever command starts them."""
    hides_history: bool = Field(default=False, exclude_if=is_empty)
    """Its checkouts have no commit but the base, since a later one would give the answer away."""
    follows: Follows | None = Field(default=None, exclude_if=is_empty)

    @property
    def settings_revision(self) -> str | None:
        """Where git holds the settings that govern it, unless they are the work tree's."""
        return self.tree if self.staged_settings else self.base

    @property
    def has_own_settings(self) -> bool:
        return bool(self.settings_revision or self.config_file)

    def identity(self) -> tuple[object, ...]:
        judged = (self.tree, self.repository, self.staged_settings) if self.tree else ()
        unseen = (each.file for each in self.unseen)
        asked = filter(None, [self.model_dump_json(include=_ASKED).removeprefix("{}")])
        return self.diff, self.base, self.salt, *judged, *unseen, *asked


class Draft(Model):
    """A proposal before it has an id."""

    title: str
    description: str = ""
    type: str = DEFAULT_TYPE
    proposed_by: str | None = None
    options: tuple[str, ...] = ()
    criteria: tuple[str, ...] = ()
    depends_on: tuple[int, ...] = ()
    review: Review | None = None
    dependency_names: tuple[str, ...] = Field(default=(), exclude_if=is_empty)
    """Which proposals `depends_on` means. Until the draft is recorded, they are as typed."""
    cited_names: tuple[str, ...] = Field(default=(), exclude_if=is_empty)
    """Which proposals the text meant by `#7` when it was recorded."""

    def identity(self) -> str:
        """Equal for the same title, text and type, however an editor spaced the lines."""
        lines = filter(None, map(str.rstrip, self.description.split("\n")))
        text = normalize("NFC", "\n".join([self.title, *lines]))
        change = self.review.identity() if self.review else ()
        return digest(self.type, text, *sorted(self.options), *change)[:32]


class Proposal(Draft):
    id: int
    name: str = ""
    """Unlike `id`, no proposal from another branch has it. It is accepted wherever an id is."""
    created_at: str
    revision: int = 1


def draft_proposal(
    title: str,
    description: str,
    type: str,
    by: str | None,
    *,
    options: Sequence[str] = (),
    criteria: Sequence[str] = (),
    depends_on: Sequence[ProposalRef] = (),
    review: Review | None = None,
) -> Draft:
    """Check and tidy what a user gave. Raises `UsageError` with every problem."""
    problems = []
    kind = type.strip().lower()
    if kind not in THRESHOLDS:
        problems.append(f'Unknown proposal type "{type}". {suggest(kind, THRESHOLDS)}')
    if not title.strip():
        problems.append("The proposal has no title. Give one, or begin its file with one.")
    for part in (title, description, "\n".join([by or "", *options, *criteria])):
        problems += check_text("The proposal", part)
    choices = tuple(map(_one_line, options))
    distinct = {choice.casefold() for choice in choices if choice}
    if choices and not 2 <= len(distinct) == len(choices) <= MAX_OPTIONS:
        problems.append(f"Give 2 to {MAX_OPTIONS} options, each different and none empty.")
    needs = [str(parse_ref(str(ref))) for ref in depends_on]
    problems += [
        f"There is no proposal {ref}. `dao list` shows the ids."
        for ref in depends_on
        if parse_ref(str(ref)) is None
    ]
    if problems:
        raise UsageError(*problems)
    return Draft(
        title=_one_line(title),
        description=_tidy(description),
        type=kind,
        proposed_by=by,
        options=choices,
        criteria=tuple(filter(None, map(_one_line, criteria))),
        depends_on=tuple(dict.fromkeys(map(number_of, needs))),
        dependency_names=tuple(dict.fromkeys(needs)),
        review=review,
    )


def check_text(name: str, text: str) -> list[str]:
    """Why text from a user could not go into the record or a prompt."""
    if "\0" in text:
        return [f"{name} holds a NUL character, which no prompt can. Remove it."]
    try:
        if len(text.encode()) > MAX_PROPOSAL_BYTES:
            return [
                f"{name} is too large: the limit is {MAX_PROPOSAL_BYTES // MIB} MiB. Shorten it."
            ]
    except UnicodeEncodeError:
        return [f"{name} is not valid UTF-8. Convert it, or check the locale."]
    return []


def _one_line(text: str) -> str:
    return " ".join(text.split())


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
