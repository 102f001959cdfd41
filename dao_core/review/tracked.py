"""A finding with all that has been said of it, from push to push."""

from pydantic import Field

from dao_core.model import Model, digest, is_empty
from dao_core.review.findings import Dismissal, Opinion, Proof, ReportedFinding, Since, is_at_least
from dao_core.review.wording import spelling


class Report(ReportedFinding):
    """A reported finding, with its author, and its file named as the diff names it."""

    agent_id: str

    @property
    def proof_key(self) -> str | None:
        """Equal proofs with equal fixes are run once."""
        return digest(self.proof, self.fix)[:12] if self.proof else None


class Overruling(Dismissal):
    """A dismissal, with what the person saw. It holds for that line and that severity."""

    id: str
    severity: str
    line_text: str | None

    def holds_for(self, finding: "TrackedFinding") -> bool:
        return self.line_text == finding.line_text and is_at_least(self.severity, finding.severity)


class TrackedFinding(Model):
    id: str
    file: str | None
    line: int | None
    line_text: str | None = None
    """What stands on that line, if the diff shows it."""
    severity: str
    """The worst that was reported. Examiners may lower it."""
    reports: tuple[Report, ...]
    """The clearest comes first."""
    reporters: tuple[str, ...]
    """Who stands behind it. After a push, that is nobody until someone reports it again."""
    opinions: tuple[Opinion, ...] = ()
    since: Since = "new"
    may_be_fixed: bool = False
    """It stood when the change was pushed again."""
    was_confirmed: bool = False
    """It was confirmed before that push."""
    is_asked: bool = Field(default=False, exclude_if=is_empty)
    """A lane has worked on it, so it is examined even if it cannot block."""
    fixed_by: tuple[str, ...] = Field(default=(), exclude_if=is_empty)
    """The pieces of other files that came while it blocked. If it has ended and one of them goes,
    it is examined again: its own file is not read again, and shows no sign of the loss."""
    needs_person: bool = False
    """It stands for a file that no seat can be shown, so only a dismissal ends it."""
    proof: Proof | None = None
    fix: str | None = None
    dismissal: Dismissal | None = None

    @property
    def text(self) -> str:
        wordings: dict[str, str] = {}
        for report in self.reports:
            wordings.setdefault(spelling(report.text), report.text)
        return "\n".join(filter(None, wordings.values()))

    @property
    def authors(self) -> tuple[str, ...]:
        """Everyone who has ever reported it."""
        return tuple(sorted({report.agent_id for report in self.reports} - {""}))

    def with_opinion(self, opinion: Opinion) -> "TrackedFinding":
        others = [each for each in self.opinions if each.agent_id != opinion.agent_id]
        opinions = sorted([*others, opinion], key=lambda each: each.agent_id)
        return self.model_copy(update={"opinions": tuple(opinions)})
