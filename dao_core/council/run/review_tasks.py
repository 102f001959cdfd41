"""Shares out what a round of a review asks into prompts that each fit the limit."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, cached_property, partial
from posixpath import basename

from dao_core.council.rules import review_prompt
from dao_core.council.rules.proposal import Proposal
from dao_core.council.run.deliberation import Task
from dao_core.council.state.review import ANSWER, FIND, ReviewState
from dao_core.review.excerpts import NARROW, WIDE, Excerpts
from dao_core.review.scope import packed, size
from dao_core.review.tracked import TrackedFinding
from dao_core.turns.launch import Launch

_MENTIONS_RULES = re.compile(
    r"\b(?:rules?|conventions?|guidelines?|polic(?:y|ies))\b", re.IGNORECASE
)
_DIFF_HEADING_BYTES = 100


class ReviewTasks:
    """The turns of one round, as the review stands when they are first asked for."""

    def __init__(self, review: ReviewState, launches: Mapping[str, Launch], round: int) -> None:
        self._review, self._launches, self._round = review, launches, round
        self._shared_find = cache(self._find_text)

    def by_seat(self) -> dict[str, list[Task]]:
        """For each seat that is asked, its turns, which it takes one after another."""
        return {
            seat: [
                Task(tuple(items), partial(self._prompt, seat, tuple(items)))
                for items in self._parts(due)
            ]
            for seat, due in self._due.items()
        }

    def longest_prompt(self, seat: str) -> int:
        """In bytes, whatever is found."""
        return self._most_bytes(self._overhead(seat))

    @cached_property
    def _due(self) -> dict[str, list[str]]:
        return self._review.due(self._round)

    @cached_property
    def _room(self) -> int:
        """It is the same for every seat, so that all get the same parts."""
        overhead = max(map(self._overhead, self._due), default=0)
        return self._most_bytes(overhead) - overhead

    @cached_property
    def _findings(self) -> dict[str, TrackedFinding]:
        asked = {id for ids in self._due.values() for id in ids}
        return {f.id: f for f in self._review.ledger(self._round - 1).findings if f.id in asked}

    @cached_property
    def _texts(self) -> dict[str, str]:
        """What a prompt shows of each piece, or of each finding."""
        if self._round == FIND:
            return {key: piece.text for key, piece in self._review.pieces.items()}
        excerpts = Excerpts(self._review.places)
        return {id: self._finding_text(each, excerpts) for id, each in self._findings.items()}

    def _most_bytes(self, overhead: int) -> int:
        """Long rules pass the limit rather than leave the change no room."""
        limit = self._review.terms.max_prompt_bytes
        return max(limit, overhead + limit // 2)

    def _overhead(self, seat: str) -> int:
        return size(self._prompt(seat, (), 1, None))

    def _parts(self, items: Sequence[str]) -> list[list[str]]:
        """A finding with no place brings the diff along, which may take half of the room."""
        needs_diff = self._round > FIND and any(not self._findings[id].file for id in items)
        sizes = (size(self._texts[item]) + 2 for item in items)
        return packed(items, sizes, self._room // 2 if needs_diff else self._room)

    def _prompt(self, seat: str, items: tuple[str, ...], attempt: int, repair: str | None) -> str:
        """With no items, it holds all that any prompt of the round may have beside them."""
        review, terms, round = self._review, self._review.run.terms, self._round
        form = terms.form(seat, round, attempt)
        if round == FIND:
            shared, how = self._shared_find(items), review_prompt.findings_form(form, review.terms)
        else:
            findings, texts = [self._findings[id] for id in items], [self._texts[i] for i in items]
            if any(not finding.file for finding in findings):
                room = self._room - sum(size(text) + 2 for text in texts) - _DIFF_HEADING_BYTES
                texts.append(review_prompt.diff_text(list(review.pieces.values()), room))
            are_own, after_push = (
                round == ANSWER,
                not items or any(f.may_be_fixed for f in findings),
            )
            shared = review_prompt.examine_prompt(self._subject(findings), texts, are_own=are_own)
            how = review_prompt.examination_form(form, are_own=are_own, after_push=after_push)
        launch, name = self._launches[seat], terms.names[seat]
        own = review_prompt.seat_part(
            terms.seats[seat], name, reads_files=launch.reads_files, place=_place_of(launch)
        )
        return "\n\n".join(filter(None, [shared, own, repair, how])) + "\n"

    def _find_text(self, keys: tuple[str, ...]) -> str:
        review = self._review
        pieces = [review.pieces[key] for key in keys]
        shown = {piece.file for piece in pieces}
        others = [*dict.fromkeys(p.file for p in review.pieces.values() if p.file not in shown)]
        return review_prompt.find_prompt(review.run.proposal, review.terms, pieces, others)

    def _finding_text(self, finding: TrackedFinding, excerpts: Excerpts) -> str:
        """A finding that was confirmed in a file which the push left alone needs few lines."""
        is_untouched = finding.was_confirmed and finding.file in self._untouched_files
        reach = NARROW if is_untouched else WIDE
        reach = reach._replace(bytes=min(reach.bytes, self._room // 3))
        code = excerpts.around(finding.file, finding.line, reach) if finding.file else ""
        is_own = self._round == ANSWER
        return review_prompt.finding_text(finding, code, self._room // 2, is_own=is_own)

    @cached_property
    def _untouched_files(self) -> set[str]:
        """With the same diff as the run before, what the push had touched is not known."""
        review = self._review
        touched = {review.pieces[key].file for keys in review.due(FIND).values() for key in keys}
        return (
            review.places.files.keys() - touched
            if touched and not review.terms.is_same_diff
            else set()
        )

    def _subject(self, findings: Sequence[TrackedFinding]) -> Proposal:
        """The team's rules do not bear on whether a defect was fixed, unless it broke one."""
        proposal, change = self._review.run.proposal, self._review.change
        said = "\n".join(finding.text for finding in findings)
        files = (basename(name.strip()) for names in change.rules for name in names.split(","))
        cites_rules = _MENTIONS_RULES.search(said) or any(file in said for file in files)
        if cites_rules or not findings or not all(f.was_confirmed for f in findings):
            return proposal
        return proposal.model_copy(update={"review": change.model_copy(update={"rules": {}})})


def _place_of(launch: Launch) -> review_prompt.Place:
    """A CLI that starts outside the checkout is given its path by the profile's flags."""
    if not launch.checkout:
        return "unknown"
    return "workspace" if launch.isolation and launch.isolation.start_files is not None else "here"
