"""Starts a run, or takes one up again. Every command that has lanes built comes through here."""

import os
import threading
from contextlib import AbstractContextManager, ExitStack
from dataclasses import asdict

from dao_core.council.rules.names import ProposalRef
from dao_core.council.run.api import prepare_record
from dao_core.council.state.journals import open_proposal
from dao_core.errors import UsageError
from dao_core.lanes.events import LaneReopened, RunResumed, RunStarted
from dao_core.lanes.fix_terms import FixTerms
from dao_core.lanes.journals import LanesJournal, new_run_id
from dao_core.lanes.kind import LANES
from dao_core.lanes.runtime import TEAM, Runtime
from dao_core.lanes.state import LaneRun
from dao_core.lanes.status import RunProgress, progress_of
from dao_core.lanes.waves import width_cap
from dao_core.record.journal import OnEvent
from dao_core.settings.schema import Config
from dao_core.turns.nesting import refuse_inside_turn
from dao_core.version import __version__
from dao_core.workspace import StrPath
from dao_tmux.hosts.hub_address import LOOPBACK_WARNING
from dao_tmux.hosts.local import LocalHost
from dao_tmux.lanes.engine import drive
from dao_tmux.lanes.hosting import Place
from dao_tmux.lanes.locations import (
    config_of,
    load_runtime,
    save_runtime,
    workspace_of,
    worktrees_of,
)
from dao_tmux.lanes.preparation import (
    RunOptions,
    checkout_of,
    contest_problems,
    feedback_on_plan,
    start_problems,
    try_checkout,
    workers_of,
)
from dao_tmux.lanes.validation import Source, collecting_problems, inspect_request
from dao_tmux.lanes.worktrees import Worktrees
from dao_tmux.system.background import start_detached


def start_run(
    request: Source,
    options: RunOptions,
    work_dir: StrPath,
    *,
    proposal_id: ProposalRef | None = None,
    base: str | None = None,
    fix: FixTerms | None = None,
) -> RunProgress:
    """Refuses with every problem at once, before anything of the run exists.

    `base` takes the place of HEAD.
    """
    refuse_inside_turn("start lanes")
    with ExitStack() as hosts:
        journal = _run(request, options, work_dir, hosts, proposal_id, base, fix)
    if options.detach:
        detach(journal)
    return progress_of(journal)


def _run(
    request: Source,
    options: RunOptions,
    work_dir: StrPath,
    hosts: ExitStack,
    proposal_id: ProposalRef | None,
    base: str | None,
    fix: FixTerms | None,
) -> LanesJournal:
    warn, elsewhere = options.on_warning or (lambda warning: None), options.is_for_cluster
    validation, wanted, tree = inspect_request(
        request, work_dir, base=base, fix=fix, elsewhere=elsewhere
    )
    for warning in validation.warnings:
        warn(warning)
    problems, counsel = list(validation.problems), ""
    if options.max_lanes is not None and options.max_lanes < 1:
        problems.append(f"--max-lanes {options.max_lanes} would run nothing. Give 1 or more.")
    if not tree:
        raise UsageError(*problems)
    workspace = workspace_of(work_dir)
    with collecting_problems(problems):
        config = config_of(workspace, fix)
        place = options.place(workspace, config)
        host = hosts.enter_context(place.opened(workspace, config))
        if not isinstance(host, LocalHost) and host.connection.is_own:
            warn(LOOPBACK_WARNING)
        worker = workers_of(config, wanted, tree.top, options, place, host)
        problems += start_problems(workspace, tree.top, config, worker, host, review=options.review)
        problems += contest_problems(workspace, config, host) if wanted.contest else []
    if proposal_id is not None:
        with collecting_problems(problems):
            counsel = feedback_on_plan(workspace, proposal_id)
    if problems:
        raise UsageError(*problems)
    plan = None if proposal_id is None else open_proposal(workspace, proposal_id).state.proposal
    rivals = [worker.of_lane(target.id).name for target in wanted.targets if wanted.contest]
    most_lanes = options.max_lanes or len(rivals)
    if not (most_lanes or isinstance(host, LocalHost)):
        most_lanes = host.slots()
    terms = RunStarted(
        request=wanted,
        base=tree.commit,
        runtime=", ".join(dict.fromkeys(rivals)) or worker.name,
        model=None if rivals and worker.of_lanes else worker.model,
        team=worker.name == TEAM and not options.solo,
        cap=width_cap(wanted.requested_concurrency, most_lanes, os.cpu_count() or 1),
        review=options.review,
        proposal_id=plan.id if plan else None,
        proposal_name=plan.name if plan else None,
        counsel=counsel,
        version=__version__,
        needs_change=True,
        fix=fix,
    )
    run_id, stop = new_run_id(workspace), options.stop or threading.Event()
    worktrees = Worktrees(tree.top, run_id)
    worktrees.try_filters(tree.commit)
    checkout = checkout_of(workspace, config, tree.top, tree.commit, run_id)
    for warning in try_checkout(host, terms, checkout, stop.is_set, worktrees):
        warn(warning)
    journal = LANES.journal(workspace, run_id)
    journal.on_event = options.on_event
    save_runtime(worker, worktrees.folder)
    prepare_record(workspace, config)
    with claim(journal):
        journal.emit(terms)
        if not options.detach:
            drive(journal, config, worker, host, stop)
    return journal


