"""Records the two ends of a turn, around the host that runs it, in any kind's journal."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from dao_core.limits import KEPT_STDERR_BYTES, MAX_OUTPUT_BYTES
from dao_core.record.events import Payload
from dao_core.record.journal import Journal
from dao_core.turns.events import TurnEnded, TurnStarted
from dao_core.turns.host import CommandHost, Host, Outcome, TurnSpec, turn_key
from dao_core.turns.launch import Launch
from dao_core.turns.outcome import Ending, ending_of, recovered
from dao_core.turns.pool import Job, Retries
from dao_core.turns.prices import with_estimate
from dao_core.turns.redaction import Redact, redact_bytes, redactor


@dataclass(kw_only=True)
class RecordedTurn:
    """One attempt. A kind with events of its own overrides `start_event` and `end_event`."""

    journal: Journal[Any]
    name: str
    """Names the turn in the log, and its folder in the record. No other attempt may have it."""
    seed: str
    """Sets the keys of this run's turns apart from those of every other run."""
    launch: Launch
    label: str
    live_folder: Path
    """Where the host keeps the turn's files while it runs."""
    prompt: str = ""
    prompt_hash: str | None = None
    """From the start event of a turn in flight, which is then adopted and not started again."""
    run: int | None = None
    cwd: str = "."

    @property
    def folder(self) -> str:
        return self.name

    def start_event(self, files: dict[str, str]) -> Payload:
        return TurnStarted(
            format=self.launch.format, timeout_ms=self.launch.timeout_ms, files=files
        )

    def end_event(self, outcome: Outcome, ending: Ending, files: dict[str, str]) -> Payload:
        return TurnEnded(
            exit_status=outcome.exit_status,
            error=ending.error,
            usage=ending.usage,
            worker=outcome.worker,
            duration_ms=outcome.duration_ms or 0,
            files=files,
        )

    def redact(self, text: str) -> str:
        return redactor(self.launch.env)(text)

    def begin(self) -> TurnSpec:
        """The start is recorded before the host hears of it, so that no agent runs unrecorded."""
        if not self.prompt_hash:
            self.prompt_hash = self.journal.save(f"{self.folder}/prompt.md", self.prompt.encode())
            start = self.start_event({"prompt.md": self.prompt_hash})
            self.journal.emit(start, run=self.run, turn=self.name, sync=False)
        # The spec comes from the record, so that an adopted turn is the one that was started.
        self.prompt = self.journal.load(f"{self.folder}/prompt.md").decode(errors="replace")
        key = turn_key(self.seed, self.name, self.prompt_hash)
        output_dir = self.journal.workspace.relative(self.live_folder)
        return self.launch.spec(key, self.label, self.prompt, output_dir, self.cwd)

    def finish(self, outcome: Outcome) -> tuple[Outcome, Ending]:
        """The reply is stored before it is read, so that no fault of a reader can lose it."""
        launch = self.launch
        outcome, files = store_outcome(
            self.journal, self.folder, outcome, self.redact, is_log=launch.is_check
        )
        outcome = recovered(outcome, launch.format)
        ending = ending_of(outcome, launch.format, launch.timeout_ms, self.redact)
        ending = with_estimate(ending, launch.model)
        self.journal.emit(self.end_event(outcome, ending, files), run=self.run, turn=self.name)
        return outcome, ending


def recorded_job(
    next_attempt: Callable[[], RecordedTurn],
    then: Callable[[Outcome], object],
    retries: Retries | None = None,
) -> Job:
    """`next_attempt` is called once there is a slot. `then` gets the last outcome, as stored."""
    running: list[RecordedTurn] = []

    def begin() -> TurnSpec | Outcome:
        running.append(turn := next_attempt())
        # An adopted turn may be running, so it goes to the host whatever the limit has become.
        problem = None if turn.prompt_hash else turn.launch.size_problem(len(turn.prompt))
        spec = turn.begin()
        if problem:
            return Outcome(spec.key, exit_status=None, failure="launch", detail=problem)
        return spec

    def finish(outcome: Outcome) -> float | None:
        turn = running.pop()
        outcome, ending = turn.finish(outcome)
        # Only a known agent CLI is retried: a user's own command may do more than ask a model.
        is_busy = bool(turn.launch.agent and ending.error) and ending.fault == "busy"
        delay_s = None
        if retries:
            delay_s = retries.take(
                is_busy=is_busy, died=outcome.worker_died, stated_wait_s=ending.stated_wait_s
            )
        if delay_s is None:
            then(outcome)
        return delay_s

    return Job(begin, finish)


def end_in_flight(turns: Sequence[RecordedTurn], host: Host) -> list[RecordedTurn]:
    """Stops these turns and records what they had written. Returns those that left nothing."""
    specs = [turn.begin() for turn in turns]
    for spec in specs:
        host.cancel(spec.key)
    traceless = []
    for turn, spec in zip(turns, specs, strict=True):
        if isinstance(host, CommandHost) and (outcome := host.salvage(spec)):
            turn.finish(outcome)
        else:
            traceless.append(turn)
    return traceless


def store_outcome(
    journal: Journal[Any], folder: str, outcome: Outcome, redact: Redact, *, is_log: bool = False
) -> tuple[Outcome, dict[str, str]]:
    """Returns the outcome as it was stored, and the hashes for its event."""
    outcome = without_keys(outcome, redact, is_log=is_log)
    digest = journal.save(f"{folder}/output.md", outcome.output[:MAX_OUTPUT_BYTES], sync=True)
    journal.save(f"{folder}/stderr.log", outcome.stderr[-KEPT_STDERR_BYTES:])
    return outcome, {"output.md": digest}


def without_keys(outcome: Outcome, redact: Redact, *, is_log: bool) -> Outcome:
    """An agent's reply stays its own bytes. Stderr and a check's output are logs, and do not."""
    if is_log:
        failure = "too-large" if len(outcome.output) > MAX_OUTPUT_BYTES else outcome.failure
        outcome = replace(outcome, output=redact_bytes(outcome.output, redact), failure=failure)
    return replace(outcome, stderr=redact_bytes(outcome.stderr, redact))
