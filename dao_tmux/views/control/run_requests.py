"""The actions on councils, reviews, lane runs and evaluations."""

from threading import Event
from typing import Any

from dao_core.council.reports.proposal_view import ProposalView
from dao_core.council.run.asking import ask_seat
from dao_core.council.run.dismissing import dismiss_finding
from dao_core.council.run.manual_steps import cast_vote
from dao_core.council.state.journals import open_proposal
from dao_core.errors import DaoError
from dao_core.evaluation.journals import open_evaluation
from dao_core.lanes.journals import open_run
from dao_core.record.events import Cancelled
from dao_core.record.journal import Journal
from dao_core.settings.loading import load_config
from dao_core.text import counted
from dao_core.workspace import Workspace
from dao_tmux.council.detached import cancel_deliberation
from dao_tmux.evaluation.api import cancel_evaluation
from dao_tmux.hosts.factory import opened_council_host
from dao_tmux.lanes.api import cancel_lanes, retry_lane
from dao_tmux.lanes.diffing import diff_lanes
from dao_tmux.lanes.merging import merge_lanes
from dao_tmux.review.current import current_change, git_user
from dao_tmux.review.settings import base_config
from dao_tmux.views.control.request import Done, Request


class Vote(Request):
    proposal: str
    position: str
    reasoning: str
    by: str

    def perform(self, workspace: Workspace, stop: Event) -> Done:
        view = cast_vote(
            self.proposal,
            position=self.position,
            reasoning=self.reasoning,
            by=self.by,
            config=base_config(self.proposal, work_dir=workspace.root),
            work_dir=workspace.root,
        )
        return _counted_again(view)


class Dismiss(Request):
    finding: str
    reason: str
    by: str | None = None
    change: str | None = None

    def perform(self, workspace: Workspace, stop: Event) -> Done:
        root = workspace.root
        by, prefer = self.by or git_user(root), current_change(root, self.change)
        return _counted_again(
            dismiss_finding(self.finding, reason=self.reason, by=by, prefer=prefer, work_dir=root)
        )


def _counted_again(view: ProposalView) -> Done:
    if not view.result:
        return Done(message=f"Recorded. It will count once proposal {view.id} has a verdict.")
    return Done(message=f"Recorded. Proposal {view.id} is {view.result.verdict}.")


class Ask(Request):
    proposal: str
    seat: str
    question: str

    def perform(self, workspace: Workspace, stop: Event) -> Done:
        root = workspace.root
        config = base_config(self.proposal, work_dir=root) or load_config(workspace.dao_dir)
        with opened_council_host(root, config) as host:
            asked = ask_seat(
                self.proposal,
                self.seat,
                self.question,
                adapter=host,
                config=config,
                work_dir=root,
                stop=stop,
            )
        if error := asked.error:
            raise DaoError(f"{asked.agent_id} gave no answer ({error.kind}): {error.message}")
        caution = f" Warning: {asked.caution}" if asked.caution else ""
        return Done(message=f"{asked.agent_id} answered. {asked.cost}.{caution}", text=asked.answer)


class CancelCouncil(Request):
    proposal: str

    def perform(self, workspace: Workspace, stop: Event) -> Done:
        if result := cancel_deliberation(self.proposal, work_dir=workspace.root).result:
            return Done(message=f"The run ended first: it is {result.verdict}.")
        return _cancelled(open_proposal(workspace, self.proposal))


class CancelLanes(Request):
    run: str

    def perform(self, workspace: Workspace, stop: Event) -> Done:
        if cancel_lanes(self.run, work_dir=workspace.root).status == "finished":
            return Done(message="The run ended first.")
        return _cancelled(open_run(workspace, self.run))


class CancelEvaluation(Request):
    evaluation: str

    def perform(self, workspace: Workspace, stop: Event) -> Done:
        if cancel_evaluation(self.evaluation, work_dir=workspace.root).status == "finished":
            return Done(message="The evaluation ended first.")
        return _cancelled(open_evaluation(workspace, self.evaluation))


def _cancelled(journal: Journal[Any]) -> Done:
    journal.emit_sealed(Cancelled())
    return Done(message="Cancelled. Finished turns are kept.")


class Diff(Request):
    run: str
    lane: str | None = None

    def perform(self, workspace: Workspace, stop: Event) -> Done:
        lanes = diff_lanes(self.run, self.lane, work_dir=workspace.root).lanes
        statuses = ", ".join(f"{lane.id} is {lane.status}" for lane in lanes)
        text = "".join(lane.diff for lane in lanes)
        return Done(message=f"{statuses or 'No change has been judged'}.", text=text, format="diff")


class Retry(Request):
    run: str
    lane: str
    note: str = ""

    def perform(self, workspace: Workspace, stop: Event) -> Done:
        retry_lane(self.lane, self.run, note=self.note, detach=True, work_dir=workspace.root)
        return Done(message=f"{self.lane} is being tried again.")


class Merge(Request):
    run: str
    branch: str | None = None

    def perform(self, workspace: Workspace, stop: Event) -> Done:
        result = merge_lanes(self.run, branch=self.branch, work_dir=workspace.root, stop=stop)
        branch = result.branch or "HEAD"
        if not result.ok:
            refusal = f"Not merged into {branch}: {result.reason}. All is as it was."
            raise DaoError(f"{refusal}\n{result.output}".strip())
        message = (
            f"Merged {counted(len(result.commits), 'lane')} into {branch}. Nothing was pushed."
        )
        if result.status == "already-merged":
            message = f"{branch} has this run's work already."
        shipped = [f"Proposal {result.shipped} is marked as shipped."] if result.shipped else []
        return Done(message=message, text="\n".join([*result.notes, *shipped]) or None)
