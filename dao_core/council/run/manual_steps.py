"""The steps that people take on a proposal, outside a run. None of them starts an agent."""

from collections.abc import Sequence
from typing import cast, get_args

from dao_core.council.reports.proposal_view import ProposalView, view_of
from dao_core.council.rules.lifecycle import require
from dao_core.council.rules.names import ProposalRef
from dao_core.council.rules.proposal import check_text, draft_proposal
from dao_core.council.seating import config_for
from dao_core.council.state.events import ProposalAmended, Shipped, VoteCast
from dao_core.council.state.journals import (
    open_proposal,
    require_whole,
    status_now,
    taking_step,
)
from dao_core.council.state.references import dependencies_of, with_targets
from dao_core.errors import FieldError, UsageError, suggest
from dao_core.model import Vote, as_number
from dao_core.review.diff import changed_files
from dao_core.settings.schema import Config
from dao_core.turns.nesting import refuse_inside_turn
from dao_core.workspace import StrPath, Workspace


def cast_vote(
    proposal_id: ProposalRef,
    *,
    position: str,
    reasoning: str,
    by: str,
    work_dir: StrPath = ".",
    config: Config | None = None,
) -> ProposalView:
    """Record a person's vote, and count again. A second one by the same name replaces the first."""
    refuse_inside_turn("vote", people_only=True)
    workspace = Workspace.find(work_dir)
    journal = open_proposal(workspace, proposal_id)
    config = config_for(workspace, journal.state.proposal, config)
    people = {person.id.casefold(): person for person in config.people}
    side, person = position.strip().lower(), people.get(by.strip().casefold())
    problems = check_text("The reasoning", reasoning)
    if side not in get_args(Vote):
        problems.append(f'Unknown position "{position}". {suggest(side, get_args(Vote))}')
    if not person:
        where = config.origin or "the config"
        remedy = suggest(by, (each.id for each in people.values())) if people else "Add them there."
        problems.append(f'"{by}" is not among the `people` of {where}. {remedy}')
    if config.review or ((last := journal.state.current_run) and last.terms.review):
        raise UsageError(
            f"Findings decide review {proposal_id}, and no vote does. To overrule one, run "
            "`dao dismiss FINDING --reason TEXT`."
        )
    if journal.state.proposal.options:
        problems.append("This proposal is a choice among options, which has no for or against.")
    if not person and len(problems) == 1:
        raise FieldError("by", *problems)
    if problems or not person:
        raise UsageError(*problems)
    vote = VoteCast(
        by=person.id,
        position=cast(Vote, side),
        reasoning=reasoning.strip(),
        weight=as_number(person.weight),
    )
    with journal.log.writing():
        journal.refresh()
        require_whole(journal)
        history = journal.state
        require("vote", status_now(journal), proposal_id)
        if history.imported and history.status != "open":
            raise UsageError(
                f"Proposal {proposal_id} was imported as {history.status}, and has no tally to "
                f"count again. Run `dao deliberate {proposal_id}` first."
            )
        journal.emit_sealed(vote.model_copy(update={"verdict": history.verdict_with(vote)}))
    return view_of(journal)


def amend_proposal(
    proposal_id: ProposalRef,
    *,
    title: str | None = None,
    description: str | None = None,
    type: str | None = None,
    options: Sequence[str] | None = None,
    criteria: Sequence[str] | None = None,
    depends_on: Sequence[ProposalRef] | None = None,
    by: str | None = None,
    work_dir: StrPath = ".",
) -> ProposalView:
    """Reopen a proposal as a new revision. What is left out stays; people's votes do not."""
    workspace = Workspace.find(work_dir)
    journal = open_proposal(workspace, proposal_id)
    with taking_step(journal, "amend"):
        old = journal.state.proposal
        draft = draft_proposal(
            old.title if title is None else title,
            old.description if description is None else description,
            type or old.type,
            by or old.proposed_by,
            options=old.options if options is None else options,
            criteria=old.criteria if criteria is None else criteria,
            depends_on=dependencies_of(workspace, old) if depends_on is None else depends_on,
            review=old.review,
        )
        text = f"{draft.title}\n{draft.description}"
        if old.review and draft.description != old.description and changed_files(text):
            raise UsageError(
                f"Proposal {proposal_id} is a review, and its diff cannot be amended. "
                "Run `dao review` on the new change, or `dao review --diff FILE`."
            )
        draft = with_targets(workspace, draft, journal.state)
        unchanged = all(getattr(old, name) == value for name, value in draft)
        if not (unchanged and journal.state.status == "open" and not journal.state.current_run):
            journal.emit_sealed(ProposalAmended(**dict(draft)))
    return view_of(journal)


def ship_proposal(
    proposal_id: ProposalRef, *, failed: bool = False, note: str = "", work_dir: StrPath = "."
) -> ProposalView:
    """Record that a controlled proposal was carried out, or that the attempt failed."""
    journal = open_proposal(Workspace.find(work_dir), proposal_id)
    if problems := check_text("The note", note):
        raise UsageError(*problems)
    with taking_step(journal, "ship"):
        journal.emit_sealed(Shipped(failed=failed, note=note))
    return view_of(journal)
