"""What the worker of `dao fix` is told of the findings, and of what still stands."""

from dao_core.council.state.journals import open_proposal
from dao_core.lanes.events import Judgement
from dao_core.lanes.fix_rules import findings_as_answered, trial_of
from dao_core.lanes.fix_terms import FixTerms
from dao_core.lanes.journals import LanesJournal
from dao_core.lanes.turns import output_of
from dao_core.messages.envelope import envelope
from dao_core.review.findings import Finding

_HOW = """\
A council has confirmed each finding below. Mend its cause, and keep what the change was for.
A proof is a script for `sh` that exits 0 once the code is right. It is run for you in a sandbox,
from the top of the repository. A reviewer wrote it, so do not run it here. A finding with no proof
goes back to the reviewers, who read your work. An offered fix may be wrong."""


def findings_part(fix: FixTerms) -> str:
    parts = [f"## The findings\n{_HOW}"]
    proofs = fix.proofs
    for found in fix.findings:
        parts += _described(found)
        if found.proof and found.id in proofs:
            parts.append(envelope("proof", {"of": found.id}, found.proof.script))
            parts.append(envelope("proof-output", {"of": found.id}, found.proof.output))
    return "\n".join(parts)


def what_stands(journal: LanesJournal, judged: Judgement) -> str:
    """The proofs that did not pass on that commit, and what the examiners held against it."""
    parts = []
    if judged.applied:
        parts.append(f"That attempt was the verified fixes of {', '.join(judged.applied)}.")
    for id, turn in judged.proofs.items():
        ran = trial_of(journal.state, turn, output_of(journal, turn))
        if ran and ran.trial != "passed":
            parts.append(envelope("proof-output", {"of": id, "result": ran.trial}, ran.output))
    if examined := judged.examined:
        runs = open_proposal(journal.workspace, examined.proposal_name).state.runs.values()
        run = next(run for run in runs if run.mark == examined.mark)
        for found in findings_as_answered(run):
            stands = found.id in examined.statuses and found.status in ("confirmed", "unsettled")
            if stands or found.id in examined.new_blocking:
                parts += _described(found)
    return "".join(f"\n{part}" for part in parts)


def _described(found: Finding) -> list[str]:
    facts = {"id": found.id, "severity": found.severity, "place": found.place or None}
    reasons = (f"A reviewer ({o.stance}): {o.reason}" for o in found.opinions if o.reason)
    offered = [envelope("offered-fix", {"of": found.id}, found.fix)] if found.fix else []
    return [envelope("finding", facts, "\n".join([found.text, *reasons])), *offered]
