"""What a run would send to its seats. The run is made in memory, and builds its own prompts."""

from dao_core.council.rules.proposal import Proposal
from dao_core.council.run.budget import budget_refusal, lower_bound
from dao_core.council.run.choosing import Action, choose_run
from dao_core.council.run.placement import placed
from dao_core.council.run.planned_turns import Later, SeatCost, planned_turns
from dao_core.council.run.start import launches_on
from dao_core.council.seating import as_for
from dao_core.council.state.journals import open_proposal, unread_journal
from dao_core.council.state.run import Run
from dao_core.model import Model
from dao_core.review.exclusions import Excluded
from dao_core.settings.schema import Config
from dao_core.turns.host import Host
from dao_core.workspace import Workspace


class Cost(Model):
    action: Action
    turns: int
    bytes: int
    least_estimated_usd: float | None
    unpriced: tuple[str, ...]
    """The seats that it leaves out."""
    refusal: str | None
    later: Later
    excluded: tuple[Excluded, ...]
    continues: int | None
    """The proposal whose review it goes on from."""
    seats: dict[str, SeatCost]


def cost_of(
    workspace: Workspace,
    config: Config,
    host: Host,
    proposal: Proposal,
    *,
    fresh: bool,
    seed: str | None = None,
) -> Cost:
    """Checks are free, and repairs and retries cannot be foreseen, so neither is counted."""
    if proposal.name:
        journal = open_proposal(workspace, proposal.name)
    else:
        journal = unread_journal(workspace, proposal.id)
        journal.state.created = proposal
    history, config = journal.state, as_for(proposal, config)
    launches = placed(journal, config, host, launches_on(host, config))
    choice = choose_run(journal, config, host, launches, fresh=fresh, seed=seed)
    run = choice.kept or Run(0, choice.terms(), proposal, history.people, history.objections())
    if choice.action == "resume":
        run.reopen()
    seats, later = planned_turns(run, launches, is_due=choice.action != "replay")
    terms, bound = run.terms.review, lower_bound(seats, launches)
    turns = [turn for seat in seats.values() for turn in seat.turns]
    change = proposal.review
    return Cost(
        action=choice.action,
        turns=len(turns),
        bytes=sum(turn.bytes for turn in turns),
        least_estimated_usd=bound.usd or None,
        unpriced=bound.unpriced,
        refusal=budget_refusal(run, launches) if choice.action == "start" else None,
        later=later,
        excluded=terms.excluded if terms else change.excluded if change else (),
        continues=terms.continues.proposal_id if terms and terms.continues else None,
        seats=seats,
    )
