"""Which workers can run a turn. Among those, Dask chooses."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

from dao_core.host import TurnSpec
from dao_tmux.hosts.cluster import node
from dao_tmux.hosts.cluster.connection import Connection


class Placement:
    def __init__(self, connection: Connection, order: node.Order) -> None:
        self._connection = connection
        self._order = order
        self._fit: dict[str, list[str]] = {}
        self.workers: dict[str, node.Fitness] = {}
        """Those that have answered, by address."""

    def problems(self, specs: Mapping[str, TurnSpec]) -> list[str]:
        with self._connection.calling() as client:
            try:
                client.run_on_scheduler(node.is_installed)
            except ImportError:
                return ["The Dask scheduler cannot import dao. Install dao there too."]
        answers = self._survey(specs)
        if not answers:
            return ["The cluster has no worker. Start one: dask worker ADDRESS"]
        problems = []
        for setting, spec in specs.items():
            # A check that can start nowhere is an absent seat, as on any host.
            if not self._fit[_needs(spec)] and not spec.is_check:
                first = next(iter(answers.values()))
                why = (
                    " ".join(first.problems[setting])
                    if isinstance(first, node.Fitness)
                    else f"{setting}: {first!r}. Install this version of dao on the workers."
                )
                problems.append(f"No worker can run this seat. {why}")
        return problems

    def fit_for(self, spec: TurnSpec) -> list[str]:
        if not self._fit.get(_needs(spec)):
            self._survey({spec.label: replace(spec, prompt="")})
        return self._fit[_needs(spec)]

    def holders(self, specs: Sequence[TurnSpec]) -> dict[str, list[str]]:
        """For each turn that was begun on a worker, those that share its disk."""
        asked = [replace(spec, prompt="") for spec in specs]
        answers = self._connection.on_workers(node.held, self._order, asked) if asked else {}
        holders: dict[str, list[str]] = {}
        for address, keys in answers.items():
            for key in keys if isinstance(keys, list) else ():
                holders.setdefault(key, []).append(address)
        return holders

    def forget_unless(self, addresses: set[str]) -> None:
        """Workers came or went, so each is asked again."""
        if addresses != self.workers.keys():
            self._fit.clear()

    def _survey(self, specs: Mapping[str, TurnSpec]) -> dict[str, object]:
        asked = {setting: replace(spec, is_check=False) for setting, spec in specs.items()}
        answers = self._connection.on_workers(node.survey, self._order, asked)
        self.workers = {at: said for at, said in answers.items() if isinstance(said, node.Fitness)}
        for setting, spec in specs.items():
            fit = [at for at, said in self.workers.items() if not said.problems[setting]]
            self._fit[_needs(spec)] = fit
        return answers


def _needs(spec: TurnSpec) -> str:
    program = spec.argv[0] if spec.argv else spec.shell
    return json.dumps([program, spec.env.get("PATH"), spec.sandbox, dict(spec.resources)])
