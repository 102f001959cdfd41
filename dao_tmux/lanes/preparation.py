"""All that can refuse a run, before anything of it exists."""

import os
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from dao_core.council.rules.names import ProposalRef
from dao_core.council.run.start import launch_problems, launches_on
from dao_core.council.state.journals import open_proposal, status_now
from dao_core.council.state.result import result_of
from dao_core.errors import HostError, UsageError, file_errors_as, suggest
from dao_core.lanes.contest import contest_council
from dao_core.lanes.events import RunStarted
from dao_core.lanes.prompts import counsel_of, feedback_of
from dao_core.lanes.request import Request
from dao_core.lanes.runtime import COMMAND, NOBODY, Runtime, choose_runtime
from dao_core.record.journal import OnEvent
from dao_core.settings.problems import first_few
from dao_core.settings.schema import Config
from dao_core.settings.seats import catalog_of, council_problems, review_council, seat_problems
from dao_core.turns.checkouts import prepared
from dao_core.turns.checks import check_launch
from dao_core.turns.host import CheckoutSpec
from dao_core.turns.transcripts import TEXT
from dao_core.workspace import Workspace
from dao_tmux.hosts.factory import HOSTS, local_host_name
from dao_tmux.hosts.local import LocalHost
from dao_tmux.hosts.preflight import is_installed
from dao_tmux.lanes.worktrees import Worktrees
from dao_tmux.system.checkouts.locations import remove_tree
from dao_tmux.system.programs import own_program

_CANNOT_EDIT = ("builtin", "api", "ollama", "llm")


class NoWorker(UsageError):
    """No worker was named, and none is installed."""


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """How a run is carried out, whatever it builds."""

    runtime: str | None = None
    """By default the command, if there is one, or else an agent that is installed."""
    preferred: str | None = None
    """Among the installed agents."""
    model: str | None = None
    command: tuple[str, ...] = ()
    needs_worker: bool = True
    """Without it, a run may start on a machine that has no agent."""
    solo: bool = False
    max_lanes: int | None = None
    review: bool = False
    host: str | None = None
    keep_sessions: bool = False
    detach: bool = False
    on_event: OnEvent | None = None
    on_warning: Callable[[str], object] | None = None
    stop: threading.Event | None = None


def host_of(workspace: Workspace, config: Config, runtime: Runtime) -> LocalHost:
    if runtime.host not in HOSTS:
        raise UsageError(f'Unknown host "{runtime.host}". {suggest(runtime.host, HOSTS)}')
    tmux = config.tmux.overridden(keep_sessions=runtime.keep_sessions or None)
    return HOSTS[runtime.host](workspace.root, config.overridden(tmux=tmux))


def workers_of(config: Config, request: Request, top: Path, options: RunOptions) -> Runtime:
    """The run's worker, with that of each target which names its own."""
    catalog, host = catalog_of(config), options.host or local_host_name(config)
    choose = partial(choose_runtime, catalog, host=host, fake=own_program("dao_tmux.lanes.fake"))
    own = {
        target.id: choose(target.agent, target.model, options.command * (target.agent == COMMAND))
        for target in request.targets
        if target.agent
    }
    name = options.runtime or (COMMAND if options.command else None)
    if own and len(own) == len(request.targets):
        worker = next(iter(own.values()))
    elif name := name or next(iter(installed_workers(config, top, options.preferred)), None):
        worker = choose(name, options.model, options.command)
    elif not options.needs_worker:
        worker = Runtime(
            name=NOBODY, model=None, argv=(), env={}, format=TEXT, install=None, host=host
        )
    else:
        raise NoWorker(
            "No agent CLI is installed here. Install one, such as claude or codex, or give your "
            "own command with --command-json."
        )
    return worker.model_copy(update={"keep_sessions": options.keep_sessions, "of_lanes": own})


