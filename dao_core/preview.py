"""The prompts that a run would begin with, made without a run."""

from dao_core.briefing import Briefer
from dao_core.config import Config
from dao_core.council import rules_of, seats_of
from dao_core.precedents import precedents_of
from dao_core.prompt import ballot_prompt
from dao_core.proposal import Proposal
from dao_core.record.proposals import unread_journal
from dao_core.sitting import Sitting
from dao_core.workspace import Workspace


def first_prompts(
    config: Config, proposal: Proposal, workspace: Workspace | None = None
) -> dict[str, str]:
    """A check has none. Aliases, rosters and the order of options are drawn anew for each run."""
    objections = None
    if workspace:
        journal = unread_journal(workspace, proposal.id)
        journal.refresh()
        objections = journal.state.objections()
    sitting = Sitting(
        council=seats_of(config),
        rules=rules_of(config, proposal.type),
        seed="",
        options=proposal.options,
        precedents=precedents_of(workspace, proposal) if workspace else (),
    )
    briefer = Briefer(sitting, (), objections)
    return {
        seat.id: ballot_prompt(sitting, proposal, briefer.brief(seat))
        for seat in sitting.council
        if not seat.check
    }
