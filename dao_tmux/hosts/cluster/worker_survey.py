"""The worker's answer to which turns it can run. It is asked on the worker's event loop."""

import asyncio
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from dao_core.errors import DaoError
from dao_core.turns.host import TurnSpec
from dao_core.version import __version__
from dao_tmux.hosts.cluster.context import Context
from dao_tmux.hosts.local import LocalHost
from dao_tmux.hosts.preflight import runs_project_file
from dao_tmux.system.checkout import read_checkout


@dataclass(frozen=True)
class Fitness:
    name: str
    commit: str | None
    problems: dict[str, list[str]]
    """The answer for each spec that was asked about."""


async def survey(context: Context, specs: Mapping[str, TurnSpec], dask_worker: Any) -> Fitness:
    def look() -> Fitness:
        name = str(dask_worker.name)
        if context.version != __version__:
            other = [f"It has dao {__version__}. Install {context.version} there, as here."]
            return Fitness(name, None, dict.fromkeys(specs, other))
        if not context.root.is_dir():
            missing = [f"cluster.workDir {context.work_dir} is not a folder there. Create it."]
            return Fitness(name, None, dict.fromkeys(specs, missing))
        host, offered = context.host(), dask_worker.state.total_resources
        problems = {
            setting: _problems(host, setting, context.localised(spec))
            + [
                f"{setting}: it asks for {amount:g} of the resource {resource}. "
                f"Start a worker with --resources {resource}={amount:g}."
                for resource, amount in spec.resources.items()
                if offered.get(resource, 0) < amount
            ]
            for setting, spec in specs.items()
        }
        checkout = None
        with suppress(DaoError):
            checkout = read_checkout(context.root, None)
        commit = checkout.commit if checkout else None
        return Fitness(name, commit, problems)

    return await asyncio.to_thread(look)


def _problems(host: LocalHost, setting: str, spec: TurnSpec) -> list[str]:
    """A program of the project's comes with the checkout, so like a check's it is not sought."""
    wanted = spec.checkout
    may_be_installed = bool(wanted and wanted.setup and wanted.purpose == "check")
    comes_along = may_be_installed or (bool(wanted) and runs_project_file(spec))
    problems = host.problems({setting: replace(spec, is_check=comes_along)})
    if (spec.checkout or spec.proof) and not shutil.which("git"):
        problems.append(f"{setting}: its checkout needs git. Install it.")
    if spec.proof and (problem := host.proof_problem()):
        problems.append(problem)
    return problems
