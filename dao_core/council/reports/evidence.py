"""The one wording of a finding and its evidence, which every format shares.

All of it is plain text that may hold an agent's words. Each format makes it harmless.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from dao_core.review.findings import Finding, Opinion, Proof
from dao_core.view.text import Mark, Tone

STANDING = (None, "confirmed", "unsettled")
"""The statuses of a finding that has not ended. It has none where votes decide."""
_FENCED = re.compile(r"\n(`{3,})[^`\n]*\n(?P<code>.*?\n)\1(?=\n|$)", re.DOTALL)
_STANCES = {
    "confirmed": "Confirmed",
    "refuted": "Refuted",
    "fixed": "Found fixed",
    "withdrawn": "Withdrawn",
}
_PROOFS = {
    "reproduced": "Reproduced: its proof fails on the change, and passes {where}.",
    "not-reproduced": "Not reproduced: its proof passes on the change.",
    "inconclusive": "Its proof is inconclusive: it passed nowhere, or did not finish.",
    "not-run": "Its proof was not run. {why}",
}
_TONES: dict[str | None, Tone] = {"confirmed": "warning", "unsettled": "warning", "fixed": "good"}


class Listing(NamedTuple):
    """Text whose lines and spaces matter."""

    caption: str
    language: Literal["diff", "sh", "text"]
    text: str


class Account(NamedTuple):
    """All that is said of one finding."""

    finding: Finding
    headline: str
    status: Mark | None
    """None where votes decide."""
    tags: Sequence[str]
    evidence: Sequence[str]
    """Whole sentences. A dismissal comes first."""
    proof: Sequence[Listing]
    fix: Listing | None
    code: Sequence[Listing]
    """What was fenced below it, and is neither."""
    wordings: Sequence[str]

    @property
    def labels(self) -> list[str]:
        """Its id, its status and its tags, for a format that has only words."""
        return list(filter(None, [self.finding.id, self.finding.status, *self.tags]))

    @property
    def listings(self) -> list[Listing]:
        return [*self.proof, *self.remedies]

    @property
    def remedies(self) -> list[Listing]:
        return [*self.code, *filter(None, [self.fix])]


class Group(NamedTuple):
    heading: str
    accounts: Sequence[Account]
    folded: bool = False

    @property
    def title(self) -> str:
        return f"{self.heading} ({len(self.accounts)})"


def spans_pushes(findings: Sequence[Finding]) -> bool:
    """Whether new findings must be told from earlier ones. Reviewing a diff again is no push."""
    return any(finding.since == "earlier" for finding in findings)


def groups_of(findings: Sequence[Finding]) -> list[Group]:
    """What blocks, what stands without blocking, and what has ended. No group is empty."""
    after_push = spans_pushes(findings)
    accounts = [account_of(finding, after_push=after_push) for finding in findings]
    standing = [each for each in accounts if stands(each.finding)]
    has_status = any(finding.status for finding in findings)
    groups = [
        Group("Blocking", [each for each in standing if each.finding.blocks]),
        Group(
            "Not blocking" if has_status else "Findings",
            [each for each in standing if not each.finding.blocks],
        ),
    ]
    for status in ("dismissed", "fixed", "refuted"):
        ended = [each for each in accounts if each.finding.status == status]
        groups.append(Group(status.capitalize(), ended, folded=True))
    return [group for group in groups if group.accounts]


def stands(finding: Finding) -> bool:
    return finding.status in STANDING


def account_of(finding: Finding, *, after_push: bool = False) -> Account:
    headline, *other_wordings = _FENCED.sub("", finding.text).split("\n")
    code = dict.fromkeys(block["code"] for block in _FENCED.finditer(finding.text))
    tags = ["outside the diff"] if finding.file and not finding.in_diff and stands(finding) else []
    if finding.since == "earlier" or after_push:
        tags.append("from an earlier push" if finding.since == "earlier" else "new in this push")
    if finding.proof and finding.proof.status == "reproduced" and stands(finding):
        tags.insert(0, "reproduced")
    status = finding.status
    tone = "bad" if finding.blocks and status == "confirmed" else _TONES.get(status, "absent")
    return Account(
        finding=finding,
        headline=headline,
        status=Mark(tone, status) if status else None,
        tags=tags,
        evidence=[*_evidence(finding), *(f"Also said: {text}" for text in other_wordings if text)],
        proof=_proof_listings(finding.proof) if finding.proof else [],
        fix=Listing(_fix_caption(finding.proof), "diff", finding.fix) if finding.fix else None,
        code=[Listing("Code that came with it", "text", each) for each in code],
        wordings=[text for text in (headline, *other_wordings) if text],
    )


def _evidence(finding: Finding) -> Iterator[str]:
    if dismissal := finding.dismissal:
        yield f"Dismissed by {dismissal.by}: {dismissal.reason}"
    yield f"Reported by {', '.join(finding.agents) or 'dao itself'}."
    for stance in _STANCES:
        yield from (_opinion(each, finding) for each in finding.opinions if each.stance == stance)
    if finding.unanswered_by:
        yield f"No answer on it from {', '.join(finding.unanswered_by)}."
    if proof := finding.proof:
        where = "with the fix" if proof.fix_verified else "on the base"
        yield _PROOFS[proof.status].format(where=where, why=proof.output).rstrip()


def _opinion(opinion: Opinion, finding: Finding) -> str:
    seat, verb = opinion.agent_id, _STANCES[opinion.stance]
    is_counted = seat in (*finding.agents, *finding.confirmed_by, *finding.refuted_by)
    if opinion.stance == "confirmed" and seat in finding.agents:
        verb = "Upheld"
    lower = f" as {opinion.severity}" if opinion.severity else ""
    said = f"{verb}{lower} by {seat}{'' if is_counted else ', which does not count'}"
    return f"{said}: {opinion.reason}" if opinion.reason else f"{said}."


def _proof_listings(proof: Proof) -> list[Listing]:
    listings = [Listing("Proof", "sh", proof.script)]
    if proof.status != "not-run" and proof.output.strip():
        listings.append(Listing("Its output on the change", "text", proof.output))
    return listings


def _fix_caption(proof: Proof | None) -> str:
    return "Fix, verified by the proof" if proof and proof.fix_verified else "Fix, not verified"