def go_on(
    journal: LanesJournal,
    on_event: OnEvent | None,
    stop: threading.Event | None,
    *,
    reopened: LaneReopened | None = None,
    detached: bool = False,
    host_name: str | None = None,
    address: str | None = None,
) -> RunProgress:
    """Takes the run as far as it goes. One that has finished goes on only with a reopened lane."""
    refuse_inside_turn("start lanes")
    with claim(journal), ExitStack() as hosts:
        journal.refresh()
        if reopened or not journal.state.finished:
            workspace, worktrees = journal.workspace, worktrees_of(journal)
            config = config_of(workspace, journal.state.terms.fix)
            worker = load_runtime(worktrees.folder)
            if host_name or address:
                worker = _moved(journal, config, worker, host_name, address)
            host = hosts.enter_context(Place.of(worker).opened(workspace, config))
            review = journal.state.terms.review
            if problems := start_problems(
                workspace, worktrees.top, config, worker, host, review=review
            ):
                raise UsageError(*problems)
            worktrees.refuse_if_checked_out(*_branches_to_move(journal.state, reopened))
            if host_name or address:
                save_runtime(worker, worktrees.folder)
            journal.on_event = on_event
            if reopened:
                journal.emit(reopened)
            if not detached:
                journal.emit(RunResumed())
                drive(journal, config, worker, host, stop or threading.Event())
    if detached and not journal.state.finished:
        detach(journal)
    return progress_of(journal)


def _moved(
    journal: LanesJournal, config: Config, worker: Runtime, host: str | None, address: str | None
) -> Runtime:
    keep = worker.keep_sessions
    place = Place.asked_for(journal.workspace, config, host, address, keep_sessions=keep)
    if place.host != worker.host and not all(turn.end for turn in journal.state.turns.values()):
        raise UsageError(
            f"Turns of this run may still be going on the host {worker.host}. "
            "Go on with them there, or end them with `dao lanes cancel`."
        )
    return worker.model_copy(update=asdict(place))


def _branches_to_move(run: LaneRun, reopened: LaneReopened | None) -> list[str]:
    ends = {name: lane.ended for name, lane in run.lanes.items()}
    names = [name for name, end in ends.items() if not end or end.status == "cancelled"]
    return [run.branch(name) for name in names + ([reopened.lane] if reopened else [])]


def claim(journal: LanesJournal) -> AbstractContextManager[object]:
    return journal.claim(f"Run {journal.state.run_id} is being worked on")


def detach(journal: LanesJournal) -> None:
    start_detached(journal, ["lanes", "recover", journal.state.run_id], begins_with=(RunResumed,))
