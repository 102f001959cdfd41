"""Puts together what `dao doctor` reports."""

import re
import shutil
import threading
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import Field

from dao_core.council.run.proving import host_problem
from dao_core.council.run.start import launch_problems
from dao_core.errors import HostError, Interrupted, UsageError
from dao_core.model import Model, is_empty
from dao_core.settings.catalog import load_catalog
from dao_core.settings.loading import inspect_config, sound_config
from dao_core.settings.profiles import Profile
from dao_core.settings.schema import AgentConfig, Config
from dao_core.settings.seats import catalog_of, review_council
from dao_core.workspace import Workspace
from dao_tmux.doctor.detection import how_to_install, unable_to_start
from dao_tmux.doctor.inventory import agent_probes, described
from dao_tmux.doctor.probes import Probe, run_probes
from dao_tmux.doctor.trial import Trial, try_agents
from dao_tmux.doctor.workers import Worker, list_workers
from dao_tmux.hosts.cluster.host import ClusterHost
from dao_tmux.hosts.factory import HOSTS, council_host
from dao_tmux.hosts.hub_address import uses_hub
from dao_tmux.hosts.sandbox import Bubblewrap

_TOOLS = {"tmux": "-V", "git": "--version"}


class Tool(Model):
    found: bool
    version: str | None


class SandboxState(Model):
    found: bool
    works: bool
    problem: str | None


class ProofsState(Model):
    can_run: bool
    problem: str | None


class Agent(Tool):
    name: str
    models: tuple[str, ...]
    efforts: tuple[str, ...]
    install: str | None


class Checkup(Model):
    ok: bool
    """False only if the configured council could not sit."""
    configured: bool
    tmux: Tool
    git: Tool
    sandbox: SandboxState
    proofs: ProofsState | None = Field(exclude_if=is_empty)
    """Only where `review.prove` is on."""
    agents: tuple[Agent, ...]
    workers: tuple[Worker, ...]
    trials: tuple[Trial, ...]
    problems: tuple[str, ...]


def check_up(*, with_trials: bool, timeout_ms: int, stop: threading.Event) -> Checkup:
    workspace = None
    with suppress(UsageError):
        workspace = Workspace.find()
    root = workspace.root if workspace else Path.cwd()
    catalog = load_catalog(workspace.dao_dir if workspace else None)
    asked = agent_probes(catalog, root)
    found = list(asked)
    sandbox = Bubblewrap(root)
    no_sandbox, unable = sandbox.problem, unable_to_start(catalog, found, sandbox)
    tools = {name: Probe([name, flag]) for name, flag in _TOOLS.items() if shutil.which(name)}
    probes = [*tools.values(), *(probe for each in asked.values() for probe in each.values())]
    run_probes(probes, timeout_ms, stop, confined=not no_sandbox)

    obstacles: list[str] = []
    trials: list[Trial] = []
    workers: list[Worker] = []
    if workspace:
        obstacles, trials, workers = _examine_council(workspace, with_trials, stop, timeout_ms)
    elif with_trials:
        trials = _try_found([name for name in found if name not in unable], stop)
    if stop.is_set():
        raise Interrupted("Interrupted. Whatever was started has been ended.")
    problems = [
        *obstacles,
        *(trial.problem for trial in trials if trial.problem),
        *(
            f"{name} is installed, but {why}."
            for name, why in unable.items()
            if not any(why in obstacle for obstacle in obstacles)
        ),
        *catalog.problems,
        *(
            f"{file}: {agent}.args replaces the read-only flags of its seats. "
            f"Move it under [{agent}.interactive], or give [{agent}.read] args of its own."
            for agent, file in catalog.replaced_read_args.items()
        ),
        *(
            f"{name} did not give its {what}: {probe.error}. Try it by hand."
            for name, each in (*((n, {"version": p}) for n, p in tools.items()), *asked.items())
            for what, probe in each.items()
            if probe.error
        ),
    ]
    return Checkup(
        ok=not workspace or (not obstacles and all(trial.ok for trial in trials)),
        configured=bool(workspace),
        tmux=_tool(tools.get("tmux")),
        git=_tool(tools.get("git")),
        sandbox=SandboxState(
            found=bool(shutil.which("bwrap")), works=not no_sandbox, problem=no_sandbox
        ),
        proofs=_proofs_state(workspace) if workspace else None,
        agents=tuple(_agent(name, p, asked.get(name)) for name, p in catalog.profiles.items()),
        workers=tuple(workers),
        trials=tuple(trials),
        problems=tuple(dict.fromkeys(problems)),
    )


def _proofs_state(workspace: Workspace) -> ProofsState | None:
    config = sound_config(workspace.dao_dir)
    if not (config.review and config.review.prove):
        return None
    problem = host_problem(council_host(workspace.root, config))
    return ProofsState(can_run=not problem, problem=problem)


def _tool(probe: Probe | None) -> Tool:
    return Tool(found=bool(probe), version=probe.version() if probe else None)


def _agent(name: str, profile: Profile, probes: dict[str, Probe] | None) -> Agent:
    agent = described(name, profile, probes)
    return Agent(
        name=name,
        found=agent.installed,
        version=agent.version,
        models=agent.models,
        efforts=agent.efforts,
        install=how_to_install(profile),
    )


def _examine_council(
    workspace: Workspace, with_trials: bool, stop: threading.Event, timeout_ms: int
) -> tuple[list[str], list[Trial], list[Worker]]:
    """No turn is paid for while the council has an obstacle that can be seen without one."""
    try:
        config, obstacles = inspect_config(workspace.dao_dir)
    except UsageError as error:
        return list(error.problems), [], []
    config = config.overridden(tmux=config.tmux.overridden(keep_sessions=False))
    host, workers = council_host(workspace.root, config), []
    try:
        for council in _councils(config):
            obstacles += launch_problems(workspace, council, host)
        if isinstance(host, ClusterHost) and host.connection.is_open:
            workers = list_workers(host, catalog_of(config), timeout_ms)
    except (HostError, UsageError) as error:
        obstacles.append(str(error))
    if not isinstance(host, ClusterHost) and uses_hub(workspace.root, config.cluster):
        # The council sits here, so a hub that is down is no obstacle to it.
        with suppress(HostError, UsageError), ClusterHost(workspace.root, config) as joined:
            workers = list_workers(joined, catalog_of(config), timeout_ms)
    if obstacles or not with_trials:
        return obstacles, [], workers
    slots = config.deliberation.max_concurrent
    return [], try_agents(host, _councils(config), slots, stop), workers


def _councils(config: Config) -> list[Config]:
    reviewing = review_council(config)
    return [config] if reviewing is config else [config, reviewing]


def _try_found(found: list[str], stop: threading.Event) -> list[Trial]:
    """In a throwaway project, with a seat for each agent that has a default model."""
    seats = [
        AgentConfig(id=f"{number}-" + re.sub(r"[^A-Za-z0-9_-]", "_", name)[:40], agent=name)
        for number, name in enumerate(found, 1)
    ]
    config = Config(agents=seats, host="tmux" if shutil.which("tmux") else "process")
    with TemporaryDirectory(prefix="dao-doctor-") as folder:
        workspace = Workspace(Path(folder).resolve())
        workspace.dao_dir.mkdir()
        host = HOSTS[config.host](workspace.root, config)
        return try_agents(host, [config], len(seats), stop)
