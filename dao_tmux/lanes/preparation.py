"""All that can refuse a run, before anything of it exists."""

import os
import threading
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

from dao_core.council.rules.names import ProposalRef
from dao_core.council.run.start import launch_problems, launches_on
from dao_core.council.state.journals import open_proposal, status_now
from dao_core.council.state.result import result_of
from dao_core.errors import HostError, UsageError, file_errors_as
from dao_core.lanes.contest import contest_council
from dao_core.lanes.events import RunStarted
from dao_core.lanes.prompts import counsel_of, feedback_of
from dao_core.lanes.request import Request
from dao_core.lanes.runtime import COMMAND, Runtime, choose_runtime, no_worker
from dao_core.record.journal import OnEvent
from dao_core.settings.problems import first_few
from dao_core.settings.schema import Config
from dao_core.settings.seats import catalog_of, council_problems, review_council, seat_problems
from dao_core.turns.checkouts import prepared
from dao_core.turns.checks import check_launch
from dao_core.turns.host import CheckoutSpec
from dao_core.turns.launch import Launch
from dao_core.workspace import Workspace
from dao_tmux.hosts.factory import CLUSTER
from dao_tmux.hosts.local import LocalHost
from dao_tmux.hosts.preflight import is_installed, runs_project_file
from dao_tmux.lanes.hosting import LaneHost, Place
from dao_tmux.lanes.worktrees import Worktrees
from dao_tmux.system.checkouts.locations import remove_tree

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
    address: str | None = None
    keep_sessions: bool = False
    detach: bool = False
    on_event: OnEvent | None = None
    on_warning: Callable[[str], object] | None = None
    stop: threading.Event | None = None

    @property
    def is_for_cluster(self) -> bool:
        return self.host == CLUSTER or bool(self.address)

    def place(self, workspace: Workspace, config: Config) -> Place:
        keep = self.keep_sessions
        return Place.asked_for(workspace, config, self.host, self.address, keep_sessions=keep)


def workers_of(
    config: Config, request: Request, top: Path, options: RunOptions, place: Place, host: LaneHost
) -> Runtime:
    """The run's worker, with that of each target which names its own."""
    choose = partial(choose_runtime, catalog_of(config), host=place.host)
    own = {
        target.id: choose(target.agent, target.model, options.command * (target.agent == COMMAND))
        for target in request.targets
        if target.agent
    }
    name = options.runtime or (COMMAND if options.command else None)
    if own and len(own) == len(request.targets):
        worker = next(iter(own.values()))
    elif name := name or next(iter(installed_workers(config, top, host, options.preferred)), None):
        worker = choose(name, options.model, options.command)
    elif not options.needs_worker:
        worker = no_worker(place.host)
    elif not (isinstance(host, LocalHost) or host.connection.machines()):
        raise UsageError(host.connection.no_worker)
    else:
        where = "on a worker of the cluster" if place.host == CLUSTER else "here"
        raise NoWorker(
            f"No agent CLI is installed {where}. Install one, such as claude or codex, or give "
            "your own command with --command-json."
        )
    return worker.model_copy(update=asdict(place) | {"of_lanes": own})


def installed_workers(
    config: Config, top: Path, host: LaneHost, preferred: str | None = None
) -> list[str]:
    def has(program: str) -> bool:
        if isinstance(host, LocalHost):
            return is_installed(program, top, {})
        return not host.problems({program: Launch(argv=(program,), timeout_ms=1).spec()})

    profiles = catalog_of(config).profiles
    agents = sorted(profiles, key=lambda name: name != preferred)
    return [
        name for name in agents if name not in _CANNOT_EDIT and has(profiles[name].command or name)
    ]


def _worker_problems(host: LaneHost, top: Path, config: Config, runtime: Runtime) -> list[str]:
    spec = runtime.launch(top, {}, 1).spec(cwd=str(top))
    is_here, profiles = isinstance(host, LocalHost), catalog_of(config).profiles
    if not is_here:
        spec = replace(spec, checkout=CheckoutSpec(owner="", tree="HEAD", purpose="worker"))
    if runtime.name in profiles and profiles[runtime.name].mode("edit").needs_bubblewrap:
        spec = replace(spec, needs_bubblewrap=True)
    problems = host.problems({f'the worker "{runtime.name}"': spec})
    if is_here and runtime.name in profiles and not is_installed(runtime.argv[0], top, {}):
        found = ", ".join(installed_workers(config, top, host))
        problems[0] += f" Installed here: {found}." if found else " No agent CLI is installed here."
    return problems


def start_problems(
    workspace: Workspace,
    top: Path,
    config: Config,
    runtime: Runtime,
    host: LaneHost,
    *,
    review: bool,
) -> list[str]:
    """Why the workers, or the council that is to review them, could not start."""
    workers = [runtime, *runtime.of_lanes.values()]
    distinct = {worker.argv: worker for worker in workers if worker.argv}.values()
    problems = [each for w in distinct for each in _worker_problems(host, top, config, w)]
    if review and not workspace.dao_dir.is_dir():
        problems.append("--review needs a council. Run `dao init` first.")
    elif review:
        council = review_council(config)
        problems += [
            f"--review: {each}"
            for each in launch_problems(
                workspace, council, host, on_tree=not isinstance(host, LocalHost)
            )
        ]
    return problems


def contest_problems(workspace: Workspace, config: Config, host: LaneHost) -> list[str]:
    """Why no council could rank the lanes."""
    if not workspace.dao_dir.is_dir():
        return ["A contest needs a council to rank the work. Run `dao init` first."]
    council = contest_council(config)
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
    host: LaneHost,
    terms: RunStarted,
    base: CheckoutSpec,
    stopped: Callable[[], bool],
    worktrees: Worktrees,
) -> list[str]:
    """Prepares the base as for a check, so that a refusal costs nothing. Returns the warnings."""
    wanted = filter(None, (target.kill_check for target in terms.request.targets))
    checks = (check_launch(check.argv, 0, {}) for check in wanted)
    launches = [replace(check, checkout=base) for check in checks]
    if not isinstance(host, LocalHost):
        return _try_sending(host, launches, replace(base, sends_back="names"), stopped)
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


def _try_sending(
    host: LaneHost, checks: list[Launch], base: CheckoutSpec, stopped: Callable[[], bool]
) -> list[str]:
    """Refuses a tree that is too large to send, and a check whose program no worker has."""
    specs = (replace(check.spec(), is_check=False) for check in checks)
    sought = {f'the check "{s.argv[0]}"': s for s in specs if s.argv and not runs_project_file(s)}
    if problems := host.problems(sought):
        raise UsageError(*problems)
    with prepared(host, [Launch(timeout_ms=0, checkout=base)], stopped) as warnings:
        return warnings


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
