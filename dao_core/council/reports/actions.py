"""What a person can do to a proposal and its seats now."""

from collections.abc import Iterator
from typing import get_args

from dao_core.council.reports.evidence import stands
from dao_core.council.rules.lifecycle import DISMISSIBLE, STEPS
from dao_core.council.state.findings import findings_of
from dao_core.council.state.journals import ProposalJournal, ref_of
from dao_core.council.state.run import Run
from dao_core.model import Vote
from dao_core.settings.loading import sound_config
from dao_core.text import shorten
from dao_core.view.actions import Action, Field, dao_command
from dao_core.view.model import View, ViewRequest


def with_actions(view: View, journal: ProposalJournal, request: ViewRequest) -> View:
    history, ref = journal.state, str(ref_of(journal))
    run = history.current_run
    if request.run and history.runs.get(request.run, run) is not run:
        return view  # That run no longer stands.
    has_sat = run and run.finished and not request.claimed
    models = {seat.id for seat in run.terms.council if not seat.check} if run and has_sat else ()
    seats = [s._replace(actions=[_ask(ref, s.name)]) if s.name in models else s for s in view.seats]
    return view._replace(seats=seats, actions=list(_of_proposal(journal, ref, request.claimed)))


def _of_proposal(journal: ProposalJournal, ref: str, claimed: bool) -> Iterator[Action]:
    history = journal.state
    run, proposal, steps = history.current_run, history.proposal, STEPS[history.status]
    has_tally = not proposal.options and (not history.imported or history.status == "open")
    if run and run.terms.review:
        if history.status in DISMISSIBLE and not claimed:
            yield from _dismiss(run)
    elif "vote" in steps and has_tally and (run or not proposal.review):
        yield _vote(ref, [p.id for p in sound_config(journal.workspace.dao_dir).people])
    if "cancel" in steps:
        command = dao_command("cancel", ref)
        yield Action("cancel-council", "Cancel", command, {"proposal": ref}, is_grave=True)


def _vote(ref: str, people: list[str]) -> Action:
    options = ("--position", "POSITION", "--reasoning", "TEXT", "--by", "NAME")
    fields = [
        Field("position", "Your vote", "choice", get_args(Vote), required=True),
        Field("reasoning", "Why", "lines", required=True),
        Field("by", "Your name", "text", people, people[0] if len(people) == 1 else "", True),
    ]
    return Action("vote", "Vote", dao_command("vote", ref, *options), {"proposal": ref}, fields)


def _dismiss(run: Run) -> Iterator[Action]:
    standing = {
        finding.id: f"{finding.id} [{finding.severity}] {shorten(finding.text, 100)}"
        for finding in findings_of(run)
        if finding.id and stands(finding)
    }
    if not standing:
        return
    change = run.proposal.review and run.proposal.review.change
    fields = [
        Field("finding", "Finding", "choice", list(standing), required=True, labels=standing),
        Field("reason", "Why it need not be mended", "lines", required=True),
        Field("by", "Your name, if it is not git's user"),
    ]
    which = ("--change", change) if change else ()
    command = dao_command("dismiss", "FINDING", "--reason", "TEXT", *which)
    yield Action("dismiss", "Dismiss a finding", command, {"change": change or ""}, fields)


def _ask(ref: str, seat: str) -> Action:
    command = dao_command("ask", ref, seat, "QUESTION")
    question = Field("question", "Your question", "lines", required=True)
    return Action("ask", "Ask", command, {"proposal": ref, "seat": seat}, [question])
