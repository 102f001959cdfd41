"""Which workers can run a turn. Among those, Dask chooses."""

import json
import math
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from dao_core.model import digest
from dao_core.turns.host import ProofSpec, TurnSpec
from dao_tmux.hosts.cluster import scheduler_side, worker_side, worker_survey
from dao_tmux.hosts.cluster.connection import Connection
from dao_tmux.hosts.cluster.context import Context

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
    def __init__(self, connection: Connection, context: Context) -> None:
        self._connection = connection
        self._context = context
        self._fit: dict[str, list[str]] = {}
        self.workers: dict[str, worker_survey.Fitness] = {}
        """The workers that have answered, by name."""
        self.liveness: dict[str, bool] = {}
        """Every worker, and whether it has been heard from lately."""
        self._samples: dict[str, TurnSpec] = {}
        """For each kind of needs that some worker has met, a turn that has them."""
        self._unmet_since: dict[str, float] = {}
        self._met_again: dict[str, float] = {}

    def problems(self, specs: Mapping[str, TurnSpec]) -> list[str]:
        self.poll_workers()
        answers = self._survey(specs)
        if not answers:
            return [self._connection.no_worker]
        problems = []
        for setting, spec in specs.items():
            # A check that can start nowhere is an absent seat, as on any host.
            if not self._fit[needs_of(spec)] and not spec.is_check:
                why = f"{setting}: no worker can import dao. Install it there, as here."
                if said := min(self.workers.values(), key=lambda w: w.name, default=None):
                    why = f"On {said.name}: {' '.join(said.problems[setting])}"
                problems.append(f"No worker can run this seat. {why}")
        return problems

    def proof_problem(self) -> str | None:
        self.poll_workers()
        if self.fit_for(_A_PROOF):
            return None
        self._survey({_A_PROOF.label: _A_PROOF})
        said = min(self.workers.values(), key=lambda w: w.name, default=None)
        why = self._connection.no_worker
        if said:
            why = f"On {said.name}: {' '.join(said.problems[_A_PROOF.label])}"
        return f"No worker can run a proof. {why}"

    def fit_for(self, spec: TurnSpec) -> list[str]:
        if needs_of(spec) not in self._fit:
            self._survey({spec.label: spec})
        return self._fit[needs_of(spec)]

    def all_fit(self) -> dict[str, list[str]]:
        """The workers for each kind of needs that any can meet."""
        samples = list(self._samples.items())
        return {needs: fit for needs, spec in samples if (fit := self.fit_for(spec))}

    def is_awaited(self, spec: TurnSpec, comeback_s: float) -> bool:
        """Whether a turn that no worker can run now should wait for one that is away."""
        away_s = time.monotonic() - self._unmet_since.get(needs_of(spec), 0)
        if needs_of(spec) in self._samples:
            return away_s < comeback_s + spec.timeout_ms / 1000
        return away_s < comeback_s and not all(self.liveness.values())

    def is_recovering(self, spec: TurnSpec, comeback_s: float) -> bool:
        """Whether all fit workers were away until just now, so that more are likely to follow."""
        return time.monotonic() < self._met_again.get(needs_of(spec), -math.inf) + comeback_s

    def heard(self) -> set[str]:
        return {at for at, is_heard in self.liveness.items() if is_heard}

    def holders(
        self, specs: Sequence[TurnSpec], workers: Collection[str]
    ) -> tuple[set[str], dict[str, list[str]]]:
        """Which of these workers answered, and those whose disk has each turn's files."""
        if not specs:
            return set(), {}
        asked = [replace(spec, prompt="") for spec in specs]
        answers = self._connection.on_workers(worker_side.held, self._context, asked, only=workers)
        holders: dict[str, list[str]] = {}
        for address, keys in answers.items():
            for key in keys if isinstance(keys, list) else ():
                holders.setdefault(key, []).append(address)
        return {at for at, keys in answers.items() if not isinstance(keys, OSError)}, holders

    def poll_workers(self) -> None:
        self.set_liveness(self._connection.on_scheduler(scheduler_side.dao_liveness))

    def set_liveness(self, liveness: dict[str, bool]) -> None:
        """If workers came or went, each is asked again what it can run."""
        was, self.liveness = self.liveness, liveness
        if was != liveness:
            self._fit.clear()

    def _survey(self, specs: Mapping[str, TurnSpec]) -> dict[str, object]:
        asked = {
            setting: replace(spec, prompt="", is_check=False) for setting, spec in specs.items()
        }
        answers = self._connection.on_workers(worker_survey.survey, self._context, asked)
        heard = {
            at: said for at, said in answers.items() if isinstance(said, worker_survey.Fitness)
        }
        self.workers = {said.name: said for said in heard.values()}
        for setting, spec in specs.items():
            needs = needs_of(spec)
            self._fit[needs] = [at for at, said in heard.items() if not said.problems[setting]]
            if self._fit[needs]:
                self._samples[needs] = asked[setting]
                if self._unmet_since.pop(needs, None):
                    self._met_again[needs] = time.monotonic()
            else:
                self._unmet_since.setdefault(needs, time.monotonic())
        return answers


def needs_of(spec: TurnSpec) -> str:
    """Turns that give the same word here can run on the same workers."""
    program = spec.argv[0] if spec.argv else spec.shell
    kind = [bool(spec.checkout), bool(spec.proof)]
    needs = [program, spec.env.get("PATH"), spec.sandbox, dict(spec.resources), *kind]
    return digest(json.dumps(needs))[:16]
