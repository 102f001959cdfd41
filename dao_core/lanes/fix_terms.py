"""What a lane run records when it mends a review's findings."""

from dao_core.model import Model
from dao_core.review.findings import Finding, Status

FIXES_STEP = "verified-fixes"
"""The step in which the reviewers' own fixes are applied, with no worker."""


class FixTerms(Model):
    review_id: int
    review_name: str
    review_mark: str
    """The `mark` of the review's run that the findings come from."""
    findings: tuple[Finding, ...]
    """Those that were confirmed."""
    unsettled: tuple[str, ...]
    """The ids of those that stood without being confirmed. They are left as they are."""
    runs_proofs: bool
    """False on a machine with no sandbox, where every finding goes to the examiners."""

    @property
    def proofs(self) -> dict[str, str]:
        """The scripts that are kill checks, by the ids of their findings."""
        return {
            found.id: f"{found.proof.script}\n"
            for found in self.findings
            if self.runs_proofs and found.id and found.proof and found.proof.status == "reproduced"
        }

    @property
    def for_examiners(self) -> tuple[str, ...]:
        proofs = self.proofs
        return tuple(found.id for found in self.findings if found.id and found.id not in proofs)

    @property
    def with_verified_fix(self) -> list[Finding]:
        return [f for f in self.findings if f.fix and f.proof and f.proof.fix_verified]


class Examined(Model):
    """What the examiners made of one commit."""

    proposal_id: int
    proposal_name: str
    mark: str
    """That of the run in which they answered."""
    statuses: dict[str, Status]
    """Of the findings that were put to them."""
    new_blocking: tuple[str, ...]
    is_read: bool
    """Whether every check seat passed, and a quorum has read every piece of the change."""
