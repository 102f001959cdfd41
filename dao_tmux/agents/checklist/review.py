"""One seat's turn: apply its checks, hear its peers, write the reply."""

from dao_tmux.agents.checklist import exchange
from dao_tmux.agents.checklist.ballot import write_ballot
from dao_tmux.agents.checklist.briefing import Briefing
from dao_tmux.agents.checklist.checks import Check
from dao_tmux.agents.checklist.diff import diff_findings
from dao_tmux.agents.checklist.findings import Finding
from dao_tmux.agents.checklist.proposal import Proposal
from dao_tmux.agents.checklist.seats import checklist_for, knows_field


def write_reply(briefing: Briefing, seat: str, first_round: bool) -> str:
    if briefing.is_diff:
        findings = diff_findings(briefing.description, seat)
        messages = exchange.answer(briefing, None)
    else:
        findings, messages = _review_proposal(briefing, seat, first_round)
    last_vote = briefing.last_ballot.vote if briefing.last_ballot else None
    return "\n\n".join([write_ballot(findings, last_vote), *messages]) + "\n"


def _review_proposal(
    briefing: Briefing, seat: str, first_round: bool
) -> tuple[list[Finding], list[str]]:
    proposal = Proposal(briefing.title, briefing.description, briefing.proposal_type)
    required, wanted = checklist_for(seat, briefing.role)
    findings = {
        check: _apply(check, check in required, proposal, briefing, seat)
        for check in (*required, *wanted)
        if proposal.calls_for(check)
    }
    if first_round:
        gaps = [c for c, found in findings.items() if not found.met and c.field_of != seat]
        messages = exchange.ask(gaps, briefing.peers)
    else:
        messages = exchange.answer(briefing, proposal)
    return list(findings.values()), messages


def _apply(
    check: Check, required: bool, proposal: Proposal, briefing: Briefing, seat: str
) -> Finding:
    if passage := proposal.find(check):
        return Finding(check.name, True, required, passage)
    if passage := proposal.find_substitute(check):
        finding = Finding(check.name, True, required, passage, indirect=True)
        if knows_field(seat, check):
            return finding
        if source := exchange.source_of_argument(check, passage, briefing):
            return finding._replace(pointed_out_in=source)
    return Finding(check.name, False, required, f"none found; {check.remedy}")