def installed_workers(config: Config, top: Path, preferred: str | None = None) -> list[str]:
    profiles = catalog_of(config).profiles
    agents = sorted(profiles, key=lambda name: name != preferred)
    return [
        name
        for name in agents
        if name not in _CANNOT_EDIT and is_installed(profiles[name].command or name, top, {})
    ]


def _worker_problems(host: LocalHost, top: Path, config: Config, runtime: Runtime) -> list[str]:
    spec = runtime.launch(top, {}, 1).spec(cwd=str(top))
    profiles = catalog_of(config).profiles
    if runtime.name in profiles and profiles[runtime.name].mode("edit").needs_bubblewrap:
        spec = replace(spec, needs_bubblewrap=True)
    problems = host.problems({f'the worker "{runtime.name}"': spec})
    if runtime.name in profiles and not is_installed(runtime.argv[0], top, {}):
        found = ", ".join(installed_workers(config, top))
        problems[0] += f" Installed here: {found}." if found else " No agent CLI is installed here."
    return problems


def start_problems(
    workspace: Workspace, top: Path, config: Config, runtime: Runtime, *, review: bool
) -> list[str]:
    """Why the workers, or the council that is to review them, could not start."""
    host, workers = host_of(workspace, config, runtime), [runtime, *runtime.of_lanes.values()]
    distinct = {worker.argv: worker for worker in workers if worker.argv}.values()
    problems = [each for w in distinct for each in _worker_problems(host, top, config, w)]
    if review and not workspace.dao_dir.is_dir():
        problems.append("--review needs a council. Run `dao init` first.")
    elif review:
        council = review_council(config)
        problems += [f"--review: {each}" for each in launch_problems(workspace, council, host)]
    return problems


def contest_problems(workspace: Workspace, config: Config, runtime: Runtime) -> list[str]:
    """Why no council could rank the lanes."""
    if not workspace.dao_dir.is_dir():
        return ["A contest needs a council to rank the work. Run `dao init` first."]
    council, host = contest_council(config), host_of(workspace, config, runtime)
    problems = first_few([*council_problems(council), *seat_problems(council)])
    problems = problems or launch_problems(workspace, council, host)
    if not problems and all(each.is_checklist for each in launches_on(host, council).values()):
        problems = ["the checklist cannot rank diffs. Seat an agent in .dao/config.json."]
    return [f"A contest needs a council: {each}" for each in problems]


def checkout_of(
    workspace: Workspace, config: Config, top: Path, commit: str, run_id: str
) -> CheckoutSpec:
    repository = os.path.relpath(top, workspace.root)
    return config.checkout_of(commit, owner=f"lanes-{run_id}", repository=repository)


def try_checkout(
    host: LocalHost,
    terms: RunStarted,
    base: CheckoutSpec,
    stopped: Callable[[], bool],
    worktrees: Worktrees,
) -> list[str]:
    """Prepares the base as for a check, so that a refusal costs nothing. Returns the warnings."""
    wanted = filter(None, (target.kill_check for target in terms.request.targets))
    checks = (check_launch(check.argv, 0, {}) for check in wanted)
    launches = [replace(check, checkout=base) for check in checks]
    if base.setup:
        with file_errors_as(HostError, "make a folder for the worktrees"):
            worktrees.folder.mkdir(mode=0o700, parents=True)
        host.checkouts.keep_installs_in(worktrees.installs, base.owner)
    try:
        with prepared(host, launches, stopped) as warnings:
            return warnings
    except BaseException:
        remove_tree(worktrees.folder)
        raise


def feedback_on_plan(workspace: Workspace, proposal_id: ProposalRef) -> str:
    journal = open_proposal(workspace, proposal_id)
    if (status := status_now(journal)) not in ("controlled", "executed"):
        raise UsageError(
            f"Proposal {proposal_id} is {status}, and lanes deliver only one that has passed its "
            f"gates. Once it is approved, run `dao check {proposal_id}`."
        )
    run = journal.state.current_run
    said = feedback_of(result_of(journal, run)) if run and run.finished else ""
    return counsel_of(journal.state.proposal, said)
