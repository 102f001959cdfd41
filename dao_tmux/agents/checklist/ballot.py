"""Writes a seat's findings as a ballot."""

from collections.abc import Sequence

from dao_tmux.agents.checklist.findings import Finding, decide

_SECURITY_CHECKS = ("security review", "secrets")
_NEUTRAL_SCORE = 5
# Matching words shows that a subject is addressed, not that it is addressed well.
_CONFIDENCE = 3


def write_ballot(findings: Sequence[Finding], last_vote: str | None) -> str:
    vote = decide(findings)
    sections = {
        "Analysis": _analysis(findings),
        "Vote": [vote],
        "Reasoning": _reasoning(findings, moved=last_vote not in (None, vote)),
    }
    if findings:
        share_met = sum(finding.met for finding in findings) / len(findings)
        sections["Composite Score Inputs (0-10)"] = _scores(findings, share_met)
        sections["Risk Score (1-10)"] = [str(round(10 - 9 * share_met))]
    return "\n\n".join("\n".join([f"## {name}", *lines]) for name, lines in sections.items())


def _analysis(findings: Sequence[Finding]) -> list[str]:
    return [
        "This is a checklist, not a model: it sees what the text mentions, not whether it is true.",
        *(f"- {'Passed' if f.met else 'Failed'}, {f.name}: {f.detail}" for f in findings),
    ]


def _reasoning(findings: Sequence[Finding], moved: bool) -> list[str]:
    """Peers see only this section, so it carries the passages that may persuade them."""
    if not findings:
        return ["A checklist, not a model: there is no changed text to check."]
    gaps = [finding for finding in findings if not finding.met]
    lines = [f"A checklist, not a model: {len(findings) - len(gaps)} of {len(findings)} passed."]
    for finding in findings:
        argument = f"serves as the {finding.name}: {finding.detail}"
        if finding.pointed_out_in:
            opening = "I was moved by" if moved else "I accept from"
            lines.append(f"{opening} {finding.pointed_out_in}, which shows that this {argument}")
        elif finding.indirect:
            lines.append(f"This {argument}")
    for gap in gaps:
        lines.append(f"{'Blocking' if gap.required else 'Also weighed'}, {gap.name}: {gap.detail}.")
    return lines


def _scores(findings: Sequence[Finding], share_met: float) -> list[str]:
    """Impact follows the share of checks passed. Effort cannot be told from words."""
    security = [finding.met for finding in findings if finding.name in _SECURITY_CHECKS]
    scores = {
        "userImpact": round(2 + 6 * share_met),
        "businessImpact": round(2 + 6 * share_met),
        "effort": _NEUTRAL_SCORE,
        "securityRisk": (2 if all(security) else 8) if security else _NEUTRAL_SCORE,
        "confidence": _CONFIDENCE,
    }
    return [f"- {name}: {score}" for name, score in scores.items()]
