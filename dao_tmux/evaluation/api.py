"""The calls that run an evaluation, which the command line and other programs share."""

import math
import os
import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from itertools import chain
from pathlib import Path

from dao_core.council.run.api import require_ready_council
from dao_core.council.run.start import launch_problems
from dao_core.errors import UsageError
from dao_core.evaluation.cases import CASES_FILE, parse_cases
from dao_core.evaluation.events import EvaluationStopped
from dao_core.evaluation.journals import open_evaluation, open_reviews, sound_evaluations
from dao_core.evaluation.plan import Estimate, Plan, as_evaluated
from dao_core.evaluation.report.evaluation import Evaluation, evaluation_of
from dao_core.evaluation.running import Evaluator, OnCaseEvent
from dao_core.limits import MAX_CASES_BYTES
from dao_core.record.locks import claimed
from dao_core.settings.files import read_user_file
from dao_core.settings.loading import load_config
from dao_core.settings.schema import Config
from dao_core.turns.host import CheckoutHost, CommandHost, Host
from dao_core.turns.nesting import refuse_inside_turn
from dao_core.workspace import StrPath, Workspace, shown
from dao_tmux.evaluation.trials import trials_of
from dao_tmux.hosts.abandoning import end_leftovers
from dao_tmux.hosts.factory import council_host, opened_council_host
from dao_tmux.system.background import stop_holder


def run_evaluation(
    file: StrPath | None = None,
    *,
    adapter: Host | None = None,
    budget_usd: float | None = None,
    fresh: bool = False,
    retry_failed: bool = False,
    config: Config | None = None,
    options: Sequence[str] = (),
    work_dir: StrPath = ".",
    on_estimate: Callable[[Estimate], object] = lambda estimate: None,
    on_event: OnCaseEvent = lambda case, event: None,
    stop: threading.Event | None = None,
) -> Evaluation:
    """Review each case, and score the seats. Always safe to call again: it resumes, or replays.

    `file` is relative to `work_dir`. `on_estimate` hears what it will cost before any seat is
    asked. Setting `stop` from any thread ends the running turns and raises `Interrupted`.
    `options` are the words of `dao eval run` that give `config`, for `dao status` to show.
    """
    if budget_usd is not None and not 0 <= budget_usd < math.inf:
        raise UsageError(f"{budget_usd} is not a budget. Give dollars, such as 2.50.")
    workspace = Workspace.find(work_dir)
    config = _council_of(workspace, config)
    require_ready_council(workspace, config)  # It has git ignore the lock, too.
    # Two at once would each pay for the turns that they have in common.
    with (
        claimed(workspace.scratch_dir / "locks" / "evaluating", "An evaluation is being run"),
        nullcontext(adapter) if adapter else opened_council_host(workspace.root, config) as host,
    ):
        plan = plan_evaluation(
            file, host, config, work_dir, fresh=fresh, retry_failed=retry_failed, options=options
        )
        if not plan.journal.state.finished:
            with plan.journal.claim(f"{plan.journal.name} is being worked on"):
                others = (e for e in sound_evaluations(workspace) if e.name != plan.journal.name)
                for review in chain.from_iterable(map(open_reviews, others)):
                    end_leftovers(review, "another evaluation replaces it")
                steps = plan.steps()
                if not all(step.whole for step in steps) and (problems := obstacles_of(plan)):
                    raise UsageError(*problems)
                on_estimate(plan.estimate(steps))
                Evaluator(plan, budget_usd, on_event, stop or threading.Event()).run(steps)
    return evaluation_of(plan.journal.state, running=False)


def cancel_evaluation(id: int | str | None = None, *, work_dir: StrPath = ".") -> Evaluation:
    """Stop an evaluation and its agents, and wait for that. By default, the latest."""
    refuse_inside_turn("cancel a run")
    journal = open_evaluation(Workspace.find(work_dir), id)
    stop_holder(journal)
    with journal.claim(f"{journal.name} was stopped, and is being worked on again"):
        journal.refresh()
        for review in open_reviews(journal):
            end_leftovers(review, "cancelled")
        if not (journal.state.finished or journal.state.stopped):
            journal.emit_sealed(EvaluationStopped(reason="cancelled"))
    return evaluation_of(journal.state, running=False)


def plan_evaluation(
    file: StrPath | None,
    host: Host | None,
    config: Config | None,
    work_dir: StrPath,
    *,
    fresh: bool,
    retry_failed: bool,
    options: Sequence[str] = (),
) -> Plan:
    workspace = Workspace.find(work_dir)
    config = _council_of(workspace, config)
    path = workspace.dao_dir / CASES_FILE if file is None else Path(work_dir, file).resolve()
    if file is None and not path.exists():
        raise UsageError(f"There is no {shown(path)} yet. `dao eval make` writes it.")
    cases = parse_cases(read_user_file(path, MAX_CASES_BYTES, shown(path)), shown(path))
    return Plan(
        workspace,
        config,
        host or council_host(workspace.root, config),
        trials_of(workspace, config, cases, path),
        source=os.path.relpath(path, workspace.root),
        options=options,
        fresh=fresh,
        retry_failed=retry_failed,
    )


def _council_of(workspace: Workspace, config: Config | None) -> Config:
    config = as_evaluated(config or load_config(workspace.dao_dir))
    if not any(agent.weight != 0 for agent in config.agents or ()):
        raise UsageError("No seat can read a change: only checks have a vote. Seat a model.")
    return config


def obstacles_of(plan: Plan) -> list[str]:
    """What would keep the seats from starting."""
    if isinstance(plan.host, CommandHost) and not isinstance(plan.host, CheckoutHost):
        return ["This host prepares no checkouts, so its seats would see the history. Use another."]
    return launch_problems(plan.journal.workspace, plan.config, plan.host, on_tree=True)
