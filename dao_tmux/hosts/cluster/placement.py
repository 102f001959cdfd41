"""Which workers can run a turn. Among those, Dask chooses."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

from dao_core.turns.host import ProofSpec, TurnSpec
from dao_tmux.hosts.cluster import scheduler_side, worker_side
from dao_tmux.hosts.cluster.connection import Connection

_NO_WORKER = "The cluster has no worker. Start one: dask worker ADDRESS"
_A_PROOF = TurnSpec(
    key="",
    label="proof",
    prompt="",
    argv=("/bin/sh",),
    timeout_ms=0,
    output_dir="",
    proof=ProofSpec(),
)


class Placement:
    def __init__(self, connection: Connection, order: worker_side.Order) -> None:
        self._connection = connection
        self._order = order
        self._fit: dict[str, list[str]] = {}
        self.workers: dict[str, worker_side.Fitness] = {}
        """The workers that have answered, by address."""
        self.present: dict[str, bool] = {}
        """Every worker, and whether it has been heard from lately."""
        self._restarting: set[str] = set()

    def problems(self, specs: Mapping[str, TurnSpec]) -> list[str]:
        self.call_the_roll()
        answers = self._survey(specs)
        if not answers:
            return [_NO_WORKER]
        problems = []
        for setting, spec in specs.items():
            # A check that can start nowhere is an absent seat, as on any host.
            if not self._fit[_needs(spec)] and not spec.is_check:
                why = f"{setting}: no worker can import dao. Install it there, as here."
                if said := min(self.workers.values(), key=lambda w: w.name, default=None):
                    why = f"On {said.name}: {' '.join(said.problems[setting])}"
                problems.append(f"No worker can run this seat. {why}")
        return problems

    def proof_problem(self) -> str | None:
        self.call_the_roll()
        if self.fit_for(_A_PROOF):
            return None
        self._survey({_A_PROOF.label: _A_PROOF})
        said = min(self.workers.values(), key=lambda w: w.name, default=None)
        why = f"On {said.name}: {' '.join(said.problems[_A_PROOF.label])}" if said else _NO_WORKER
        return f"No worker can run a proof. {why}"

    def fit_for(self, spec: TurnSpec) -> list[str]:
        if _needs(spec) not in self._fit:
            self._survey({spec.label: spec})
        return self._fit[_needs(spec)]

    def may_come_back(self, spec: TurnSpec) -> bool:
        """Whether a worker that might run it is only restarting, or silent."""
        return _needs(spec) in self._restarting or not all(self.present.values())

    def holders(self, specs: Sequence[TurnSpec]) -> dict[str, list[str]]:
        """For each turn that was begun on a worker, the workers that share that disk."""
        asked = [replace(spec, prompt="") for spec in specs]
        answers = self._connection.on_workers(worker_side.held, self._order, asked) if asked else {}
        holders: dict[str, list[str]] = {}
        for address, keys in answers.items():
            for key in keys if isinstance(keys, list) else ():
                holders.setdefault(key, []).append(address)
        return holders

    def call_the_roll(self) -> None:
        """If workers came or went, each is asked again what it can run."""
        was, self.present = self.present, self._connection.on_scheduler(scheduler_side.dao_roll)
        if was != self.present:
            self._fit.clear()

    def _survey(self, specs: Mapping[str, TurnSpec]) -> dict[str, object]:
        asked = {
            setting: replace(spec, prompt="", is_check=False) for setting, spec in specs.items()
        }
        answers = self._connection.on_workers(worker_side.survey, self._order, asked)
        self.workers = {
            at: said for at, said in answers.items() if isinstance(said, worker_side.Fitness)
        }
        for setting, spec in specs.items():
            fit = [at for at, said in self.workers.items() if not said.problems[setting]]
            self._fit[_needs(spec)] = fit
            if any(self.workers[at].restarts for at in fit):
                self._restarting.add(_needs(spec))
        return answers


def _needs(spec: TurnSpec) -> str:
    program = spec.argv[0] if spec.argv else spec.shell
    kind = [bool(spec.checkout), bool(spec.proof)]
    return json.dumps([program, spec.env.get("PATH"), spec.sandbox, dict(spec.resources), *kind])
