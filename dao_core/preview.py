"""The prompts that a run would begin with, made without a run."""

from dao_core.briefing import Briefer
from dao_core.config import Config
from dao_core.council import rules_of, seats_of
from dao_core.prompt import ballot_prompt
from dao_core.proposal import Proposal
from dao_core.sitting import Sitting


def first_prompts(config: Config, proposal: Proposal) -> dict[str, str]:
    """A check has none. Aliases, and a large council's rosters, are drawn anew for each run."""
    sitting = Sitting(council=seats_of(config), rules=rules_of(config, proposal.type), seed="")
    briefer = Briefer(sitting, ())
    return {
        seat.id: ballot_prompt(sitting, proposal, briefer.brief(seat))
        for seat in sitting.council
        if not seat.check
    }
