"""Checks what a run of `dao fix` took from reviews, and that its proofs are the findings' own."""

from collections.abc import Mapping

from dao_core.council.run.continuing import require_verified
from dao_core.council.state.folders import folders_called
from dao_core.council.state.journals import ProposalJournal
from dao_core.council.state.pushes import read_push
from dao_core.council.state.run import Run
from dao_core.errors import RecordError
from dao_core.lanes.events import Judgement
from dao_core.lanes.fix_rules import examined_in, findings_as_answered, proof_faults
from dao_core.lanes.fix_terms import FixTerms
from dao_core.lanes.state import LaneRun
from dao_core.record.verify import Verifier


def findings_follow(verifier: Verifier[LaneRun], fix: FixTerms) -> bool:
    """None may be made up or altered, and only one that was dismissed may be left out."""
    try:
        if not (found := _review(verifier, fix.review_name, fix.review_mark)):
            return True
    except RecordError:
        return False
    findings, dismissed = findings_as_answered(found[1]), {d.id for d in found[1].dismissals}
    handed = {each.id for each in fix.findings}
    left_out = dismissed - handed
    due = [each for each in findings if each.status == "confirmed" and each.id not in left_out]
    unsettled = {each.id for each in findings if each.status == "unsettled"}
    return due == list(fix.findings) and unsettled >= set(fix.unsettled)


def evidence_follows(verifier: Verifier[LaneRun], judged: Judgement) -> bool:
    run = verifier.journal.state
    if not (fix := run.terms.fix):
        return True
    if not _ran_their_scripts(verifier, fix, judged.proofs):
        return False
    if not (examined := judged.examined):
        return True
    try:
        if not (found := _review(verifier, examined.proposal_name, examined.mark)):
            return True
    except RecordError:
        return False
    journal, answered = found
    change = answered.proposal.review
    follows = change and change.follows
    is_of_commit = follows and (follows.name, follows.commit) == (fix.review_name, judged.commit)
    worked_out = examined_in(journal.state.proposal, answered, fix)
    # `dao record join` may have given the proposal another number.
    return bool(is_of_commit) and examined == worked_out.model_copy(
        update={"proposal_id": examined.proposal_id}
    )


def proofs_passed(verifier: Verifier[LaneRun], step: str) -> bool:
    """Whether the latest run of each proof in that step passed."""
    run = verifier.journal.state
    if not run.terms.fix:
        return True
    turns = (t for t in run.turns.values() if (t.start.step, t.start.role) == (step, "proof"))
    latest = {_script_of(verifier, turn.name): turn.name for turn in turns}
    proofs = run.terms.fix.proofs.items()
    return not proof_faults(run, {id: latest.get(script, "") for id, script in proofs})


def _ran_their_scripts(
    verifier: Verifier[LaneRun], fix: FixTerms, turns: Mapping[str, str]
) -> bool:
    return all(_script_of(verifier, turn) == fix.proofs.get(id) for id, turn in turns.items())


def _script_of(verifier: Verifier[LaneRun], turn: str) -> str:
    path = verifier.journal.path(f"{turn}/prompt.md")
    return path.read_bytes().decode(errors="replace") if path.is_file() else ""


def _review(
    verifier: Verifier[LaneRun], name: str, mark: str
) -> tuple[ProposalJournal, Run] | None:
    """None if its record is absent. Raises `RecordError` if its replies do not bear it out."""
    workspace = verifier.journal.workspace
    if not (folders := folders_called(workspace, name)):
        verifier.unchecked.append(
            f"what it took from review {name}, whose record is not here. That is taken as recorded."
        )
        return None
    journal = read_push(workspace, folders[0])
    require_verified(journal)
    for run in journal.state.runs.values():
        if run.mark == mark and run.terms.review and run.finished:
            return journal, run
    raise RecordError(f"Proposal {name} has no such run.")
